#pragma once

#include <memory>
#include <optional>
#include <span>

#include "riata/assessment.hpp"
#include "riata/summary.hpp"

namespace riata {

/// A model's weighted scores on a test set. It has those that suit the model's family.
struct Evaluation {
  Index rows = 0;             ///< Those of weight above 0.
  std::optional<double> mse;  ///< In the target's own units, like the next. For two classes it is the Brier score.
  std::optional<double> mae;
  std::optional<double> r2;          ///< About the test rows' own mean. NaN where their target is constant.
  std::optional<double> log_mse;     ///< With a log target: that of the logarithm, which compares with held-out errors.
  std::optional<double> deviance;    ///< For every family but the Gaussian, whose deviance is its MSE.
  std::optional<double> error_rate;  ///< Of taking the likeliest class.
  std::optional<double> auc;         ///< This and the next are NaN where no two rows can be compared.
  std::optional<double> concordance;
  Assessment assessment;  ///< For figures. With a log target it is of the logarithm.
};

/// Scores a test set that comes in batches. It keeps the rows' outcomes and links, and not their predictors.
class Evaluator {
 public:
  /// The roles are as for `Model::dataset`.
  explicit Evaluator(const Model& model, const Roles& roles = {});
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// `links` are the batch's predictions of the kind `link`.
  void add(const Table& batch, std::span<const double> links);
  [[nodiscard]] Evaluation result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// On rows that `Model::dataset` has put in the model's terms.
Evaluation evaluate(const Model& model, const Dataset& data, const RunOptions& run = {});

/// One section, whose keys start with "test_".
Summary summarize(const Evaluation& evaluation);

}  // namespace riata
