#pragma once

// How files write their cells. A reader finds it out, and a model keeps it for reading new rows.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace riata {

enum class DateOrder : std::uint8_t { automatic, day_month_year, month_day_year, year_month_day };

/// How one column's numbers or dates are written. What the files did not show, or did not agree on, is unset.
struct Notation {
  std::string unit;  ///< Empty for bare numbers.
  std::optional<char> decimal;
  DateOrder date_order = DateOrder::automatic;

  bool operator==(const Notation&) const = default;
};

/// By the columns' names.
using Notations = std::map<std::string, Notation>;

struct Conventions {
  std::vector<std::string> missing;  ///< This and the next are those of `ReadOptions`.
  bool usual_missing = true;
  Notations notations;

  bool operator==(const Conventions&) const = default;
};

}  // namespace riata
