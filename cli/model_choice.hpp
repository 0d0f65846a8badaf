#pragma once

#include <cstdint>

#include "flags.hpp"
#include "riata/options.hpp"

namespace riata::cli {

/// --model, which is short for a mix or for λ = 0.
struct ModelChoice {
  enum class Kind : std::uint8_t { lasso, ridge, elastic_net, ols };

  Kind kind = Kind::lasso;

  void add_flag(Flags& flags);

  /// Sets the mix and the grid. Throws `UsageError` for flags that contradict it.
  void apply(const Flags& flags, Options& options) const;
};

}  // namespace riata::cli
