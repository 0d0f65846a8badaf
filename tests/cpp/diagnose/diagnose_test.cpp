#include "riata/diagnose.hpp"

#include <Eigen/LU>

#include "riata/compare.hpp"
#include "riata/intervals.hpp"
#include "support.hpp"

namespace riata::test {
namespace {

constexpr Index rows = 1100;  // More than two blocks, and no multiple of one.

/// Weighted least squares by the textbook's formulas.
struct Textbook {
  Matrix x;
  Vector y;
  Vector weights = random_matrix(rows, 1, 3).cwiseAbs().array() + 0.1;
  Vector groups = Vector::LinSpaced(rows, 0, 13).array().sin().round() + Vector::LinSpaced(rows, 0, 5).array().floor();
  Matrix z;  ///< √w·[X 1]
  Matrix bread;
  Vector beta;
  Vector residuals;
  Vector leverage;

  explicit Textbook(Index columns)
      : x(random_matrix(rows, columns, 1, 0.4)), y(x.col(0) + random_matrix(rows, 1, 2)), z(rows, columns + 1) {
    z << x, Vector::Ones(rows);
    z.array().colwise() *= weights.array().sqrt();
    bread = plain_inner(z, z).inverse();
    beta = plain_inner(bread, plain_inner(z, y.cwiseProduct(weights.cwiseSqrt())));
    residuals = y.cwiseProduct(weights.cwiseSqrt()) - plain_inner(z.transpose(), beta);
    leverage = plain_inner(z.transpose(), bread).cwiseProduct(z).rowwise().sum();
  }

  [[nodiscard]] Dataset data(const Stored& stored) const {
    return Dataset(
        {.x = stored.view, .y = {y.data(), rows}, .weights = {weights.data(), rows}, .groups = {groups.data(), rows}});
  }

  /// Standard errors from a row of scores for each independent unit.
  [[nodiscard]] Vector sandwich(const Matrix& scores) const {
    return plain_inner(scores.transpose(), bread).colwise().norm();
  }
};

Vector standard_errors(const Diagnosis& found) {
  std::vector<double> errors;
  for (const Diagnosis::Estimate& estimate : found.terms) errors.push_back(estimate.std_error);
  errors.push_back(found.intercept->std_error);
  return as_vector(errors);
}

TEST(Diagnose, Hc3AndLeverageInEveryStorage) {
  for (const Index columns : {1, 7, 30}) {
    const Textbook book(columns);
    const Vector factors = book.residuals.array() / (1 - book.leverage.array());
    for (const Storage storage : every_storage) {
      const Stored stored(book.x, storage);
      const Diagnosis found = diagnose(book.data(stored), {}, {.covariance = Covariance::hc3});
      EXPECT_TRUE(close(as_vector(found.rows.leverage), book.leverage, 1e-11));
      EXPECT_TRUE(close(standard_errors(found), book.sandwich(factors.asDiagonal() * book.z), 1e-11));
    }
  }
}

TEST(Diagnose, ClustersThatSpanBlocks) {
  const Textbook book(7);
  const auto lowest = static_cast<Index>(book.groups.minCoeff());
  Matrix scores = Matrix::Zero(static_cast<Index>(book.groups.maxCoeff()) - lowest + 1, 8);
  for (Index i = 0; i < rows; ++i)
    scores.row(static_cast<Index>(book.groups[i]) - lowest) += book.residuals[i] * book.z.row(i);
  const auto clusters = static_cast<double>(scores.rowwise().any().count());
  const Stored stored(book.x, Storage::row_major);
  const Diagnosis found = diagnose(book.data(stored));
  const double factor = clusters / (clusters - 1) * (rows - 1) / (rows - 8);
  EXPECT_TRUE(close(standard_errors(found), std::sqrt(factor) * book.sandwich(scores), 1e-11));
}

TEST(Diagnose, AModelOfFewTermsHasTheirLeverages) {
  const Textbook book(2);
  Matrix wider = random_matrix(rows, 9, 4);
  wider.middleCols(5, 2) = book.x;
  for (const Storage storage : every_storage) {
    const Stored stored(wider, storage);
    const Dataset data = book.data(stored);
    Model model = make_model(data, fit_path(data, {.grid = {.lambdas = {1e3}}}), 0);
    EXPECT_TRUE(close(as_vector(diagnose(data, model).rows.leverage), book.weights / book.weights.sum()));
    model.coefficients[5] = model.coefficients[6] = 0.1;
    const Diagnosis found = diagnose(data, model);
    EXPECT_TRUE(close(as_vector(found.rows.leverage), book.leverage, 1e-11));
    EXPECT_FALSE(found.least_squares);
  }
}

TEST(Intervals, HalfWidthsFollowTheLeverages) {
  const Textbook book(7);
  const Stored stored(book.x, Storage::csr);
  const Dataset data = book.data(stored);
  const Model model = make_model(data, fit_path(data, {.grid = {.lambdas = {0}}}), 0);
  const Intervals found = IntervalPredictor(model).predict(stored.view, to_std(book.weights));
  constexpr double t_975 = 1.9621387630020928;  // On 1,092 degrees of freedom.
  const double sigma = book.residuals.norm() / std::sqrt(rows - 8);
  const Vector half = t_975 * sigma * ((1 + book.leverage.array()) / book.weights.array()).sqrt();
  EXPECT_TRUE(close(as_vector(found.upper) - as_vector(found.lower), 2 * half, 1e-10));
}

TEST(Compare, OlsScoresAreThoseOfCrossValidation) {
  const Textbook book(7);
  const Stored stored(book.x, Storage::column_major);
  const Dataset data = book.data(stored);
  for (const int folds : {3, 5}) {
    Options options{.grid = {.count = 5}, .validation = {.folds = folds}};
    const Comparison found = compare(data, options);
    options.grid.lambdas = {0};
    EXPECT_TRUE(close(as_vector(found.entries[0].fold_mse), as_vector(cross_validate(data, options).score().fold_mse)));
    EXPECT_TRUE(close(as_vector(found.entries[0].model.coefficients), book.beta.head(7), 1e-10));
  }
}

}  // namespace
}  // namespace riata::test
