#include "rows/rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "design/row_sums.hpp"
#include "linalg/product.hpp"
#include "loss/loss.hpp"
#include "rows/sparse_terms.hpp"

namespace riata {
namespace {

[[noreturn]] void need_memory() { fail("this fit needs its rows in memory"); }

}  // namespace

std::vector<Rows::Evaluation> Rows::evaluate(const Loss& /*loss*/, Index /*target*/, const Predictors& /*at*/) {
  need_memory();
}
Matrix Rows::hessian(const Loss& /*loss*/, Index /*target*/, const Predictors& /*at*/, IndexSpan /*coefficients*/,
                     double /*share*/) {
  need_memory();
}
std::unique_ptr<Rows> Rows::narrowed(IndexSpan /*terms*/) { need_memory(); }
std::unique_ptr<Curvature> Rows::curvature(const Loss& /*loss*/, Index /*target*/, const Predictors& /*at*/) {
  need_memory();
}
std::unique_ptr<RowSums> Rows::row_sums(Index /*target*/) { return nullptr; }
Vector Rows::root_weights() { need_memory(); }
Vector Rows::centred_target(Index /*target*/) { need_memory(); }
Matrix Rows::multiply(IndexSpan /*columns*/, const Matrix& /*b*/) { need_memory(); }
Matrix Rows::correlate(const Matrix& /*r*/) { need_memory(); }
Matrix Rows::correlate_columns(IndexSpan /*columns*/, const Matrix& /*r*/) { need_memory(); }
Matrix Rows::row_gram(const Vector& /*scale*/) { need_memory(); }
void Rows::read_columns(IndexSpan /*columns*/, MatrixRef /*out*/) { need_memory(); }
SparseTerms Rows::sparse_columns(IndexSpan /*columns*/) { need_memory(); }
DoubledMatrix Rows::precise_columns(IndexSpan /*columns*/) { need_memory(); }

bool Rows::has_large_offsets() {
  constexpr double harmless_squared_offset = 64;
  return (statistics().centre.array().square() > harmless_squared_offset * statistics().curvature.array()).any();
}

const Rows::Statistics& Rows::statistics() {
  if (!statistics_) set_statistics(read_marginals());
  return *statistics_;
}

const Matrix& Rows::gram() {
  if (gram_.size() > 0) return gram_;
  Moments moments = read_moments();
  if (!statistics_ && moments.columns() == terms_.count + shape_.targets)
    set_statistics(moments.marginals(shape_.targets));
  gram_ = std::move(moments.scatter);
  gram_ *= 1 / moments.weight;
  if (!intercept_) {
    for (Index j = 0; j < gram_.cols(); ++j) gram_.col(j) += moments.mean[j] * moments.mean;
  }
  return gram_;
}

Matrix Rows::gradients_from_gram(Index target, IndexSpan columns, const Matrix& b) {
  Operand used = Operand::of(gram().topRows(terms_.count));
  used.cols.size = std::ssize(columns);
  used.cols.pick = columns.data();
  return inner_product(used.transposed(), Operand::of(b)).colwise() - statistics().correlations.col(target);
}

void Rows::set_statistics(Marginals marginals) {
  if (marginals.rows == 0) fail("there are no rows of positive weight to fit");
  const Index p = terms_.count;
  const Index targets = shape_.targets;
  // Squares of such values underflow, and the column would pass for a constant.
  constexpr double smallest_value = 1e-140;
  for (Index j = 0; j < p + targets; ++j) {
    if (marginals.squares[j] >= smallest_value * smallest_value * marginals.weight) continue;
    if (const double size = std::abs(marginals.mean[j]);
        size < smallest_value && (size > 0 || marginals.squares[j] > 0)) {
      fail("{} holds only values below {:g} in size, which is the limit; rescale it",
           j < p ? "term " + terms_.label(j) : "the target", smallest_value);
    }
  }
  // With many terms these are a large part of a fit's memory, so the marginals' own vectors are kept.
  Statistics& made = statistics_.emplace(Statistics{.weight = marginals.weight,
                                                    .mean = std::move(marginals.mean),
                                                    .curvature = std::move(marginals.squares),
                                                    .correlations = std::move(marginals.products)});
  made.curvature *= 1 / made.weight;
  made.correlations *= 1 / made.weight;
  if (intercept_) {
    made.centre = made.mean.head(p);
    if (marginals.mean_error.size() > 0) made.centre_error = marginals.mean_error.head(p);
    made.y_centre = made.mean.tail(targets);
  } else {
    made.centre.setZero(p);
    made.y_centre.setZero(targets);
    made.curvature += made.mean.cwiseAbs2();
    for (Index t = 0; t < targets; ++t) made.correlations.col(t) += made.mean[p + t] * made.mean.head(p);
  }
  made.y_squares = made.curvature.tail(targets);
  made.mean.conservativeResize(p);
  made.curvature.conservativeResize(p);
}

PathCoefficients::PathCoefficients(std::span<const Solution> solutions, Index term_count) {
  std::vector<std::int32_t> slot(term_count, -1);
  for (const Solution& solution : solutions) {
    for (const Index term : solution.support) slot[term] = 0;
  }
  for (Index term = 0; term < term_count; ++term) {
    if (slot[term] < 0) continue;
    slot[term] = static_cast<std::int32_t>(terms.size());
    terms.push_back(term);
  }
  const Index outputs = solutions.empty() ? 1 : solutions.front().outputs();
  values.setZero(std::ssize(terms), std::ssize(solutions) * outputs);
  intercepts.resize(values.cols());
  for (Index column = 0; column < values.cols(); ++column) {
    const Solution& solution = solutions[column / outputs];
    const Index k = column % outputs;
    intercepts[column] = outputs == 1 ? solution.intercept : solution.intercepts[k];
    for (Index s = 0; s < std::ssize(solution.support); ++s) {
      values(slot[solution.support[s]], column) = solution.coefficients[s * outputs + k];
    }
  }
}

}  // namespace riata
