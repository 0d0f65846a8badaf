#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riata/descent.hpp"
#include "riata/matrix.hpp"
#include "riata/run.hpp"

namespace riata {

/// λ Σ f_j (a |s_j β_j| + (1 − a)/2 (s_j β_j)²), with β_j in [lower_j, upper_j].
/// Each vector is empty, or holds one value for all terms, or a value per term.
struct PenaltyOptions {
  double l1_ratio = 1;          ///< a: 1 is the lasso, 0 is ridge.
  std::vector<double> factors;  ///< f, by default 1. 0 leaves a term unpenalised.
  std::vector<double> lower;
  std::vector<double> upper;
};

struct GridOptions {
  static constexpr int most_lambdas = 100'000;

  std::vector<double> lambdas;      ///< In any order, which results keep. 0 is OLS. Empty means automatic.
  int count = 100;                  ///< Size of the automatic grid.
  std::optional<double> min_ratio;  ///< Its smallest λ over its largest. By default it follows the data's shape.
  bool per_total_weight = false;    ///< The values are λW, which penalise the sum of squares and not its mean.
  bool per_target = false;          ///< `lambdas` is no grid, but holds the one λ of each target.
  /// The values, and the mixes, are the L and c of RSS + L(c‖β‖₁ + (1 − c)‖β‖²). Results have the objective's own:
  /// a = c/(2 − c) and λ = L/(W(1 + a)).
  bool of_sum_of_squares = false;

  /// The objective's a, for a mix as it is given.
  [[nodiscard]] double mix(double given) const { return of_sum_of_squares ? given / (2 - given) : given; }
  /// What `lambdas` are divided by to give the objective's λ, for rows of this total weight and the objective's a.
  [[nodiscard]] double unit(double weight, double l1_ratio) const {
    if (of_sum_of_squares) return weight * (1 + l1_ratio);
    return per_total_weight ? weight : 1;
  }
};

enum class Solver : std::uint8_t { automatic, coordinate_descent, lars, gradient_descent, minibatch, sgd };

struct SolverOptions {
  Solver method = Solver::automatic;
  double tolerance = 1e-6;         ///< Stop at a duality gap of this share of the objective.
  Index max_iterations = 100'000;  ///< Sweeps and Newton steps at each λ.
  std::vector<double> start;       ///< Coefficients to start from; empty means zeros.
};

/// Row positions, counted from 0. A repeated training row counts that many times.
struct Split {
  std::vector<Index> train;
  std::vector<Index> test;
};

enum class FoldScheme : std::uint8_t {
  automatic,     ///< Grouped if there are groups, time-ordered if there are times, else stratified or shuffled.
  shuffled,      ///< Each consecutive block of K rows is dealt to the K folds at random.
  contiguous,    ///< K runs of consecutive rows.
  grouped,       ///< A group's rows stay together.
  time_ordered,  ///< K + 1 periods; each but the first is predicted from those before it.
  stratified,    ///< Shuffled within each class, or among the rows with an event and among those without.
};

/// What cross-validation scores held-out rows by. The last two are best where they are highest.
enum class Metric : std::uint8_t { deviance, mse, mae, error_rate, auc, concordance };

enum class Rule : std::uint8_t {
  minimum,             ///< The least mean held-out error.
  one_standard_error,  ///< The largest λ within one standard error of that.
};

/// What `fit` chooses λ by. All but the first use no folds, and take one mix.
enum class Criterion : std::uint8_t {
  cross_validation,
  aic,
  bic,
  leave_one_out,  ///< This and the next are ridge's closed forms.
  gcv,
};

/// The elastic net's mixes, where none are given.
inline constexpr std::array default_mixes{0.1, 0.3, 0.5, 0.7, 0.9};

struct ValidationOptions {
  int folds = 10;  ///< Cut to the number of rows or groups. `fit` takes 0 to mean no validation of a given λ.
  int repeats = 1;
  FoldScheme scheme = FoldScheme::automatic;
  std::vector<Split> splits;      ///< The user's own, in place of the three fields above.
  std::vector<double> l1_ratios;  ///< Mixes to choose among. Empty means `penalty.l1_ratio` alone.
  Rule rule = Rule::minimum;
  Criterion criterion = Criterion::cross_validation;
  Metric metric = Metric::deviance;
};

/// The loss, and the link between the linear predictor η and the target's mean.
enum class Family : std::uint8_t {
  gaussian,     ///< Least squares.
  binomial,     ///< Logistic regression, of two classes or of proportions.
  multinomial,  ///< Several classes, each with coefficients of its own.
  poisson,      ///< Counts and rates. This and the next two have the log link.
  gamma,        ///< Positive amounts.
  tweedie,      ///< Amounts that are often exactly 0.
  huber,        ///< Least squares for small residuals, and least absolute deviations for large ones.
  cox,          ///< Proportional hazards. The target is the time, and there is no intercept.
  automatic,    ///< By the target: binomial or multinomial for labels, else Gaussian. No result has it.
};

/// How Cox's partial likelihood treats events at one time.
enum class Ties : std::uint8_t { efron, breslow };

/// The settings of the families that have any. A `Path` and a `Model` hold them as they were used.
struct LossOptions {
  double power = 1.5;  ///< Tweedie's variance goes with the mean to this power, between 1 and 2.
  Ties ties = Ties::efron;
  double huber_k = 1.345;  ///< Huber's threshold, in robust scales. This one keeps 95% of the efficiency.
  /// The same in the target's units. By default it is `huber_k` times the scale of a pilot fit's residuals.
  std::optional<double> threshold;
  /// Minimise over Huber's scale σ too, as scikit-learn does (Owen, 2007). There is one λ, and it is per unit of σ.
  bool joint_scale = false;
  Index classes = 0;  ///< Of a multinomial target. It is taken from the data.
};

struct Options {
  bool fit_intercept = true;
  bool standardize = true;  ///< s_j is the column's standard deviation over the training rows, else 1.
  PenaltyOptions penalty;
  GridOptions grid;
  SolverOptions solver;
  DescentOptions descent;
  ValidationOptions validation;
  RunOptions run;
  Family family = Family::gaussian;
  LossOptions loss;
};

/// Throws `Error` for the first option that is out of range or does not suit a model of this many terms.
void validate(const Options& options, Index terms);

using TermLabel = std::function<std::string(Index term)>;
/// The part of that which takes each field alone, by its limits in the table of options. `label` names a term.
void check_limits(const Options& options, const TermLabel& label);

}  // namespace riata
