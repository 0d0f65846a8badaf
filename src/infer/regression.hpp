#pragma once

#include <optional>

#include "base/run.hpp"
#include "infer/basis.hpp"
#include "infer/equations.hpp"
#include "infer/families.hpp"
#include "riata/diagnose.hpp"

/// The steps of a diagnosis. Each fills in its part, and may read what those above it wrote.
namespace riata {

/// A fit under examination, as weighted least squares. For another family than the Gaussian, the view has the working
/// weights and the residuals are Pearson's.
struct Regression {
  MemoryRows& view;
  std::optional<Basis> basis;  ///< Of the model's terms. Absent where they are too many.
  Vector beta;                 ///< Of all terms, for one output after another.
  Vector intercepts;           ///< Of each output.
  Vector explained;            ///< X̃β
  Vector residuals;            ///< √w·(y − b − Xβ)
  double squares = 0;          ///< Their sum of squares.
  bool exact = false;          ///< The residuals are rounding errors, which say nothing.

  [[nodiscard]] double rows() const { return static_cast<double>(residuals.size()); }
  /// Where the estimate of a term of the basis, or after those of the intercept, stands among all of a diagnosis's:
  /// its `terms`, and then its `intercepts`.
  [[nodiscard]] Index slot(Index output, Index position) const {
    if (position == std::ssize(basis->terms())) return beta.size() + output;
    return output * view.terms().count + basis->terms()[position];
  }
  /// Where the row at this position of the sample stood in the input.
  [[nodiscard]] Index input_row(Index position) const {
    const Index row = view.sample().row(position);
    return view.data().input_rows.empty() ? row : view.data().input_rows[row];
  }
};

/// Calls body(i) for each of `rows` positions, on all threads. It suits a few roots and divisions a row.
template <class Body>
void for_rows(Index rows, const Body& body) {
  constexpr double row_cost = 20;
  parallel_ranges(rows, task_count(row_cost * static_cast<double>(rows)), [&](Index, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(i);
  });
}

/// Settles the family and checks the request, calls `examine` with the result, and tells of the data as it was given.
Diagnosis diagnose_settled(const Dataset& given, const Options& asked, const DiagnoseOptions& checks,
                           const std::function<Diagnosis(const Dataset&, const Options&)>& examine);

/// The rows in use that have no filled cell. Only they are evidence for a standard error.
Sample complete_rows(const Dataset::Contents& data);

/// Whether the terms are few enough for `fit_least_squares`.
bool can_factor(const MemoryRows& view);
Regression fit_least_squares(MemoryRows& view);

/// Computes the residuals of the fit's coefficients, whose prediction at the centre of X is ȳ − `bias`.
/// Least squares has none.
void set_residuals(Regression& fit, const Design& design, std::optional<double> bias = std::nullopt);

/// The terms that an unpenalised fit estimates: all but the constant ones and the reference levels.
Indices estimated_terms(MemoryRows& view);

/// A diagnosis with the coefficients, and none of the checks yet. Multinomial ones are those of `classes`.
Diagnosis describe(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks,
                   std::vector<std::string> classes = {});
/// What the unpenalised fit of the `complete_rows` adds to that: the covariance in use, and the reference levels.
void describe_unpenalised(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks,
                          Diagnosis& diagnosis);

/// The terms of a given model that are free to move. Near its solution they respond to y as a ridge regression's do.
struct Support {
  Indices terms;
  Vector ridge;                     ///< For each, the penalty's second derivative.
  std::optional<Indices> spanning;  ///< The same, less redundant levels. Absent where they are too many for a basis.
};

/// What a given model adds to `describe`: the fit's basis, its unused terms and their collinearity.
void describe_support(Regression& fit, const Support& support, Diagnosis& diagnosis);
/// Null for the intercept of a fit that has none.
Diagnosis::Estimate* estimate_at(Diagnosis& diagnosis, Index slot);

/// Every step below, for a fit to the `complete_rows`.
Diagnosis diagnose_least_squares(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks);

/// Those of least squares on the basis: the directions are the rows of Q. The fit must outlive them.
Equations equations_of(const Regression& fit);

/// What one pass over the scores gives.
struct Sweep {
  Vector leverage;
  Vector displacement;  ///< Each score's squared length.
  /// Σ ω_i q_i q_iᵀ, the covariance of the coordinates by a robust estimator. Empty for the classical one.
  Matrix covariance;
  Index clusters = 0;
};

Sweep sweep(const MemoryRows& view, const Equations& equations, Covariance covariance, Family family);

/// Whether leverages for this many terms of a given model cost about as much as its fit, or less.
bool leverage_is_affordable(MemoryRows& view, Index terms);

/// The diagonal of X̃(X̃ᵀX̃ + W·diag(ridge))⁻¹X̃ᵀ over the model's free terms, with the intercept's share: the slope of
/// each fitted value in its own target.
Vector penalised_leverage(const Regression& fit, const Indices& terms, const Vector& ridge);

/// `parameters` to `bic` of least squares, and then `measure_rows`.
void measure_fit(const Regression& fit, const Vector& leverage, Diagnosis& diagnosis);
/// `rows`, from the position to DFFITS.
void measure_rows(const Regression& fit, const Vector& leverage, Diagnosis& diagnosis);
/// If they were asked for, or are cheap.
void add_dfbetas(const Regression& fit, const Equations& equations, std::optional<bool> asked, Diagnosis& diagnosis);

/// VIFs, dependencies and the condition number.
void measure_collinearity(const Regression& fit, Diagnosis& diagnosis);

/// Standard errors, t and F tests and confidence intervals.
void infer(const Regression& fit, const Equations& equations, const Sweep& sweep, Diagnosis& diagnosis);

/// What the tests saw beyond their p-values. With enough rows any flaw is significant, so findings also ask its size.
struct Evidence {
  double variance_by_terms = 0;  ///< How much the noise's variance moves with the terms, over its mean.
  double variance_by_fit = 0;    ///< The same with the fitted value; negative if it falls.
  double variance_by_products = 0;
  /// What RESET's powers explain, as a share of the residual sum of squares. Most of that is noise where the target is
  /// a class or a small count, so there it is a share of what they and the terms explain together.
  double curvature = 0;
  bool sorted_by_target = false;
  double zeros = 0;  ///< Among counts.
  double expected_zeros = 0;
  double hazard_drift = 0;  ///< The standard deviation over time of the log hazard ratio of rows one deviation apart.
  bool counted = true;  ///< The weights and targets are the whole numbers that the family's likelihood takes them for.
};

/// Those of the tests on residuals that mean something for the family.
Evidence test_assumptions(const Regression& fit, std::optional<bool> white, Diagnosis& diagnosis);

/// The last step. It adds the findings.
void conclude(const Regression& fit, const Evidence& evidence, Diagnosis& diagnosis);

}  // namespace riata
