#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/identifiers.hpp"
#include "table/observations.hpp"
#include "table/value_sample.hpp"

namespace riata {

/// How a column of integers follows the rows. A cell's lag is the number of its row less its value.
struct Counting {
  double first_lag = 0;
  double last_lag = 0;
  Index breaks = 0;  ///< How often the lag changes.
};

/// What decides the terms of a column, over the rows in use.
struct Profile {
  std::string name;
  Column::Kind kind = Column::Kind::number;
  Index observed = 0;
  Index missing = 0;
  bool binary = false;              ///< Numbers that are all 0 or 1.
  std::vector<std::string> levels;  ///< Those in use, in any order. Empty for a column used as a number.
  Extremes extremes;                ///< Of one that is.
  Kinship kinship;
  bool is_target = false;  ///< The target was taken from it. That is settled once all rows have been seen.

  bool distinct = false;             ///< No level comes twice, and the user did not keep the column.
  Naming naming = Naming::ordinary;  ///< As far as the cells and the user let the name count.
  ValueSample sample;                ///< Of a column that is named as a key.
  std::optional<Counting> counting;  ///< Of integers that the user did not keep. Rows count from the batch's first.

  bool meant_as_text = false;  ///< The user or its name says that digits in it are labels.
  Index strays = 0;            ///< Otherwise, the cells of text that spell no number,
  std::string first_stray;
  Index first_stray_row = 0;
  Index lookalikes = 0;  ///< and those that look like a number or a date.
  std::string least_lookalike;

  [[nodiscard]] bool is_identifier() const;
  [[nodiscard]] bool left_out() const { return observed == 0 || is_target || is_identifier(); }
  /// It goes up by one a row from 0 or 1, but for a few breaks such as the start of another file.
  [[nodiscard]] bool counts_rows() const;
  /// It is text that spells many numbers, and little else.
  [[nodiscard]] bool spells_numbers() const;
};

/// One for each predictor. Throws for an infinite cell.
std::vector<Profile> profiles(const Observations& observations);

/// The sample of a text column with these levels.
ValueSample sample_of(std::span<const std::string> levels);

}  // namespace riata
