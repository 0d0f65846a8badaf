#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace riata {

/// Reads a finite number in plain notation, such as -12.5 or 1.25e-3, correctly rounded. Returns where it stops, or
/// null if there is none.
const char* parse_decimal(const char* start, const char* end, char mark, double& value);

/// The same for the loops that whole files go through. A byte that is no part of a number must follow the number, at
/// `end` or before.
inline const char* scan_decimal(const char* start, const char* end, char mark, double& value) {
  // Signs come at random, so a branch on them would be mispredicted half of the time.
  static constexpr std::array<double, 2> signs = {1, -1};
  const int negative = *start == '-' ? 1 : 0;
  const char* const first = start + negative;

  // 15 digits and their power of ten are exact doubles, so one division rounds correctly (Clinger, 1990). On such
  // numbers, which most files hold, this takes half the time of fast_float's more general loop.
  constexpr int exact_digits = std::numeric_limits<double>::digits10;
  static constexpr std::array<double, exact_digits + 1> powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const char* at = first;
  std::uint64_t mantissa = 0;
  const auto take_digits = [&] {
    const char* const from = at;
    for (std::uint64_t digit = 0; (digit = static_cast<unsigned char>(*at) - std::uint64_t{'0'}) < 10; ++at)
      mantissa = 10 * mantissa + digit;
    return at - from;
  };
  const auto whole_digits = take_digits();
  std::ptrdiff_t decimals = 0;
  if (*at == mark) {
    ++at;
    decimals = take_digits();
  }
  if (whole_digits + decimals == 0) return nullptr;
  if (whole_digits + decimals <= exact_digits && *at != 'e' && *at != 'E') {
    value = signs[negative] * static_cast<double>(static_cast<std::int64_t>(mantissa)) / powers[decimals];
    return at;
  }
  const char* const stop = parse_decimal(first, end, mark, value);
  value *= signs[negative];
  return stop;
}

}  // namespace riata
