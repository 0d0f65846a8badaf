// Rows that a fit sets aside to watch itself, as early stopping does.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/random.hpp"
#include "design/row_sums.hpp"
#include "rows/memory_rows.hpp"
#include "table/encoding.hpp"

namespace riata {
namespace {

/// Each key becomes its rank in its class over the size of the class. So every class gives its share, and keeps a row.
void stratify(std::vector<double>& keys, const ConstVectorRef& y, const Sample& sample) {
  std::map<double, Indices> classes;
  for (Index i = 0; i < sample.size; ++i) classes[y[sample.row(i)]].push_back(i);
  for (auto& [code, members] : classes) {
    std::ranges::sort(members, {}, [&](Index i) { return keys[i]; });
    for (std::size_t rank = 0; rank < members.size(); ++rank)
      keys[members[rank]] = static_cast<double>(rank) / static_cast<double>(members.size());
  }
}

/// The rows with the largest keys are held out.
std::vector<double> hold_out_keys(const Dataset::Contents& data, Index target, const Sample& sample,
                                  std::uint64_t seed) {
  std::vector<double> keys(sample.size);
  Random random(seed, Random::hold_out);
  const std::uint64_t salt = random.bits();
  for (Index i = 0; i < sample.size; ++i) {
    const Index row = sample.row(i);
    if (data.groups.size() > 0) {
      keys[i] = Random(salt, std::bit_cast<std::uint64_t>(data.groups[row] + 0.0)).uniform();
    } else {
      keys[i] = data.times.size() > 0 ? data.times[row] : random.uniform();
    }
  }
  const auto y = data.y.col(target);
  const bool of_classes =
      (data.encoding && data.encoding->classes.categorical()) || (y.array() == 0 || y.array() == 1).all();
  if (of_classes && data.groups.size() + data.times.size() == 0) stratify(keys, y, sample);
  return keys;
}

Sample part_of(const Sample& sample, const Indices& positions) {
  Sample part{.size = std::ssize(positions)};
  for (const Index position : positions) part.rows.push_back(sample.row(position));
  if (sample.weights.size() > 0) part.weights = sample.weights(positions);
  return part;
}

}  // namespace

Rows::HoldOut MemoryRows::hold_out(Index target, double share, std::uint64_t seed) {
  const std::vector<double> keys = hold_out_keys(data_, target, sample_, seed);
  std::vector<double> ranked = keys;
  const auto wanted = static_cast<Index>(std::ceil(share * static_cast<double>(sample_.size)));
  std::ranges::nth_element(ranked, ranked.end() - wanted);
  const double first_held = *(ranked.end() - wanted);
  const double least = std::ranges::min(keys);
  Indices kept;
  Indices held;
  for (Index i = 0; i < sample_.size; ++i) (keys[i] >= first_held && keys[i] > least ? held : kept).push_back(i);
  if (held.empty()) {
    fail("early stopping and the search for a rate hold out rows, so they need at least two rows, groups or times");
  }

  auto training = std::make_unique<MemoryRows>(data_, part_of(sample_, kept), intercept());
  auto sample = std::make_unique<const Sample>(part_of(sample_, held));
  std::unique_ptr<RowSums> sums = training->row_sums(target, *sample);
  if (std::isinf(sums->evaluate(Vector::Zero(terms().count)).loss)) reject_values(training->design(), *sample);
  return {.training = std::move(training), .sample = std::move(sample), .held_out = std::move(sums)};
}

}  // namespace riata
