#include "table/frame.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "table/roles.hpp"

namespace riata {
namespace {

std::vector<Piece> unread_pieces(Table& table, const Roles& roles) {
  std::vector<Piece> pieces;
  if (std::ranges::none_of(table.columns, &Column::unread)) return pieces;
  const std::vector<std::string> names = column_names(table);
  const RoleColumns named = find_roles(names, roles);
  for (const auto [position, use] : std::views::zip(std::views::iota(0UZ), column_uses(names, roles))) {
    Column& column = table.columns[position];
    // Groups are only told apart, so what their text spells does not matter.
    const bool only_groups =
        position == named[Role::groups] && std::ranges::count(named.each, position) == 1 && !use.predictor;
    if (!column.unread || !use.read || only_groups) continue;
    check_column(column, table.rows());
    pieces.push_back({.column = &column, .kind = use.categorical ? std::optional(Column::Kind::text) : std::nullopt});
  }
  return pieces;
}

/// By the leading bytes of the accents, the Hangul letters and the kana voicing marks that composition (NFC) joins.
bool has_combining_mark(std::string_view text) {
  constexpr std::array marks{"\xCC", "\xCD", "\xE1\x85", "\xE1\x86", "\xE1\x87", "\xE3\x82\x99", "\xE3\x82\x9A"};
  return std::ranges::any_of(marks, [&](const char* mark) { return text.contains(mark); });
}

}  // namespace

void read_frame(Table& table, const Roles& roles, StoredReader& reader) {
  reader.options = table.options;
  reader.read(unread_pieces(table, roles), {.before = reader.rows});
}

bool read_block(Table& table, const Roles& roles, const std::optional<StoredReader>& agreed, StoredReader& evidence) {
  const std::vector<Piece> pieces = unread_pieces(table, roles);
  StoredReader own{.options = table.options};
  if (!agreed) {
    own.survey(pieces, {});
    evidence.merge(own);
    if (own.open_to_doubt()) return false;
  }
  const StoredReader& reader = agreed ? *agreed : own;
  reader.convert(pieces);
  reader.tidy(pieces);
  return true;
}

void record_reading(const StoredReader& reader, Plan& plan) {
  plan.encoding.conventions = reader.conventions();
  protect_levels(plan.encoding, plan.encoding.conventions);
  plan.notices.insert_range(plan.notices.begin(), reader.notices());
}

void protect_levels(const Encoding& encoding, Conventions& conventions) {
  for (const Input& input : encoding.inputs) {
    for (const std::string& level : input.levels) {
      const bool blank = level.empty() || (conventions.usual_missing && spells_missing(level));
      if (!blank && trimmed(level) == level && !level.contains(no_break_space) && !has_combining_mark(level)) continue;
      Notation& notation = conventions.notations[input.name];
      if (std::ranges::contains(notation.labels, level)) continue;
      notation.labels.push_back(level);
      notation.labels_in_quotes = true;
    }
  }
}

}  // namespace riata
