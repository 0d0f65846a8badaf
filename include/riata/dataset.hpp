#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "riata/matrix.hpp"
#include "riata/notice.hpp"
#include "riata/table.hpp"

namespace riata {

/// Numeric input. X must outlive the Dataset; the rest is copied.
struct Arrays {
  MatrixView x;
  std::span<const double> y;        ///< `targets` columns of a value per row, one after another.
  std::span<const double> weights;  ///< Empty means all 1. A row of weight 0 is absent.
  Index targets = 1;
  std::span<const double> groups;  ///< Rows with equal values stay in one fold.
  std::span<const double> times;   ///< The order of the rows for time-ordered folds.
  std::vector<std::string> names;  ///< Of X's columns. Empty means x0, x1, ...
  /// Without names: the number of the first column, as in a file that counts from 1. A model remembers it.
  std::optional<int> first_index;
  bool y_by_rows = false;          ///< y holds each row's targets together, one row after another.
  const Column* labels = nullptr;  ///< In place of y: one target whose cells may be text. See `Transforms::classes`.
  std::span<const double> offset;  ///< This and the next three are as in `Roles`.
  std::span<const double> exposure;
  std::span<const double> event;
  std::span<const double> strata;
};

/// Labels of any kind as `Arrays::groups`. A label has the same code in every batch, and a missing one is NaN.
std::vector<double> group_codes(Column labels);

/// Numbers, dates, periods such as 2023Q1 or ordered levels as `Arrays::times`. Throws for labels of unknown order.
std::vector<double> time_order(Column labels);

/// What each column of a table is for. Columns that are not named here are predictors.
struct Roles {
  std::string target;
  std::string weights;
  std::string groups;
  std::string time;
  std::vector<std::string> drop;
  std::vector<std::string> keep;         ///< Predictors to keep although they look like identifiers.
  std::vector<std::string> categorical;  ///< Columns of numbers to treat as text.

  /// In place of each of the first four names: a value for every row of the table. If the target's values were taken
  /// from a column, that column is no predictor.
  std::optional<Column> target_values;
  std::optional<Column> weight_values;
  std::optional<Column> group_values;
  std::optional<Column> time_values;

  std::string offset;    ///< Added to the linear predictor, with a coefficient of 1.
  std::string exposure;  ///< Its logarithm is added too.
  std::string event;     ///< For Cox: whether the time is that of the event, and not of censoring.
  std::string strata;    ///< For Cox: each stratum has a baseline hazard of its own.
  std::optional<Column> offset_values;
  std::optional<Column> exposure_values;
  std::optional<Column> event_values;
  std::optional<Column> strata_values;
};

/// When the target's cells are labels of classes. The target is then each row's position among them, from 0.
enum class Classes : std::uint8_t {
  never,
  unless_proportions,  ///< Numbers from 0 to 1 stay as they are.
  always,
  if_text,  ///< Numbers stay as they are.
};

/// Terms derived from the columns. A model remembers them, so prediction takes the raw columns.
struct Transforms {
  bool log_target = false;
  bool squares = false;
  bool interactions = false;
  Classes classes = Classes::never;

  bool operator==(const Transforms&) const = default;
};

/// Predictors and targets, checked and ready to fit. Immutable, cheap to copy and safe to share between threads.
class Dataset {
 public:
  struct Contents;

  explicit Dataset(const Arrays& arrays, const Transforms& transforms = {});
  Dataset(Table table, const Roles& roles, const Transforms& transforms = {});

  /// Rows in use, which leaves out those of a table that have no target.
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index rows_without_target() const;
  /// All rows of the input, in use or not.
  [[nodiscard]] Index rows_given() const;
  /// The labels that the target's 0, 1, ... stand for, in the order of levels. Empty for a target of numbers.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// The least and the greatest target, in its own units.
  [[nodiscard]] std::pair<double, double> target_range() const;
  /// Coefficients in a model: one for a numeric column, one for each level of a text column.
  [[nodiscard]] Index terms() const;
  [[nodiscard]] Index targets() const;
  [[nodiscard]] std::string term_name(Index term) const;
  /// The terms of the column with this name, or else the term with it. Throws with the nearest name.
  [[nodiscard]] std::vector<Index> terms_named(const std::string& name) const;
  /// The same predictors, shared, with this target alone.
  [[nodiscard]] Dataset target(Index position) const;
  /// What was left out or filled in, in words for the user.
  [[nodiscard]] const Notices& notices() const;

  /// For the engine's own use.
  explicit Dataset(Contents&& contents);
  [[nodiscard]] const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace riata
