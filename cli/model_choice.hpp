#pragma once

#include <cstdint>

#include "criterion.hpp"
#include "flags.hpp"

namespace riata::cli {

/// --model, --lambda and --criterion: which model to fit, and how to choose its λ.
struct ModelChoice {
  enum class Family : std::uint8_t { lasso, ridge, elastic_net, ols };

  Family family = Family::lasso;
  Criterion criterion = Criterion::cross_validation;

  void add_flags(Flags& flags, Options& options);

  /// Sets the mix and the grid. Throws `UsageError` for flags that contradict each other or would be ignored.
  void apply(const Flags& flags, Options& options) const;
};

}  // namespace riata::cli
