#pragma once

#include <functional>
#include <span>

#include "input_files.hpp"
#include "riata/evaluate.hpp"

namespace riata::cli {

/// The choices of --kind.
std::vector<std::pair<std::string, PredictionKind>> prediction_kinds();

/// Runs a model over files, a batch at a time. The `RunOptions` must outlive it.
class FilePredictor {
 public:
  /// A batch starts with the extra columns that were asked for. That of an svmlight file holds the labels alone,
  /// and only it comes with a matrix.
  using Visitor =
      std::function<void(const Table& batch, const MatrixView* matrix, std::span<const double> predictions)>;

  FilePredictor(const Input& input, const Model& model, const PredictOptions& options, const RunOptions& run);

  /// As `Predictor::names`.
  [[nodiscard]] std::vector<std::string> names() const { return predictor_.names(); }
  /// A request for the column of each role, of which an svmlight file has only the target.
  [[nodiscard]] std::vector<ColumnRequest> columns_of(const Roles& roles) const;
  [[nodiscard]] bool has_column(const std::string& name) const;
  /// In place of the model's own list, to have more of them read.
  void use_columns(std::vector<ModelColumn> columns) { columns_ = std::move(columns); }
  /// The cells of these columns, as written, are then in `carried()` while a batch is visited.
  void carry(const std::vector<std::string>& keys);
  [[nodiscard]] std::span<const std::vector<std::string>> carried() const;
  /// One pass. It returns the model's notices, of filled cells and the like.
  Notices predict(std::vector<ColumnRequest> extra, const Visitor& visit);

 private:
  using Report = std::function<void(double progress)>;

  Notices predict_table(std::vector<ColumnRequest> columns, const Visitor& visit, const Report& report);
  [[nodiscard]] Notices predict_sparse(const std::string& label, const Visitor& visit, const Report& report);

  Predictor predictor_;
  Roles roles_;  ///< Of `predictor_`, with the model's own names filled in.
  std::vector<ModelColumn> columns_;
  const RunOptions& run_;
  DataFiles files_;
  std::optional<int> first_index_;
  std::optional<TableInput> table_;  ///< Absent for svmlight.
};

/// Reads all rows into memory, in the terms of a model. Target and weights are the model's unless the roles name them.
Data read_data(const Input& input, const Model& model, const RunOptions& run);

/// Scores a model on files, a batch at a time. Of the roles, the weights count, and the target if the model has none.
Evaluation evaluate_files(const Input& input, const Model& model, const RunOptions& run);

}  // namespace riata::cli
