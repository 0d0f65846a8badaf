#include "model/matching.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "linalg/types.hpp"

namespace riata {
namespace {

constexpr std::size_t repeated = -1;
constexpr std::size_t most_unseen_notices = 5;

using Positions = std::unordered_map<std::string, std::size_t>;

void note(Positions& positions, const std::string& name, std::size_t position) {
  const auto [entry, is_new] = positions.try_emplace(name, position);
  if (!is_new) entry->second = repeated;
}

Column emptied_of(const std::vector<std::string>& spellings, Column column) {
  for (const std::string& spelling : spellings) {
    if (const auto number = parse_cell(spelling, Column::Kind::number); number && column.kind == Column::Kind::number) {
      std::ranges::replace(column.numbers, *number, undefined);
    }
    const auto code = static_cast<std::int32_t>(std::ranges::find(column.levels, spelling) - column.levels.begin());
    std::ranges::replace(column.codes, code, Column::missing_code);
  }
  return column;
}

}  // namespace

Matcher::Matcher(const Encoding& encoding, const std::vector<bool>& wanted, std::vector<std::string> missing)
    : encoding_(&encoding), missing_(std::move(missing)) {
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
    note(any_case, lower_case(names[position]), position);
    strangers.push_back(names[position]);
  }
  std::vector<std::size_t> positions;
  std::vector<std::string> absent;
  for (const Wanted& wanted : wanted_) {
    const std::string& name = encoding_->inputs[wanted.column].name;
    if (const auto same = exact.find(name); same != exact.end()) {
      if (same->second == repeated) fail("two columns are named {}", in_quotes(name));
      positions.push_back(same->second);
    } else if (const auto like = any_case.extract(lower_case(name)); like && like.mapped() != repeated) {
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

std::vector<Cells> Matcher::read(const Table& table, const RowNumbers& rows) {
  const std::vector<std::size_t> positions = locate(column_names(table));
  std::vector<Cells> cells(encoding_->columns());
  const Index count = std::ssize(wanted_);
  parallel_ranges(count, task_count(static_cast<double>(count * table.rows())), [&](Index, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const Column& column = table.columns[positions[k]];
      check_column(column, table.rows());
      const InputReader& reader = wanted_[k].reader;
      cells[wanted_[k].column] =
          missing_.empty() ? reader.read(column, rows) : reader.take(emptied_of(missing_, column), rows);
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
  return lines;
}

}  // namespace riata
