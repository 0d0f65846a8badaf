#include "table/repeats.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>
#include <set>

#include "linalg/types.hpp"
#include "table/cell_hashes.hpp"
#include "table/identifiers.hpp"

namespace riata {
namespace {

using Entry = Repeats::Entry;
using Columns = std::vector<const Column*>;

constexpr std::size_t sample_size = 256;  // It gives a share to within a few points.
constexpr std::size_t key_columns = 3;    // Only these are read in every row.
constexpr double most_conflicts = 0.1;    // Rows that differ in the target alone, for each copy and for each row.

template <class Rows>
std::vector<std::uint64_t> hash_rows(const Columns& columns, const Rows& rows) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
  std::vector<std::uint64_t> hashes(rows.size());
  for (const Column* column : columns) {
    // The rotation brings the top bits, which are all that small whole numbers have, under the product.
    for_each_hash(*column, rows,
                  [&](std::size_t k, std::uint64_t cell) { hashes[k] = std::rotl(hashes[k] ^ cell, 29) * odd; });
  }
  for (std::uint64_t& hash : hashes) hash = stable_hash(hash);
  return hashes;
}

}  // namespace

Repeats Repeats::of(const Observations& rows) {
  Columns measurements;
  Columns labels;
  for (const Candidate& candidate : rows.predictors) {
    const Column& column = candidate.column;
    const bool is_label = column.kind == Column::Kind::text || naming_of(column.name) != Naming::ordinary;
    (is_label ? labels : measurements).push_back(&column);
  }
  const Columns& keyed = measurements.empty() ? labels : measurements;
  const Columns few = keyed | std::views::stride(keyed.size() / (key_columns + 1) + 1) | std::ranges::to<Columns>();
  const std::vector<std::uint64_t> keys = hash_rows(few, std::views::iota(Index{0}, rows.rows()));

  // Keys are uniform, so the first band all but surely fills the sample, unless many rows share theirs.
  constexpr std::uint64_t top = std::numeric_limits<std::uint64_t>::max();
  constexpr std::uint64_t widening = 8;
  std::uint64_t last = top / std::max<std::uint64_t>(keys.size() / (sample_size + sample_size / 4), 1);
  Repeats found;
  for (std::uint64_t first = 0;; first = last + 1, last = last > top / widening ? top : last * widening) {
    Indices band;
    for (const auto [row, key] : std::views::enumerate(keys)) {
      if (key - first <= last - first) band.push_back(row);
    }
    for (const auto [row, measured, labelled] :
         std::views::zip(band, hash_rows(measurements, band), hash_rows(labels, band))) {
      found.add({.hashes = {keys[row], measured, labelled, bits_of(rows.y[row])}});
    }
    if (found.entries.size() == sample_size || last == top) return found;
  }
}

void Repeats::add(const Entry& entry) {
  if (entries.size() == sample_size && entries.back().hashes < entry.hashes) return;
  const auto place = std::ranges::lower_bound(entries, entry.hashes, {}, &Entry::hashes);
  if (place != entries.end() && place->hashes == entry.hashes) {
    place->copies += entry.copies;
    return;
  }
  entries.insert(place, entry);
  if (entries.size() > sample_size) entries.pop_back();
}

void Repeats::merge(const Repeats& other) {
  for (const Entry& entry : other.entries) add(entry);
}

double Repeats::share(bool with_labels) const {
  std::set<std::array<std::uint64_t, 2>> predictors;
  std::set<std::array<std::uint64_t, 3>> whole;
  double rows = 0;
  for (const Entry& entry : entries) {
    const auto [key, measured, labelled, target] = entry.hashes;
    predictors.insert({measured, with_labels ? labelled : 0});
    whole.insert({measured, with_labels ? labelled : 0, target});
    rows += static_cast<double>(entry.copies);
  }
  const auto different = static_cast<double>(whole.size());
  const double conflicts = different - static_cast<double>(predictors.size());
  return conflicts < most_conflicts * std::min(rows - different, different) ? 1 - different / rows : 0;
}

}  // namespace riata
