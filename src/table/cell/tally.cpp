#include "table/cell/tally.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"

namespace riata {
namespace {

constexpr std::size_t most_category_values = 12;  // Months, grades and scores stay within it.
constexpr std::size_t most_marks = 3;
constexpr std::size_t most_groups = 32;  // Past it, the "units" are words that happen to follow a number.

void remember(std::vector<std::uint64_t>& seen, std::uint64_t hash, std::size_t enough) {
  if (seen.size() <= enough && !std::ranges::contains(seen, hash)) seen.push_back(hash);
}

void add_cells(std::vector<CellGroup>& groups, const Cell& cell, Index count, Place place, std::string_view example) {
  const bool zeros = cell.is_zero();
  for (CellGroup& group : groups) {
    if (group.shape != cell.shape || group.zeros != zeros || group.zone != cell.zone || group.unit != cell.unit)
      continue;
    group.count += count;
    if (place.file == group.first.file && place.line < group.first.line) {
      group.first = place;
      group.example = example;
    }
    return;
  }
  if (!cell.unit.empty() && groups.size() >= most_groups) {
    add_cells(groups, {}, count, place, example);
    return;
  }
  groups.push_back({.shape = cell.shape,
                    .unit = std::string(cell.unit),
                    .zone = cell.zone,
                    .zeros = zeros,
                    .count = count,
                    .first = place,
                    .example = std::string(example)});
}

void insert(std::vector<std::string>& ascending, std::string_view text) {
  const auto place = std::ranges::lower_bound(ascending, text);
  if (place == ascending.end() || *place != text) ascending.emplace(place, text);
}

}  // namespace

void CellTally::add(const Cell& cell, std::string_view text, Place place, Index count) {
  if (cell.shape == Shape::missing) return;
  add_cells(groups, cell, count, place, text);
  if (!is_number(cell.shape) && !is_date(cell.shape)) {
    if (words.size() <= most_marks) remember(words, stable_hash(text), most_marks);
    return;
  }
  if (values.size() <= most_category_values) remember(values, stable_hash(text), most_category_values);
  if (!cell.unit.empty()) remember(words, stable_hash(cell.unit), most_marks);
}

void CellTally::merge(const CellTally& other, Index lines_before) {
  for (const CellGroup& group : other.groups) {
    add_cells(groups, group.typical(), group.count, {.file = group.first.file, .line = lines_before + group.first.line},
              group.example);
  }
  for (const std::uint64_t hash : other.values) remember(values, hash, most_category_values);
  for (const std::uint64_t hash : other.words) remember(words, hash, most_marks);
}

Index CellTally::count(const Filter& wanted) const {
  Index total = 0;
  for (const CellGroup& group : groups) total += wanted(group) ? group.count : 0;
  return total;
}

Index CellTally::count(Shape shape) const {
  return count([shape](const CellGroup& group) { return group.shape == shape; });
}

const CellGroup* CellTally::first(const Filter& wanted) const {
  const CellGroup* found = nullptr;
  for (const CellGroup& group : groups) {
    if (wanted(group) && (found == nullptr || group.first.line < found->first.line)) found = &group;
  }
  return found;
}

bool CellTally::has_marks() const { return values.size() > most_category_values && words.size() <= most_marks; }

void GapTally::add(std::string_view text, Quoting quoting, const CellReader& cells) {
  stored = stored || quoting == Quoting::stored;
  if (!cells.is_missing(text) || cells.is_named_missing(text)) return;
  if (quoting == Quoting::bare || (quoting == Quoting::stored && text.empty())) {
    bare = true;
  } else if (!text.empty()) {
    insert(set_apart, text);
  }
}

void GapTally::merge(const GapTally& other) {
  bare = bare || other.bare;
  stored = stored || other.stored;
  for (const std::string& text : other.set_apart) insert(set_apart, text);
}

std::vector<std::string> GapTally::labels() const {
  // A frame's reader makes nulls of the spellings that it knows, and leaves strings of the rest. Of those, only NA is a
  // common label.
  const bool left_over = stored && set_apart != std::vector<std::string>{"NA"};
  return bare && !left_over ? set_apart : std::vector<std::string>();
}

}  // namespace riata
