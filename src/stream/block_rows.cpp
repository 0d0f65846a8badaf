#include "stream/block_rows.hpp"

#include <cmath>
#include <utility>

#include "linalg/lapack.hpp"
#include "linalg/product.hpp"
#include "rows/moment_rows.hpp"
#include "stream/factors.hpp"

namespace riata {
namespace {

using Kind = Request::Kind;

Rows::Shape shape_of(const Digest::Contents& digest, const Parts& parts) {
  Index rows = 0;
  for (const int part : parts) rows += digest.part_rows[part];
  return {.rows = rows, .stored = digest.stored * static_cast<double>(rows) / static_cast<double>(digest.rows)};
}

/// Rows in a file or on a cluster. Each operation is one request to all blocks.
class BlockRows : public Rows {
 public:
  BlockRows(const Digest::Contents& digest, Parts parts, bool intercept)
      : Rows(digest.terms, shape_of(digest, parts), intercept), digest_(digest), parts_(std::move(parts)) {}

  Matrix cross(IndexSpan left, IndexSpan right) override {
    if (left.empty() || right.empty()) return Matrix(left.size(), right.size());
    const Request request{
        .kind = Kind::cross, .left = {left.begin(), left.end()}, .right = {right.begin(), right.end()}};
    return ask_centred(request).total / statistics().weight;
  }

  Matrix gradients(Index /*target*/, IndexSpan columns, const Matrix& b) override {
    count_pass();
    return -ask_centred({.kind = Kind::correlations, .left = {columns.begin(), columns.end()}, .b = b}).total /
           statistics().weight;
  }

  Errors errors(const Path& path, Index /*target*/) override {
    const Answer found = digest_.ask({.kind = Kind::errors, .parts = parts_, .path = path});
    const double weight = found.marginals.weight;
    const Vector mse = found.total / weight;
    return {mse, found.marginals.squares[0] / weight, found.marginals.mean[0], weight, mse};
  }

  std::optional<Matrix> triangular_factor() override {
    count_pass();
    return ask_centred({.kind = Kind::factor}).factors.front() / std::sqrt(statistics().weight);
  }

  std::optional<Residual> precise_residual(Index /*target*/, double intercept, const Vector& beta) override {
    count_pass();
    const Vector means =
        ask_centred({.kind = Kind::residual, .b = beta, .intercept = intercept}).total / statistics().weight;
    const Index count = terms().count;
    return Residual{.correlations = means.head(count), .mean = means[count], .mean_square = means[count + 1]};
  }

 protected:
  Marginals read_marginals() override {
    Vector fill;
    if (digest_.has_missing_numbers) {
      count_pass();
      fill = digest_.ask({.kind = Kind::fills, .parts = parts_}).observed_mean;
    }
    count_pass();
    return digest_.ask({.kind = Kind::marginals, .parts = parts_, .fill = fill}).marginals;
  }

  Moments read_moments() override {
    count_pass();
    const Sums sums = digest_.ask({.kind = Kind::sums, .parts = parts_}).sums;
    return without_indicators(sums.total({0}));
  }

  /// Of the terms, then of the target.
  Vector centre() {
    Vector both(terms().count + 1);
    both << statistics().centre, statistics().y_centre;
    return both;
  }

  Answer ask_centred(Request request) {
    request.parts = parts_;
    request.centre = centre();
    if (digest_.has_missing_numbers) request.fill = statistics().mean;
    return digest_.ask(std::move(request));
  }

  const Digest::Contents& digest_;
  Parts parts_;
};

/// Summed rows, where their moments lack the digits. All folds share one further pass.
class FactoredRows final : public BlockRows {
 public:
  using BlockRows::BlockRows;

  Errors errors(const Path& path, Index /*target*/) override {
    const PathCoefficients beta(path.solutions, path.terms);
    const Marginals own = read_marginals();
    const Matrix root = digest_.factors().root(parts_, as_vector(path.means), own.mean);
    // The residual is the centred target, less the centred terms times β, plus a constant.
    Matrix v = Matrix::Zero(root.cols(), beta.values.cols());
    v(IndexSpan(beta.terms), Eigen::all) = -beta.values;
    v.row(path.terms).setOnes();
    v.row(path.terms + 1) = own.mean.transpose() * v.topRows(own.mean.size()) - beta.intercepts.transpose();
    const Vector mse = product(root, v).colwise().squaredNorm().transpose() / own.weight;
    return {mse, own.squares[path.terms] / own.weight, own.mean[path.terms], own.weight, mse};
  }

  std::optional<Matrix> triangular_factor() override {
    count_pass();
    const Statistics& known = statistics();
    Matrix r;
    stack_triangular(r, digest_.factors().root(parts_, known.mean, centre()).leftCols(terms().count + 1));
    return r / std::sqrt(known.weight);
  }

  /// Refinement moves coefficients along directions that predictions hardly see, so a fold does without its passes.
  std::optional<Residual> precise_residual(Index target, double intercept, const Vector& beta) override {
    return shape().rows == digest_.rows ? BlockRows::precise_residual(target, intercept, beta) : std::nullopt;
  }

 private:
  Marginals read_marginals() override { return without_indicators(digest_.sums->total(parts_)).marginals(1); }
};

}  // namespace

std::unique_ptr<Rows> make_source(const Digest::Contents& digest, const Parts& parts, bool intercept) {
  if (!digest.sums) return std::make_unique<BlockRows>(digest, parts, intercept);
  const auto read_blocks = [&digest, parts, intercept] {
    return std::make_unique<FactoredRows>(digest, parts, intercept);
  };
  return std::make_unique<MomentRows>(digest.sums->total(parts), digest.sums->terms, intercept,
                                      digest.blocks ? MomentRows::Reopen(read_blocks) : nullptr);
}

}  // namespace riata
