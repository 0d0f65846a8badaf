#include "table/cell/notation.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "table/cell/date.hpp"

namespace riata {
namespace {

std::string described(const std::string& unit) { return unit.empty() ? "no unit" : "the unit " + in_quotes(unit); }

std::optional<Notice> compare_units(const std::string& column, const std::string& unit, std::string_view file,
                                    const std::string& other, std::string_view other_place) {
  if (unit == other) return std::nullopt;
  const std::string difference = fmt::format("column {} has {} in {}, but {} in {}", in_quotes(column), described(unit),
                                             file, described(other), other_place);
  if (!unit.empty() && !other.empty()) fail("{}; convert the numbers to one unit", difference);
  if (unit == "%" || other == "%")
    fail("{}, and 10% may be written as 10 or as 0.1; write the column in the same way in both", difference);
  return assumed_unit_notice(difference, column, unit + other);
}

Zone compare_zones(const std::string& column, Zone zone, std::string_view file, Zone other,
                   std::string_view other_place) {
  if (const std::optional<Zone> both = joined(zone, other)) return *both;
  fail(
      "column {} has a time zone in {}, but none in {}, so the same hour may be two instants; give both a zone, or "
      "neither",
      in_quotes(column), zone == Zone::offset ? file : other_place, zone == Zone::offset ? other_place : file);
}

}  // namespace

bool shows_notation(const Notation& notation, std::span<const double> values) {
  return !notation.unit.empty() || std::ranges::any_of(values, [](double value) { return std::abs(value) > 0; });
}

std::optional<Notice> NotationRecord::add(const Notation& notation, const std::string& column, std::string_view file) {
  std::optional<Notice> notice;
  if (expected_ != nullptr) notice = compare_units(column, notation.unit, file, expected_->unit, "the model");
  if (!unit_file_.empty()) {
    std::optional<Notice> between = compare_units(column, notation.unit, file, seen_.unit, unit_file_);
    if (expected_ == nullptr) notice = std::move(between);
  }
  if (unit_file_.empty() || (seen_.unit.empty() && !notation.unit.empty())) {
    seen_.unit = notation.unit;
    unit_file_ = file;
  }
  if (expected_ != nullptr) compare_zones(column, notation.zone, file, expected_->zone, "the model");
  if (const Zone zone = compare_zones(column, notation.zone, file, seen_.zone, zone_file_); zone != seen_.zone) {
    seen_.zone = zone;
    zone_file_ = file;
  }
  if (notation.decimal) {
    marks_differ_ = marks_differ_ || (seen_.decimal && seen_.decimal != notation.decimal);
    seen_.decimal = notation.decimal;
  }
  if (notation.date_order != DateOrder::automatic) {
    orders_differ_ =
        orders_differ_ || (seen_.date_order != DateOrder::automatic && seen_.date_order != notation.date_order);
    seen_.date_order = notation.date_order;
  }
  return notice;
}

Notation NotationRecord::agreed() const {
  return {.unit = seen_.unit,
          .decimal = marks_differ_ ? std::nullopt : seen_.decimal,
          .date_order = orders_differ_ ? DateOrder::automatic : seen_.date_order,
          .zone = seen_.zone};
}

Notice assumed_unit_notice(std::string_view difference, const std::string& column, const std::string& unit) {
  return {"assumed_unit",
          fmt::format("{}; all are taken to be in {}", difference, in_quotes(unit)),
          {{"columns", std::vector{column}}, {"unit", unit}}};
}

Notice units_notice(const std::vector<std::string>& columns) {
  return {"units",
          fmt::format("numbers are read without the unit beside them in {}", name_list(columns)),
          {{"columns", columns}}};
}

}  // namespace riata
