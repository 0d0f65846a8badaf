#include "table/events.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

std::optional<double> plain_meaning(std::string_view label) {
  static constexpr auto events = std::to_array<std::string_view>({"event", "dead", "death", "died", "deceased"});
  static constexpr auto others = std::to_array<std::string_view>({"censored", "censor", "alive", "living"});
  const std::string word = lower_case(label);
  if (std::ranges::contains(events, word)) return 1;
  if (std::ranges::contains(others, word)) return 0;
  return parse_cell(label, Kind::boolean);
}

bool is_marker(std::string_view label, std::string_view marker, Kind kind) {
  if (kind == Kind::text) return without_point_zero(label) == without_point_zero(marker);
  return parse_cell(label, kind) == parse_cell(marker, kind);
}

/// The column has one value where there is an event, and another where there is none.
bool tells_event(const Column& column, std::span<const double> event) {
  std::array<std::optional<double>, 2> value_of;
  for (const auto [row, flag] : std::views::enumerate(event)) {
    if (is_missing(column, row)) continue;
    const double cell = column.kind == Kind::text ? column.codes[row] : column.numbers[row];
    std::optional<double>& seen = value_of[flag > 0 ? 1 : 0];
    if (seen.value_or(cell) != cell) return false;
    seen = cell;
  }
  return value_of[0] && value_of[1] && value_of[0] != value_of[1];
}

}  // namespace

std::vector<double> event_flags(const Column& cells, const std::optional<std::string>& marker, const RowNumbers& rows) {
  const Column text = cells.kind == Kind::text ? cells : to_text(cells);
  const auto meaning = [&](const std::string& label) {
    return marker ? (is_marker(label, *marker, cells.kind) ? 1 : 0) : plain_meaning(label).value_or(undefined);
  };
  const auto of_level = text.levels | std::views::transform(meaning) | std::ranges::to<std::vector<double>>();
  std::vector<double> flags(text.codes.size(), undefined);
  for (const auto [row, code] : std::views::enumerate(text.codes)) {
    if (code == Column::missing_code) continue;
    flags[row] = of_level[code];
    if (flags[row] == 0 || flags[row] == 1) continue;
    fail(
        "column {} holds {} in row {}, but an event is 1 or true, and a censored time 0 or false; give such values, "
        "or a table's column with the value that marks an event, as in {}",
        in_quotes(cells.name), in_quotes(text.levels[code]), rows.of(row),
        spell_option("event", cells.name + "=" + text.levels[code]));
  }
  return flags;
}

Notices leave_out_event(Observations& rows) {
  if (rows.role_names[Role::event] != "") return {};
  std::vector<std::string> sources;
  std::erase_if(rows.predictors, [&](const Candidate& candidate) {
    const bool is_source = !candidate.keep && tells_event(candidate.column, rows.event);
    if (is_source) sources.push_back(candidate.column.name);
    return is_source;
  });
  if (sources.empty()) return {};
  return {{"target_column",
           fmt::format("Left out for telling which rows have an event: {}. To use such a column, pass {}.",
                       name_list(sources), spell_option("keep")),
           {{"columns", sources}}}};
}

}  // namespace riata
