#pragma once

#include "infer/regression.hpp"
#include "loss/loss.hpp"
#include "riata/convergence.hpp"

/// What the other families add to the diagnosis of least squares.
namespace riata {

/// Some coefficients of a family other than the Gaussian, at some rows.
struct FamilyFit {
  /// `design` is the view's, or the same with other fill values. `coefficients` has a column for each output.
  FamilyFit(MemoryRows& rows, const Design& design, Family family, const LossOptions& options, Matrix coefficients,
            Vector constants);
  /// The unpenalised fit.
  static FamilyFit of(MemoryRows& rows, Family family, const LossOptions& options);

  [[nodiscard]] Family family() const { return loss->family(); }
  [[nodiscard]] double weight() const { return view.statistics().weight; }

  MemoryRows& view;  ///< With the rows' own weights.
  std::unique_ptr<const Loss> loss;
  Response response;
  Matrix beta;
  Vector intercepts;
  Rows::Predictors at;
  Matrix eta;
  Matrix scores;        ///< Minus the loss's derivatives along η, times the rows' weights.
  double deviance = 0;  ///< Summed over the rows.
  Convergence convergence;
};

/// A fit as weighted least squares, whose normal equations are one step of Fisher's scoring. Huber's has his
/// pseudo-observations. With classes or Cox it is only the terms' own regression, which tells their collinearity.
struct WorkingFit {
  /// With the fit's `beta` and `intercepts`, and no basis yet.
  explicit WorkingFit(const FamilyFit& fit);

  std::unique_ptr<MemoryRows> view;
  Regression regression;
  double curvature = 1;  ///< The loss's mean second derivative.
};

/// The fit is `FamilyFit::of` the `complete_rows`.
Diagnosis diagnose_unpenalised(const Dataset& data, const FamilyFit& fit, const DiagnoseOptions& checks);
Diagnosis diagnose_penalised(const Dataset& data, const FamilyFit& fit, const Support& support,
                             const DiagnoseOptions& checks);

/// `parameters` is set. It adds the rest of the measures of the whole fit, and those of the rows.
void measure_family(const FamilyFit& fit, const Regression& working, const Sweep& sweep, Diagnosis& diagnosis);
/// Overdispersion and excess zeros, and whether the data are the counts that the likelihood takes them for.
void test_counts(const FamilyFit& fit, const Regression& working, Diagnosis& diagnosis, Evidence& evidence);

/// Cox's score residuals, in the coordinates of the information.
Equations cox_equations(const FamilyFit& fit, const Indices& terms, const Information& information);
void test_hazards(const FamilyFit& fit, const Indices& terms, Diagnosis& diagnosis, Evidence& evidence);

}  // namespace riata
