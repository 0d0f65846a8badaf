#include "table/value_sample.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

namespace riata {
namespace {

// Up to this many rows any repeat is found. Beyond, it is all but sure once a row in a thousand is one.
constexpr std::size_t sample_size = 1 << 14;

/// Returns whether a hash came twice.
bool keep_least(std::vector<std::uint64_t>& ascending) {
  const auto repeats = std::ranges::unique(ascending);
  ascending.resize(std::min(ascending.size() - repeats.size(), sample_size));
  return !repeats.empty();
}

}  // namespace

ValueSample ValueSample::of(std::span<const std::uint64_t> all) {
  ValueSample sample;
  std::uint64_t bound = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] <= bound) sample.hashes.push_back(all[i]);
    if (sample.hashes.size() < 2 * sample_size && i + 1 < all.size()) continue;
    std::ranges::sort(sample.hashes);
    keep_least(sample.hashes);
    if (sample.hashes.size() == sample_size) bound = sample.hashes.back();
  }
  return sample;
}

bool ValueSample::merge(const ValueSample& other) {
  std::vector<std::uint64_t> both;
  std::ranges::merge(hashes, other.hashes, std::back_inserter(both));
  hashes = std::move(both);
  return keep_least(hashes);
}

double ValueSample::different_values() const {
  if (hashes.size() < sample_size) return static_cast<double>(hashes.size());
  // The k-th least of n uniform numbers in [0, 1) is near k / n.
  return (sample_size - 1) * 0x1p64 / static_cast<double>(hashes.back());
}

}  // namespace riata
