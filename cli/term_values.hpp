#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flags.hpp"
#include "riata/dataset.hpp"

namespace riata::cli {

/// A number for each term, given by name: "--lower 0" for all terms, "--lower age=0,city=Paris=-1" for some.
class TermValues {
 public:
  /// `fallback` is the value of a term that is not named.
  explicit TermValues(double fallback) : fallback_(fallback) {}

  void add_flag(Flags& flags, std::string name, std::string help);

  /// Whether the terms' names must be known first.
  [[nodiscard]] bool by_name() const { return !named_.empty(); }
  /// As the engine takes them: none, or one for all terms. Values given by name are not in it.
  [[nodiscard]] std::vector<double> common() const;
  /// The same with the values by name. A text column's name stands for all its levels. The last to name a term wins.
  [[nodiscard]] std::vector<double> resolve(const Dataset& data) const;

 private:
  struct Named {
    std::string name;
    double value = 0;
  };

  void add(const std::string& item, bool first);

  std::string flag_;
  double fallback_;
  std::optional<double> common_;
  std::vector<Named> named_;
};

}  // namespace riata::cli
