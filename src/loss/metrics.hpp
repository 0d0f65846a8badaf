#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "loss/loss.hpp"

namespace riata {

/// As in options and JSON: "error_rate".
std::string_view metric_name(Metric metric);
/// For people, within a sentence: "error rate". The deviance of least squares is its MSE, and the MSE of classes is
/// their Brier score.
std::string_view metric_label(Metric metric, Family family);

inline bool higher_is_better(Metric metric) { return metric == Metric::auc || metric == Metric::concordance; }
/// Its value on many rows is the weighted mean of its values on their parts, if the loss is a sum.
inline bool is_mean_over_rows(Metric metric) { return !higher_is_better(metric); }

inline bool has_classes(Family family) { return family == Family::binomial || family == Family::multinomial; }
bool suits(Metric metric, Family family);
/// Throws unless it suits, naming those that do.
void require_suited(Metric metric, Family family);

/// A metric that suits the loss, of a prepared response at η, which includes the offset. It takes O(n log n) for each
/// output, and is NaN where no two rows can be compared.
///
/// With several classes, MSE and MAE are summed over them, and AUC is the mean of each one's against the rest,
/// weighted by its share of the rows. Concordance is Harrell's, within strata. A pair of rows has the product of
/// their weights, and counts half if their predictions are equal.
double measure(Metric metric, const Loss& loss, const Response& response, const ConstMatrixRef& eta);

struct DevianceAndMse {
  double deviance = 0;
  double mse = 0;  ///< NaN for Cox.
};

/// Both for about the cost of one. It overwrites η.
DevianceAndMse deviance_and_mse(const Loss& loss, const Response& response, MatrixRef eta);

/// What the inverse link predicts: the target, or with several classes a column of 0 and 1 for each.
Matrix outcomes(const Loss& loss, const Response& response);

/// The weight of each class (by row) for which each class (by column) is the likeliest. Ties go to the first.
Matrix confusion(const Response& response, const ConstMatrixRef& eta);

/// The rows that have one score.
struct Tier {
  double score = 0;
  double weight = 0;
  double total = 0;  ///< Σ w·outcome
};

/// By falling score.
std::vector<Tier> tiers(const ConstVectorRef& scores, const ConstVectorRef& outcomes, const Vector& weights);

/// The chance that a row of outcome 1 outscores one of outcome 0. A proportion is a share of each.
double auc(std::span<const Tier> ranked);

}  // namespace riata
