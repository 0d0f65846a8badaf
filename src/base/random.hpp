#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

#include "base/hash.hpp"

namespace riata {

/// SplitMix64. Unlike the standard library's distributions, it draws the same numbers everywhere.
class Random {
 public:
  /// An online descent's k-th batch has the stream `order` + k.
  enum Stream : std::uint8_t { probe, start, hold_out, order };

  /// Each `stream` of a seed has numbers of its own.
  Random(std::uint64_t seed, std::uint64_t stream) : state_(stable_hash(stable_hash(seed) + stream)) {}

  std::uint64_t bits() { return stable_hash(state_ += 0x9E3779B97F4A7C15U); }

  /// In (0, 1].
  double uniform() { return static_cast<double>((bits() >> 11U) + 1) * 0x1p-53; }

  /// By the method of Box and Muller.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[bits() % left]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace riata
