#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "riata/conventions.hpp"
#include "riata/notice.hpp"
#include "riata/path.hpp"
#include "riata/table.hpp"

namespace riata {

/// How columns become terms. It is learnt with a Dataset and saved with a Model.
struct Encoding;
struct CovarianceFactor;
struct BaselineHazard;

enum class PredictionKind : std::uint8_t {
  mean,      ///< In the target's own units: the expected value, a probability, or Cox's relative risk.
  link,      ///< η = b + x·β + offset.
  label,     ///< The position of the likeliest class among `Model::classes`.
  survival,  ///< For Cox: the probability of no event up to each of `PredictOptions::times`, that time included.
};

struct PredictOptions {
  PredictionKind kind = PredictionKind::mean;
  std::vector<double> times;
  /// Only the offset, the exposure and the strata count. By default each is the table's column of the model's own name
  /// for it. In place of a value for each row, one value stands for all.
  Roles roles;
};

struct Predictions {
  std::vector<double> values;  ///< `columns` for each input row, one row after another.
  Notices notices;             ///< Unseen levels, filled cells, and rows far outside the training data.
  Index columns = 1;           ///< One for each time of a survival curve, or each class of a multinomial mean or link.
};

/// A column that a model was fitted to.
struct ModelColumn {
  std::string name;
  Column::Kind kind = Column::Kind::number;  ///< How to read it from a file.
  bool needed = false;                       ///< It has a coefficient that is not zero.
};

/// A fitted model with all that prediction needs.
struct Model {
  std::shared_ptr<const Encoding> encoding;
  double lambda = 0;
  double l1_ratio = 1;
  bool fit_intercept = true;
  bool standardize = true;
  std::vector<double> penalty_factors;  ///< This and the bounds are those of `PenaltyOptions`.
  std::vector<double> lower;
  std::vector<double> upper;
  double intercept = 0;
  std::vector<double> coefficients;  ///< For each term, one for each output.
  std::vector<double> fills;         ///< One per term: what stands in for a missing cell.
  Certificate certificate;
  std::shared_ptr<const CovarianceFactor> precision;  ///< For intervals. Null unless it is an exact OLS fit.
  Conventions conventions;                            ///< Of the files that it was fitted to.
  std::string weights_column;                         ///< In those files. Empty if there was none.
  Family family = Family::gaussian;
  LossOptions loss;
  /// With K > 1 outputs, the intercept of each, and `intercept` is the first. Else empty.
  std::vector<double> intercepts;
  /// For the survival curves of a Cox model. Null if the model was made without its training rows.
  std::shared_ptr<const BaselineHazard> baseline;

  /// K, the number of linear predictors that a row has: one for each class of a multinomial model, and else 1.
  [[nodiscard]] Index outputs() const { return intercepts.empty() ? 1 : std::ssize(intercepts); }
  [[nodiscard]] std::string term_name(Index term) const;
  [[nodiscard]] std::vector<ModelColumn> columns() const;
  /// The names of those columns, if a matrix of them gives the predictions that a table would. Otherwise none.
  [[nodiscard]] std::vector<std::string> matrix_columns() const;
  /// False for a fit to arrays without names, whose columns go by x0, x1, ...
  [[nodiscard]] bool has_names() const;
  /// That of the `Arrays` that it was fitted to.
  [[nodiscard]] std::optional<int> first_index() const;
  /// The target's name. Empty for a fit to arrays.
  [[nodiscard]] const std::string& target() const;
  /// Those of the `Dataset` that it was fitted to.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// What the labels spell: numbers, booleans, dates or plain text.
  [[nodiscard]] Column::Kind class_kind() const;
  /// With `log_target`, the coefficients are those of log y and a prediction is exp(b + x·β).
  [[nodiscard]] Transforms transforms() const;

  /// Matches columns by name. Those that the model does not need may be absent, and others are ignored.
  [[nodiscard]] Predictions predict(const Table& table, const RunOptions& run = {}) const;
  [[nodiscard]] Predictions predict(const Table& table, const PredictOptions& options,
                                    const RunOptions& run = {}) const;
  /// Matches columns by position.
  [[nodiscard]] Predictions predict(const MatrixView& x, const RunOptions& run = {}) const;
  [[nodiscard]] Predictions predict(const MatrixView& x, const PredictOptions& options,
                                    const RunOptions& run = {}) const;

  /// New rows in this model's terms, with its fills and its coding of the target, for scoring or diagnosing it.
  /// The target, offset, exposure, event and strata are by default the model's. Roles of predictors do not count.
  [[nodiscard]] Dataset dataset(Table table, const Roles& roles = {}) const;
  [[nodiscard]] Dataset dataset(const Arrays& arrays) const;

  [[nodiscard]] std::string to_json() const;
  static Model from_json(std::string_view text);
  /// Replaces the file whole or not at all.
  void save(const std::filesystem::path& file) const;
  static Model load(const std::filesystem::path& file);
};

/// Predicts rows that come in batches. Row numbers in errors, and the notices, cover all batches so far.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictOptions& options = {});
  ~Predictor();
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  /// A heading for each of a row's values: "prediction", or "prediction_CLASS", or "survival_TIME".
  [[nodiscard]] std::vector<std::string> names() const;
  /// As `Predictions::values`.
  [[nodiscard]] std::vector<double> predict(const Table& batch, const RunOptions& run = {});
  [[nodiscard]] std::vector<double> predict(const MatrixView& batch, const RunOptions& run = {});
  [[nodiscard]] Notices notices() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The model at one position of a path that was fitted to this data with these options.
Model make_model(const Dataset& data, const Path& path, std::size_t position, const Options& options = {});
/// The same from the encoding alone, which outlives the data in a `Model`. It has no baseline hazard.
Model make_model(std::shared_ptr<const Encoding> encoding, const Path& path, std::size_t position,
                 const Options& options);

/// b + x·β for each row and each of `intercepts`. Coefficients and results are laid out model after model.
std::vector<double> predict(const MatrixView& x, std::span<const double> coefficients,
                            std::span<const double> intercepts, const RunOptions& run = {});

/// For such predictions, the notice that `Model::predict` gives if some lie far outside `Dataset::target_range`.
Notices far_predictions(std::span<const double> predictions, std::pair<double, double> target_range);

}  // namespace riata
