#include "table/notices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/names.hpp"
#include "table/lookalikes.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;
using Columns = std::vector<const Profile*>;

constexpr Index least_plain_levels = 3;       // Two numbers and a word, as in 2, 4 and more, are labels.
constexpr Index least_lookalike_levels = 10;  // Fewer are bands and sizes, such as 18-24 or 36 months.

bool is_plain(std::string_view level) { return parse_cell(level, Kind::number) || parse_cell(level, Kind::date); }

bool has_value_levels(const Profile& column) {
  if (column.left_out() || column.lookalikes == 0) return false;
  if (column.strays == 0) return column.spells_numbers();
  const Index alike = std::ranges::count_if(column.levels, looks_like_value);
  return 2 * alike > std::ssize(column.levels) &&
         (alike >= least_lookalike_levels || std::ranges::count_if(column.levels, is_plain) >= least_plain_levels);
}

bool is_lost_value(const Profile& column) { return column.is_identifier() && 2 * column.lookalikes > column.observed; }

std::vector<std::string> names_of(std::span<const Profile* const> columns) {
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &Profile::name);
  return names;
}

/// Follows a sentence about the first of the columns.
std::string likewise(const Columns& columns) {
  if (columns.size() == 1) return "";
  return fmt::format(" The same goes for {}.", name_list(names_of(std::span(columns).subspan(1))));
}

Notice identifiers_notice(const Columns& columns) {
  const bool one = columns.size() == 1;
  return {"identifiers",
          fmt::format("Left out as {} (row numbers, or a different value in nearly every row): {}. To use {}, pass {}.",
                      one ? "an identifier" : "identifiers", name_list(names_of(columns)), one ? "it" : "one",
                      spell_option("keep")),
          {{"columns", names_of(columns)}}};
}

Notice lost_values_notice(const Columns& columns) {
  return {"values_as_identifiers",
          fmt::format("Column {} is left out as an identifier: it is read as text that differs in every row, though "
                      "cells such as {} "
                      "look like numbers or dates.{} To use it, convert it to plain numbers or dates.",
                      in_quotes(columns[0]->name), in_quotes(columns[0]->least_lookalike), likewise(columns)),
          {{"columns", names_of(columns)}, {"example", columns[0]->least_lookalike}}};
}

Notice empty_notice(const Columns& columns) {
  return {"empty_columns",
          fmt::format("Left out for having no values: {}.", name_list(names_of(columns))),
          {{"columns", names_of(columns)}}};
}

Notice counters_notice(const Columns& columns) {
  return {"row_counters",
          fmt::format("Column {} counts the rows.{} If it is only a row number and the rows are sorted, it gives the "
                      "target away and "
                      "the held-out error is too low: leave it out with {}.",
                      in_quotes(columns[0]->name), likewise(columns), spell_option("drop")),
          {{"columns", names_of(columns)}}};
}

Notice value_levels_notice(const Columns& columns) {
  const Profile& column = *columns[0];
  const auto example = std::ranges::find_if(column.levels, looks_like_value);
  const auto stray = std::ranges::find_if_not(column.levels, is_plain(*example) ? is_plain : looks_like_value);
  return {
      "values_as_levels",
      fmt::format(
          "Column {} is read as text with {}, most of which look like numbers or dates, such as {}{}.{} Convert it to "
          "plain numbers or dates{}, or confirm the levels with {}.",
          in_quotes(column.name), count_of(std::ssize(column.levels), "level"), in_quotes(*example),
          stray == column.levels.end() ? "" : ", unlike " + in_quotes(*stray), likewise(columns),
          stray == column.levels.end() ? ""
                                       : fmt::format(" ({} names cells that mean no value)", spell_option("missing")),
          spell_option("categorical")),
      {{"columns", names_of(columns)}, {"example", *example}}};
}

Notice fills_notice(const Columns& columns) {
  Index cells = 0;
  for (const Profile* column : columns) cells += column->missing;
  return filled_notice(cells, names_of(columns));
}

}  // namespace

Notices column_notices(std::span<const Profile> columns) {
  Notices lines;
  const auto tell = [&](const auto& notice, const auto& applies) {
    Columns chosen;
    for (const Profile& column : columns) {
      if (applies(column)) chosen.push_back(&column);
    }
    if (!chosen.empty()) lines.push_back(notice(chosen));
  };
  // A sole predictor is there on purpose, and dropping it would leave nothing to fit.
  const bool several = std::ranges::count_if(columns, [](const Profile& c) { return !c.left_out(); }) > 1;
  tell(identifiers_notice, [](const Profile& c) { return c.is_identifier() && !is_lost_value(c); });
  tell(lost_values_notice, is_lost_value);
  tell(empty_notice, [](const Profile& c) { return c.observed == 0; });
  tell(counters_notice, [&](const Profile& c) { return several && !c.left_out() && c.counts_rows(); });
  tell(value_levels_notice, has_value_levels);
  tell(fills_notice, [](const Profile& c) { return !c.left_out() && c.levels.empty() && c.missing > 0; });
  return lines;
}

}  // namespace riata
