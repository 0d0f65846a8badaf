#include "model/matching.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "table/cell/notation.hpp"
#include "table/cell/stored.hpp"

namespace riata {
namespace {

constexpr std::size_t repeated = -1;
constexpr std::size_t most_unseen_notices = 5;

using Positions = std::unordered_map<std::string, std::size_t>;

void note(Positions& positions, const std::string& name, std::size_t position) {
  const auto [entry, is_new] = positions.try_emplace(name, position);
  if (!is_new) entry->second = repeated;
}

/// Names that differ in letter case or in padding have the same one.
std::string key_of(std::string_view name) { return lower_case(trimmed(name)); }

}  // namespace

CellOptions with_conventions(CellOptions given, const Conventions& training) {
  given.missing.append_range(training.missing);
  given.usual_missing = given.usual_missing && training.usual_missing;
  given.expected = training.notations;
  return given;
}

Matcher::Matcher(const Encoding& encoding, const std::vector<bool>& wanted, const Conventions& conventions)
    : encoding_(&encoding), conventions_(conventions) {
  for (Index column = 0; column < encoding.columns(); ++column) {
    if (wanted[column]) wanted_.push_back({.column = column, .reader = InputReader(encoding.inputs[column])});
  }
}

std::vector<std::size_t> Matcher::locate(std::span<const std::string> names) const {
  // Another letter case will do, but not from a column that the model knows as a different one.
  std::unordered_set<std::string_view> known{encoding_->target};
  for (const Input& input : encoding_->inputs) known.insert(input.name);
  Positions exact;
  Positions any_case;
  std::vector<std::string> strangers;
  for (std::size_t position = 0; position < names.size(); ++position) {
    note(exact, names[position], position);
    if (known.contains(names[position])) continue;
    note(any_case, key_of(names[position]), position);
    strangers.push_back(names[position]);
  }
  std::vector<std::size_t> positions;
  std::vector<std::string> absent;
  for (const Wanted& wanted : wanted_) {
    const std::string& name = encoding_->inputs[wanted.column].name;
    if (const auto same = exact.find(name); same != exact.end()) {
      if (same->second == repeated) fail("two columns are named {}", in_quotes(name));
      positions.push_back(same->second);
    } else if (const auto like = any_case.extract(key_of(name)); like && like.mapped() != repeated) {
      positions.push_back(like.mapped());
    } else {
      absent.push_back(name);
    }
  }
  if (absent.empty()) return positions;
  const bool suggest = absent.size() == 1 && !strangers.empty();
  fail("the model needs the column{} {}, which the data lacks{}", absent.size() == 1 ? "" : "s", name_list(absent),
       suggest ? "; the nearest name is " + in_quotes(nearest_name(absent.front(), strangers)) : "");
}

std::vector<std::optional<Column>> Matcher::read_stored(const Table& table, std::span<const std::size_t> positions,
                                                        const RowNumbers& rows) {
  StoredReader reader{.options = with_conventions(table.options, conventions_), .finds_labels = false};
  std::vector<std::optional<Column>> copies(wanted_.size());
  std::vector<Piece> pieces;
  for (auto&& [wanted, position, copy] : std::views::zip(wanted_, positions, copies)) {
    const Column& column = table.columns[position];
    check_column(column, table.rows());
    if (reader.options.missing.empty() && !(column.unread && column.kind == Column::Kind::text)) continue;
    const Input& input = encoding_->inputs[wanted.column];
    copy.emplace(column).name = input.name;
    pieces.push_back({.column = &*copy, .kind = input.kind});
  }
  reader.read(pieces, rows);
  for (auto&& [wanted, position, copy] : std::views::zip(wanted_, positions, copies)) {
    const Column& column = table.columns[position];
    const std::string& name = encoding_->inputs[wanted.column].name;
    const bool strings = column.kind == Column::Kind::text;
    if (column.unread)
      check_notation(name, copy ? *copy : column, strings ? reader.notation(name) : Notation{.zone = column.zone},
                     strings);
  }
  return copies;
}

void Matcher::check_notation(const std::string& name, const Column& values, const Notation& notation,
                             bool were_strings) {
  const Notation* saved = expected_notation(conventions_.notations, name);
  if ((saved == nullptr && !were_strings) || !shows_notation(notation, values.numbers)) return;
  const Notation expected = saved == nullptr ? Notation() : *saved;
  // Whoever made numbers of a frame's column has seen its unit, so even a per cent sign is no reason to refuse them.
  const std::optional<Notice> notice =
      !were_strings && !expected.unit.empty()
          ? assumed_unit_notice(fmt::format("column {} has a unit only in the model", in_quotes(name)), name,
                                expected.unit)
          : NotationRecord(&expected).add(notation, name, "the data");
  if (notice && !std::ranges::contains(unit_notices_, *notice)) unit_notices_.push_back(*notice);
}

std::vector<Cells> Matcher::read(const Table& table, const RowNumbers& rows) {
  const std::vector<std::size_t> positions = locate(column_names(table));
  std::vector<std::optional<Column>> copies = read_stored(table, positions, rows);
  std::vector<Cells> cells(encoding_->columns());
  const Index count = std::ssize(wanted_);
  parallel_ranges(count, task_count(static_cast<double>(count * table.rows())), [&](Index, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const InputReader& reader = wanted_[k].reader;
      std::optional<Column>& copy = copies[k];
      cells[wanted_[k].column] =
          copy ? reader.take(std::move(*copy), rows) : reader.read(table.columns[positions[k]], rows);
    }
  });
  for (Wanted& wanted : wanted_) {
    const Cells& own = cells[wanted.column];
    if (wanted.unseen == 0) wanted.first_unseen = own.first_unseen;
    wanted.missing += own.missing;
    wanted.unseen += own.unseen;
  }
  return cells;
}

Notices Matcher::notices() const {
  Notices lines;
  std::vector<std::string> further;
  std::vector<std::string> filled;
  std::vector<std::string> averaged;
  Index filled_cells = 0;
  Index averaged_cells = 0;
  for (const Wanted& wanted : wanted_) {
    const Input& input = encoding_->inputs[wanted.column];
    const std::string& name = input.name;
    if (wanted.missing > 0) (input.categorical() ? averaged : filled).push_back(name);
    (input.categorical() ? averaged_cells : filled_cells) += wanted.missing;
    if (wanted.unseen == 0) continue;
    if (lines.size() == most_unseen_notices) {
      further.push_back(name);
      continue;
    }
    lines.push_back(
        {"unseen_levels",
         fmt::format("Column {} has an unseen level, such as {}, in {}; it gets the column's average effect.",
                     in_quotes(name), in_quotes(wanted.first_unseen), count_of(wanted.unseen, "row")),
         {{"columns", std::vector{name}}, {"example", wanted.first_unseen}, {"rows", wanted.unseen}}});
  }
  if (!further.empty()) {
    lines.push_back({"unseen_levels",
                     fmt::format("There are also unseen levels in {}.", name_list(further)),
                     {{"columns", further}}});
  }
  if (!averaged.empty()) {
    lines.push_back({"averaged_cells",
                     fmt::format("Gave {} the column's average effect, since training had none there, in {}.",
                                 count_of(averaged_cells, "missing cell"), name_list(averaged)),
                     {{"columns", averaged}, {"cells", averaged_cells}}});
  }
  if (!filled.empty()) lines.push_back(filled_notice(filled_cells, filled));
  lines.append_range(unit_notices_);
  return lines;
}

}  // namespace riata
