#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "riata/matrix.hpp"

namespace riata {

/// The terms of a `Dataset` or a `Digest`, which must outlive it.
struct TermNames {
  template <class Data>
    requires requires(const Data& data) { data.terms_named(""); }
  TermNames(const Data& data)
      : count(data.terms()), named([&data](const std::string& name) { return data.terms_named(name); }) {}

  Index count;
  std::function<std::vector<Index>(const std::string&)> named;
};

/// Numbers by the name of a column or a term, for penalty factors, bounds and starts.
struct TermValues {
  std::vector<std::pair<std::string, double>> named;
  std::optional<double> others;  ///< For the terms that are not named. By default the option's own default.

  /// A value for each term. A text column's name stands for all its levels, and the last to name a term wins.
  [[nodiscard]] std::vector<double> resolve(const TermNames& terms, double fallback) const;

  bool operator==(const TermValues&) const = default;
};

}  // namespace riata
