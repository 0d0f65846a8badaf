#pragma once

// How files and data frames write their cells. A reader finds it out, and a model keeps it for reading new rows.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace riata {

enum class DateOrder : std::uint8_t { automatic, day_month_year, month_day_year, year_month_day };

/// What a column's dates say of their time zone.
enum class Zone : std::uint8_t {
  unknown,
  utc,     ///< They go with either of the next two.
  none,    ///< They are counted as if they were in UTC.
  offset,  ///< They name another zone, and have been converted to UTC.
};

/// How one column's cells are written. What the files did not show, or did not agree on, is unset.
struct Notation {
  std::string unit;  ///< Empty for bare numbers.
  std::optional<char> decimal;
  DateOrder date_order = DateOrder::automatic;
  Zone zone = Zone::unknown;
  std::vector<std::string> labels;  ///< Usual spellings of a missing cell that are levels here, as NA may be.
  bool labels_in_quotes = false;    ///< In a CSV file they are missing cells without them.

  bool operator==(const Notation&) const = default;
};

/// By the columns' names.
using Notations = std::map<std::string, Notation>;

/// How to read cells, where they do not show it themselves.
struct CellOptions {
  std::vector<std::string> missing;  ///< More spellings of a missing cell.
  bool usual_missing = true;         ///< NA, NaN, null, ? and the like are missing. An empty cell always is.
  std::optional<char> decimal;       ///< '.' or ','. The other one may then group thousands.
  DateOrder date_order = DateOrder::automatic;
  Notations expected;  ///< A model's. They settle what the cells leave ambiguous.
};

struct Conventions {
  std::vector<std::string> missing;  ///< This and the next are those of `CellOptions`.
  bool usual_missing = true;
  Notations notations;
  int headerless_width = 0;  ///< The cells in a row of a training file that had no header.

  bool operator==(const Conventions&) const = default;
};

}  // namespace riata
