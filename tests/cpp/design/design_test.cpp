// One suite for every storage and every instruction set of this machine, against plain loops.
#include "design/design.hpp"

#include <gmock/gmock.h>

#include "simd/targets.hpp"
// The choice of targets must come first.
#include <hwy/targets.h>

#include "design/missing.hpp"
#include "riata/error.hpp"
#include "simd/vectors.hpp"
#include "support.hpp"

namespace riata::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Data with a large offset, a constant column and a fold with weights, and its plain centred form.
struct Case {
  Matrix x;
  Matrix y;
  Sample sample;
  Vector mean;
  Matrix centred;  ///< √w·([X y] − mean) over the sample.

  Case(Index n, Index p, bool fold) : x(random_matrix(n, p, 1, 0.15)), y(random_matrix(n, 2, 2)) {
    x.col(0) = (1e6 + 8 * random_matrix(n, 1, 3).array()).round();
    if (p > 2) x.col(2).setConstant(0.375);
    Vector weights;
    if (fold) {
      weights = random_matrix(n, 1, 4, 0.8).cwiseAbs();
      weights[0] = 1;
    }
    sample = Sample::of(n, weights);
    Matrix joined(n, p + 2);
    joined << x, y;
    centred.resize(sample.size, p + 2);
    for (Index i = 0; i < sample.size; ++i) centred.row(i) = joined.row(sample.row(i)) - joined.row(0);
    const Vector step = plain_inner(centred, sample.roots().cwiseAbs2()) / sample.total_weight();
    mean = joined.row(0).transpose() + step;
    for (Index i = 0; i < sample.size; ++i) {
      centred.row(i) = (joined.row(sample.row(i)) - mean.transpose()) * std::sqrt(sample.weight(i));
    }
  }
};

void check_moments(const Design& design, const Case& data) {
  const Matrix scatter = plain_inner(data.centred, data.centred);
  const Index half = data.sample.size / 2;
  const std::vector<Sample> halves{data.sample.slice(0, half), data.sample.slice(half, data.sample.size)};
  std::vector<Moments> moments = design.moments(halves, data.y);
  moments[0] += moments[1];
  moments[1] = design.moments({&data.sample, 1}, data.y)[0];
  for (const Moments& found : moments) {
    EXPECT_EQ(found.rows, data.sample.size);
    EXPECT_TRUE(close(found.mean, data.mean, 1e-15));
    EXPECT_TRUE(close(found.scatter, scatter));
    EXPECT_TRUE(design.cols() <= 2 || found.scatter(2, 2) == 0);
  }
  const Marginals marginals = design.marginals(data.sample, data.y);
  EXPECT_TRUE(close(marginals.mean, data.mean, 1e-15));
  EXPECT_TRUE(close(marginals.squares, scatter.diagonal()));
  EXPECT_TRUE(close(marginals.products, scatter.topRightCorner(design.cols(), 2)));
  EXPECT_TRUE(design.cols() <= 2 || marginals.squares[2] == 0);
}

void check_products(const Design& design, const Case& data) {
  const Index p = design.cols();
  const Matrix x = data.centred.leftCols(p);
  const Indices some{p - 1, 0, p / 2};
  const Indices all = index_range(0, p);
  for (const Index m : {1, 19}) {
    const Matrix r = random_matrix(data.sample.size, m, 5);
    EXPECT_TRUE(close(design.correlate(data.sample, data.mean, r), plain_inner(x, r)));
    const Matrix b = random_matrix(3, m, 6);
    EXPECT_TRUE(
        close(design.multiply(data.sample, data.mean, some, b), plain_inner(x(Eigen::all, some).transpose(), b)));
  }
  EXPECT_TRUE(close(design.cross(data.sample, data.mean, all, some), plain_inner(x, x(Eigen::all, some))));
  EXPECT_TRUE(close(design.cross(data.sample, data.mean, all, all), plain_inner(x, x)));
  if (data.sample.size < 500) {
    const Vector scale = random_matrix(p, 1, 7);
    const Matrix scaled = (x * scale.asDiagonal()).transpose();
    EXPECT_TRUE(close(design.row_gram(data.sample, data.mean, scale), plain_inner(scaled, scaled)));
  }
  Matrix columns(data.sample.size, 3);
  design.read_columns(data.sample, data.mean, some, columns);
  EXPECT_TRUE(close(columns, x(Eigen::all, some)));
  const Indices rows{design.rows() - 1, 0};
  Matrix cells(p, 2);
  design.read_rows(rows, data.mean, cells);
  EXPECT_TRUE(close(cells, data.x(rows, Eigen::all).transpose().colwise() - data.mean.head(p)));
}

