#pragma once

#include <optional>

#include "base/run.hpp"
#include "infer/basis.hpp"
#include "riata/diagnose.hpp"

/// The steps of a diagnosis. Each fills in its part, and may read what those above it wrote.
namespace riata {

/// A fit under examination.
struct Regression {
  MemoryRows& view;
  std::optional<Basis> basis;  ///< Of the model's terms. Absent where they are too many.
  Vector beta;                 ///< Of all terms.
  double intercept = 0;
  Vector explained;    ///< X̃β
  Vector residuals;    ///< √w·(y − b − Xβ)
  double squares = 0;  ///< Their sum of squares.
  bool exact = false;  ///< The residuals are rounding errors, which say nothing.

  [[nodiscard]] double rows() const { return static_cast<double>(residuals.size()); }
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

void check_request(const Dataset& data, const DiagnoseOptions& checks);

/// The rows in use that have no filled cell. Only they are evidence for a standard error.
Sample complete_rows(const Dataset::Contents& data);

/// Whether the terms are few enough for `fit_least_squares`.
bool can_factor(const MemoryRows& view);
Regression fit_least_squares(MemoryRows& view);

/// Computes the residuals of the fit's coefficients, whose prediction at the centre of X is ȳ − `bias`.
/// Least squares has none.
void set_residuals(Regression& fit, const Design& design, std::optional<double> bias = std::nullopt);

/// A diagnosis with the coefficients, and none of the checks yet.
Diagnosis describe(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks);

/// Every step below, for a fit to the `complete_rows`.
Diagnosis diagnose_least_squares(const Dataset& data, const Regression& fit, const DiagnoseOptions& checks);

/// What one pass over the rows of Q gives.
struct Sweep {
  Vector leverage;  ///< Exactly 1 where it is within rounding of that. NaN where it would cost too much.
  /// Σ ω_i q_i q_iᵀ, the covariance of the coordinates by a robust estimator. Empty for the classical one.
  Matrix covariance;
  Index clusters = 0;
};

Sweep sweep_least_squares(const Regression& fit, Covariance covariance);

/// Whether leverages for this many terms of a given model cost about as much as its fit, or less.
bool leverage_is_affordable(MemoryRows& view, Index terms);

/// The diagonal of X̃(X̃ᵀX̃ + W·diag(ridge))⁻¹X̃ᵀ over the model's free terms, with the intercept's share: the slope of
/// each fitted value in its own target.
Vector penalised_leverage(const Regression& fit, const Indices& terms, const Vector& ridge);

/// `parameters` to `bic`, and `rows` but for DFBETAS.
void measure_fit(const Regression& fit, const Vector& leverage, Diagnosis& diagnosis);
void add_dfbetas(const Regression& fit, Diagnosis& diagnosis);

/// VIFs, dependencies and the condition number.
void measure_collinearity(const Regression& fit, Diagnosis& diagnosis);

/// Standard errors, t and F tests and confidence intervals.
void infer(const Regression& fit, const Sweep& sweep, Diagnosis& diagnosis);

/// What the tests saw beyond their p-values. With enough rows any flaw is significant, so findings also ask its size.
struct Evidence {
  double variance_by_terms = 0;  ///< How much the noise's variance moves with the terms, over its mean.
  double variance_by_fit = 0;    ///< The same with the fitted value; negative if it falls.
  double variance_by_products = 0;
  double curvature = 0;  ///< The share of the residual sum of squares that RESET's powers explain.
  bool sorted_by_target = false;
};

Evidence test_assumptions(const Regression& fit, std::optional<bool> white, Diagnosis& diagnosis);

std::vector<Diagnosis::Finding> find_problems(const Regression& fit, const Diagnosis& diagnosis,
                                              const Evidence& evidence);

}  // namespace riata
