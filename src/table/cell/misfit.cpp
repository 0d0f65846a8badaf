#include "table/cell/misfit.hpp"

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/cell/date.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

[[noreturn]] void reject(const CellGroup& cells, const std::string& column, std::string_view why) {
  const auto& [file, line] = cells.first;
  fail("{} {}: {} in column {} {}", file.empty() ? "row" : fmt::format("{}, line", file), line,
       in_quotes(cells.example), in_quotes(column), why);
}

/// `guessed` is false where a model or a typed file dictates the kind, so that categories are no way out.
[[noreturn]] void reject_stray(const CellGroup& cells, const std::string& column, const Reading& reading,
                               bool guessed) {
  if (reading.kind == Kind::number && is_number(cells.shape) && cells.shape != Shape::infinite) {
    if (!cells.unit.empty() && !reading.unit.empty()) {
      reject(cells, column,
             fmt::format("is in {}, but other cells there are in {}; convert the numbers to one unit{}",
                         in_quotes(cells.unit), in_quotes(reading.unit),
                         guessed ? ", or pass " + spell_option("categorical", column) : ""));
    }
    // A negative number, such as -999, may well stand for no value.
    if (cells.unit.empty() && !cells.example.starts_with('-')) {
      reject(cells, column,
             fmt::format("has no unit, but other cells there are in {}; write the unit beside it",
                         in_quotes(reading.unit)));
    }
  }
  const std::string unit = reading.unit.empty() ? "a number" : "a number in " + in_quotes(reading.unit);
  const std::string wanted = reading.kind == Kind::number ? unit
                             : reading.kind == Kind::date ? "a date"
                                                          : "true or false";
  reject(cells, column,
         fmt::format(
             "is not {}, {}; correct it, or pass {} if it means no value{}", wanted,
             guessed ? "as other cells there are" : "as the model or another file needs",
             spell_option("missing", cells.example),
             guessed ? fmt::format(", or {} or {}", spell_option("categorical", column), spell_option("drop", column))
                     : ""));
}

}  // namespace

void check_fit(const CellTally& tally, const std::string& column, const Reading& reading) {
  const CellGroup* misfit = tally.first([&](const CellGroup& cells) { return !reading.value(cells.typical()); });
  if (misfit == nullptr) return;
  if (!reading.covers(misfit->typical())) reject_stray(*misfit, column, reading, false);
  if (!joined(reading.zone, misfit->zone)) {
    reject(*misfit, column,
           fmt::format("has {} time zone, unlike other cells there; give one to all of them or to none",
                       misfit->zone == Zone::none ? "no" : "a"));
  }
  switch (misfit->shape) {
    case Shape::infinite:
      reject(*misfit, column,
             fmt::format("is infinite; correct it, or pass {}", spell_option("missing", misfit->example)));
    case Shape::point:
      reject(*misfit, column,
             "is written for a decimal point, but the column is read with a decimal comma; correct it");
    case Shape::comma:
      reject(*misfit, column,
             "is written for a decimal comma, but the column is read with a decimal point; correct it");
    case Shape::point_or_group:
    case Shape::comma_or_group:
      reject(*misfit, column,
             fmt::format("may have decimals or thousands; name the decimal mark with {} or {}",
                         spell_option("decimal", "point"), spell_option("decimal", "comma")));
    case Shape::either_first:
      reject(*misfit, column,
             fmt::format("may have the day or the month first; pass {} or {}", spell_option("date_order", "dmy"),
                         spell_option("date_order", "mdy")));
    case Shape::short_year:
      reject(*misfit, column,
             fmt::format("has no year of four digits; pass {}, mdy or ymd to read years as 1969 to 2068",
                         spell_option("date_order", "dmy")));
    default:
      reject(*misfit, column, "has its day and month in another order than the other dates there; correct it");
  }
}

void reject_strays(const CellTally& tally, const std::string& column, const Reading& likeliest) {
  reject_stray(*tally.first([&](const CellGroup& group) { return !likeliest.covers(group.typical()); }), column,
               likeliest, true);
}

}  // namespace riata