TEST(Design, EveryStorageAndInstructionSetAgreesWithPlainCode) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    ASSERT_STREQ(simd::target_name(), hwy::TargetName(target));
    for (const auto& [n, p] : {std::pair{5, 1}, {37, 13}, {14'000, 5}, {300, 61}, {45, 430}}) {
      for (const bool fold : {false, true}) {
        const Case data(n, p, fold);
        for (const Storage storage : every_storage) {
          SCOPED_TRACE(testing::Message() << simd::target_name() << ' ' << n << 'x' << p << " fold " << fold
                                          << " storage " << static_cast<int>(storage));
          const Stored stored(data.x, storage);
          const auto design = make_design(stored.view);
          check_moments(*design, data);
          check_products(*design, data);
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Design, RefilledMomentsEqualThoseOfFilledData) {
  Matrix x = random_matrix(40, 4, 1);
  const Matrix y = random_matrix(40, 1, 2);
  x.col(3).setZero();
  for (const Index row : {3, 4, 20}) {
    x(row, 1) = undefined;
    x(row, 3) = 1;
  }
  const Terms terms{.count = 3, .incomplete = {{1, 0.25}}};
  const Sample sample{.size = 40};
  for (const Storage storage : every_storage) {
    const Stored stored(x, storage);
    const auto design = make_design(stored.view);
    const Moments own = self_filled_moments(*design, terms, {&sample, 1}, y)[0];
    EXPECT_NEAR(own.mean[1], x.col(1).array().isNaN().select(0, x.col(1)).sum() / 37, 1e-15);
    const Vector fill = Vector::Constant(3, 7);
    EXPECT_TRUE(close(refill(own, fill).scatter, design->filled(fill)->moments({&sample, 1}, y)[0].scatter));
  }
}

TEST(Design, UnsortedAndRepeatedSparseIndicesAddUp) {
  const std::vector<std::int32_t> offsets{0, 3};
  const std::vector<std::int32_t> indices{2, 0, 2};
  const std::vector<double> values{1, 5, 2};
  Matrix column(3, 1);
  make_design(SparseMatrix{SparseMatrix::Order::csc, 3, 1, offsets, indices, values})
      ->read_columns({.size = 3}, Vector::Zero(1), Indices{0}, column);
  EXPECT_TRUE(close(column, Eigen::Vector3d(5, 0, 3)));
}

TEST(Design, MalformedSparseStructureIsNamed) {
  const auto make = [](const std::vector<std::int64_t>& offsets, const std::vector<std::int64_t>& indices) {
    const std::vector<double> values(indices.size(), 1);
    return [=] { make_design(SparseMatrix{SparseMatrix::Order::csr, 2, 3, offsets, indices, values}); };
  };
  EXPECT_THAT(make({0, 1, 2}, {0, 3}), ThrowsMessage<Error>(HasSubstr("row 1 has the column index 3")));
  EXPECT_THAT(make({0, 2, 2}, {1, -1}), ThrowsMessage<Error>(HasSubstr("column index -1")));
  EXPECT_THAT(make({0, 2, 1}, {0, 1}), ThrowsMessage<Error>(HasSubstr("never fall")));
  EXPECT_THAT(make({0, 1, 3}, {0, 1}), ThrowsMessage<Error>(HasSubstr("end at 3")));
  EXPECT_THAT(make({0, 2}, {0, 1}), ThrowsMessage<Error>(HasSubstr("2 rows but 2 offsets")));
}

}  // namespace
}  // namespace riata::test
