#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "table/cells.hpp"
#include "table/encoding.hpp"
#include "table/levels.hpp"

namespace riata {

/// A column in the form that its `Input` has, whatever kind it came as.
struct Cells {
  static constexpr std::int32_t unknown = Column::missing_code;

  std::span<const double> borrowed;
  std::vector<double> owned;
  std::vector<std::int32_t> levels;  ///< Categorical: each row's position among the input's terms, or `unknown`.
  Index missing = 0;                 ///< Empty cells that have no level of their own.
  Index unseen = 0;                  ///< Cells with a level that the input does not have,
  std::string first_unseen;          ///< such as this one.

  [[nodiscard]] std::span<const double> numbers() const { return owned.empty() ? borrowed : owned; }
};

/// Reads columns as one input, which must outlive it.
class InputReader {
 public:
  explicit InputReader(const Input& input);

  /// The result may borrow the column's memory.
  [[nodiscard]] Cells read(const Column& column, const RowNumbers& rows) const;
  /// The result owns its memory.
  [[nodiscard]] Cells take(Column column, const RowNumbers& rows) const;

 private:
  using Positions = std::vector<std::int32_t>;

  [[nodiscard]] Positions match_spelling(std::span<const std::string> levels) const;
  [[nodiscard]] Positions match_formatted(std::span<const std::string> levels, int precision) const;
  [[nodiscard]] Positions match_value(std::span<const std::string> levels, Column::Kind kind) const;
  [[nodiscard]] Cells assign(const Column& text, const Positions& positions) const;

  const Input* input_;
  LevelIndex positions_;
};

}  // namespace riata
