#include "infer/precision.hpp"

#include "fit/settle.hpp"
#include "infer/family_fit.hpp"
#include "solve/direct/covariance_factor.hpp"

namespace riata {
namespace {

std::shared_ptr<const CovarianceFactor> precision_of(const Regression& fit, bool refitted) {
  const LeastSquares& factor = fit.basis->fit();
  const Rows::Statistics& statistics = fit.view.statistics();
  CovarianceFactor found{fit.view.shape().rows, statistics.weight, fit.squares / statistics.weight,
                         factor.basis,          factor.dependent,  factor.lower,
                         factor.combination,    statistics.centre};
  if (refitted) {
    found.coefficients.resize(fit.beta.size() + 1);
    found.coefficients << fit.beta, fit.intercepts;
    // A level may occur only in incomplete rows. It is then a combination of no terms, which a new row can break.
    for (Index term = 0; term < fit.beta.size(); ++term) {
      if (statistics.curvature[term] == 0) found.dependent.push_back(term);
    }
    found.combination.conservativeResizeLike(Matrix::Zero(std::ssize(found.basis), std::ssize(found.dependent)));
  }
  return std::make_shared<const CovarianceFactor>(std::move(found));
}

}  // namespace

std::shared_ptr<const CovarianceFactor> measure_precision(const Dataset& data, const Model& model) {
  if (!is_row_wise(model.family) || model.family == Family::huber || data.targets() > 1) return nullptr;
  const Dataset settled = settle(data, {.family = model.family, .loss = model.loss}).data;
  Sample complete = complete_rows(settled.contents());
  if (data.terms() > CovarianceFactor::most_terms || complete.size <= data.terms()) return nullptr;
  MemoryRows view(settled.contents(), std::move(complete), model.fit_intercept);
  if (model.family == Family::gaussian) return precision_of(fit_least_squares(view), true);

  const bool refitted = !data.contents().filled_rows.empty();
  const FamilyFit fit = refitted ? FamilyFit::of(view, model.family, model.loss)
                                 : FamilyFit(view, view.design(), model.family, model.loss,
                                             as_vector(model.coefficients), Vector::Constant(1, model.intercept));
  if (fit.convergence.failed()) return nullptr;
  WorkingFit working(fit);
  working.regression.basis.emplace(*working.view, estimated_terms(view));
  return precision_of(working.regression, refitted);
}

}  // namespace riata
