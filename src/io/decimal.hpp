#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

namespace riata::io {

/// As a decimal mark, it matches no byte.
inline constexpr int no_mark = 256;

constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// Reads a finite number in plain notation, such as -12.5 or 1.25e-3, correctly rounded. Returns where it stops, or
/// null if there is none. A byte that is no part of a number must follow it.
inline const char* scan_decimal(const char* start, int mark, double& value) {
  // 15 digits and their power of ten are exact doubles, so one division rounds correctly (Clinger, 1990).
  constexpr int exact_digits = std::numeric_limits<double>::digits10;
  static constexpr std::array<double, exact_digits + 1> powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  // Signs come at random, so a branch on them would be mispredicted half of the time.
  static constexpr std::array<double, 2> signs = {1, -1};
  const int negative = *start == '-' ? 1 : 0;
  const char* at = start + negative;
  std::uint64_t mantissa = 0;
  const auto take_digits = [&] {
    const char* first = at;
    for (; is_digit(*at); ++at) mantissa = 10 * mantissa + static_cast<unsigned>(*at - '0');
    return at - first;
  };
  const auto whole_digits = take_digits();
  std::ptrdiff_t decimals = 0;
  if (*at == mark) {
    ++at;
    decimals = take_digits();
  }
  if (whole_digits + decimals == 0) return nullptr;
  const bool has_exponent = *at == 'e' || *at == 'E';
  if (whole_digits + decimals <= exact_digits && !has_exponent) {
    value = signs[negative] * static_cast<double>(static_cast<std::int64_t>(mantissa)) / powers[decimals];
    return at;
  }
  if (has_exponent) {
    at += at[1] == '-' || at[1] == '+' ? 2 : 1;
    take_digits();
  }
  const auto [stop, error] = std::from_chars(start, at, value);
  return stop == at && error == std::errc() ? at : nullptr;
}

}  // namespace riata::io
