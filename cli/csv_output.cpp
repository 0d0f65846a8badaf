#include "csv_output.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/run.hpp"

namespace riata::cli {
namespace {

constexpr double work_per_number = 100;
constexpr Index numbers_at_once = 1 << 20;  // About 20 MB of text.

void add_cell(std::string& line, std::string_view cell) {
  const std::string_view quote = cell.find_first_of(",\"\r\n") == std::string_view::npos ? "" : "\"";
  line += quote;
  for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
  line.append(quote) += ',';
}

std::string csv_lines(std::span<const std::vector<std::string>> texts, std::span<const std::span<const double>> columns,
                      Index begin, Index end) {
  constexpr double largest_whole = 1e15;  // Whole numbers below it are written out, since 1e+05 is no row number.
  std::string text;
  std::array<char, 32> digits{};
  for (Index row = begin; row < end; ++row) {
    for (const std::vector<std::string>& column : texts) add_cell(text, column[row]);
    for (const std::span<const double> column : columns) {
      const double value = column[row];
      if (std::abs(value) < largest_whole && value == std::floor(value)) {
        text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<Index>(value)).ptr);
      } else if (!std::isnan(value)) {
        text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
      }
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

std::string csv_header(std::span<const std::string> names) {
  std::string line;
  for (const std::string& name : names) add_cell(line, name);
  line.back() = '\n';
  return line;
}

void write_rows(std::span<const std::span<const double>> columns, const Write& write,
                std::span<const std::vector<std::string>> texts) {
  const Index width = std::ssize(columns) + std::ssize(texts);
  const Index height = columns.empty() ? std::ssize(texts.front()) : std::ssize(columns.front());
  const Index step = 1 + numbers_at_once / width;
  for (Index first = 0; first < height; first += step) {
    const Index rows = std::min(step, height - first);
    std::vector<std::string> parts(task_count(work_per_number * static_cast<double>(rows * width)));
    parallel_ranges(rows, std::ssize(parts), [&](Index part, Index begin, Index end) {
      parts[part] = csv_lines(texts, columns, first + begin, first + end);
    });
    for (const std::string& part : parts) write(part);
  }
}

}  // namespace riata::cli
