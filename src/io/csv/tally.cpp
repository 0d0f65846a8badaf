#include "io/csv/tally.hpp"

#include <algorithm>

namespace riata::io {
namespace {

constexpr std::size_t most_category_values = 12;  // Months, grades and scores stay within it.
constexpr std::size_t most_marks = 3;
constexpr std::size_t most_groups = 32;  // Past it, the "units" are words that happen to follow a number.

void remember(std::vector<std::size_t>& seen, std::size_t hash, std::size_t enough) {
  if (seen.size() <= enough && std::ranges::find(seen, hash) == seen.end()) seen.push_back(hash);
}

}  // namespace

void Tally::add(const Cell& cell, std::string_view text, Place place, Index count) {
  if (cell.shape == Shape::missing) return;
  add_group(cell.shape, cell.unit, count, place, text);
  const std::hash<std::string_view> hash;
  if (!is_number(cell.shape) && !is_date(cell.shape)) {
    if (few_words()) remember(words_, hash(text), most_marks);
    return;
  }
  if (!many_values()) remember(values_, hash(text), most_category_values);
  if (!cell.unit.empty()) remember(words_, hash(cell.unit), most_marks);
}

void Tally::merge(const Tally& other) {
  for (const CellGroup& group : other.groups_)
    add_group(group.shape, group.unit, group.count, group.first, group.example);
  for (const std::size_t hash : other.values_) remember(values_, hash, most_category_values);
  for (const std::size_t hash : other.words_) remember(words_, hash, most_marks);
}

void Tally::add_group(Shape shape, std::string_view unit, Index count, Place place, std::string_view example) {
  for (CellGroup& group : groups_) {
    if (group.shape != shape || group.unit != unit) continue;
    group.count += count;
    if (place.file == group.first.file && place.line < group.first.line) {
      group.first = place;
      group.example = example;
    }
    return;
  }
  if (!unit.empty() && groups_.size() >= most_groups) {
    add_group(Shape::word, {}, count, place, example);
  } else {
    groups_.push_back(
        {.shape = shape, .unit = std::string(unit), .count = count, .first = place, .example = std::string(example)});
  }
}

Index Tally::count(const Filter& wanted) const {
  Index total = 0;
  for (const CellGroup& group : groups_) total += wanted(group) ? group.count : 0;
  return total;
}

Index Tally::count(Shape shape) const {
  return count([shape](const CellGroup& group) { return group.shape == shape; });
}

const CellGroup* Tally::first(const Filter& wanted) const {
  const CellGroup* found = nullptr;
  for (const CellGroup& group : groups_) {
    if (wanted(group) && (found == nullptr || group.first.line < found->first.line)) found = &group;
  }
  return found;
}

bool Tally::many_values() const { return values_.size() > most_category_values; }

bool Tally::few_words() const { return words_.size() <= most_marks; }

}  // namespace riata::io
