#pragma once

#include <cstdint>
#include <string_view>

namespace riata {

/// A one-to-one mixing of the bits (the last step of SplitMix64).
constexpr std::uint64_t stable_hash(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

/// FNV-1a, mixed. Unlike `std::hash` it is the same on every machine, so results can depend on it.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t bits = 0xCBF29CE484222325U;
  for (const char byte : text) bits = (bits ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return stable_hash(bits);
}

}  // namespace riata
