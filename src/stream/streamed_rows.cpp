#include "stream/streamed_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/product.hpp"
#include "rows/moment_rows.hpp"
#include "stream/factors.hpp"

namespace riata {
namespace {

using Kind = Request::Kind;

Rows::Shape shape_of(const Digest::Contents& digest, const Parts& parts) {
  Index rows = 0;
  for (const int part : parts) rows += digest.part_rows[part];
  return {.rows = rows,
          .stored = digest.stored * static_cast<double>(rows) / static_cast<double>(digest.rows),
          .streamed = true};
}

/// Rows in a file or on a cluster. Each operation is one request to all batches.
class StreamedRows : public Rows {
 public:
  StreamedRows(SharedPasses& passes, Parts parts, bool intercept)
      : Rows(passes.digest().terms, shape_of(passes.digest(), parts), intercept),
        passes_(passes),
        digest_(passes.digest()),
        parts_(std::move(parts)) {}

  Matrix cross(IndexSpan left, IndexSpan right) override {
    if (has_gram()) return gram()(left, right);
    if (left.empty() || right.empty()) return Matrix(left.size(), right.size());
    return mean_of({.kind = Kind::cross, .left = {left.begin(), left.end()}, .right = {right.begin(), right.end()}});
  }

  Matrix gradients(Index target, IndexSpan columns, const Matrix& b) override {
    if (has_gram()) return gradients_from_gram(target, columns, b);
    return mean_of({.kind = Kind::gradients, .left = {columns.begin(), columns.end()}, .b = b});
  }

  std::vector<Evaluation> evaluate(const Loss& loss, Index /*target*/, const Predictors& at) override {
    std::vector<Evaluation> means;
    add_scaled(means, ask_centred(about_loss(Kind::evaluation, loss, at)).evaluations, 1 / statistics().weight);
    return means;
  }

  Matrix hessian(const Loss& loss, Index /*target*/, const Predictors& at, IndexSpan coefficients,
                 double share) override {
    Request request = about_loss(Kind::hessian, loss, at);
    request.right.assign_range(coefficients);
    request.share = share;
    return mean_of(std::move(request));
  }

  Errors errors(const Path& path, Index /*target*/, Metric metric) override {
    Errors found =
        ask({.kind = Kind::errors, .path = path, .metric = metric}).errors.errors(std::ssize(path.solutions), metric);
    if (path.family != Family::multinomial) describe_target(read_marginals(), found);
    return found;
  }

  std::optional<Matrix> triangular_factor() override {
    return ask_centred({.kind = Kind::factor}).factors.front() / std::sqrt(statistics().weight);
  }

  std::optional<Residual> precise_residual(Index /*target*/, double intercept, const Vector& beta) override {
    const Vector means = mean_of({.kind = Kind::residual, .b = beta, .intercept = intercept});
    const Index count = terms().count;
    return Residual{.correlations = means.head(count), .mean = means[count], .mean_square = means[count + 1]};
  }

  std::optional<DoubledMatrix> precise_products(Index /*target*/, IndexSpan terms) override {
    const Answer sums = ask_centred({.kind = Kind::products, .left = {terms.begin(), terms.end()}});
    return DoubledMatrix(
        sums.total.binaryExpr(sums.rounding, [](double high, double low) { return Doubled(high, low); }));
  }

 protected:
  Marginals read_marginals() override {
    TermMoments total;
    for (const int part : parts_) total += digest_.term_moments[part];
    return std::move(total).marginals();
  }

  Moments read_moments() override { return without_indicators(ask({.kind = Kind::sums}).sums.total({0})); }

  void describe_target(const Marginals& own, Errors& errors) const {
    errors.variance = own.squares[terms().count] / own.weight;
    errors.mean = own.mean[terms().count];
  }

  /// Of the terms, then of the target.
  Vector centre() {
    Vector both(terms().count + 1);
    both << statistics().centre, statistics().y_centre;
    return both;
  }

  SharedPasses& passes_;
  const Digest::Contents& digest_;
  Parts parts_;

 private:
  Request about_loss(Kind kind, const Loss& loss, const Predictors& at) {
    return {.kind = kind,
            .left = at.terms,
            .b = at.slopes,
            .path = {.family = loss.family(), .loss = loss.options()},
            .levels = at.levels,
            .curvature = statistics().curvature};
  }

  Answer ask(Request request) {
    count_pass();
    request.parts = parts_;
    return passes_.ask(std::move(request));
  }

  Answer ask_centred(Request request) {
    request.centre = centre();
    if (digest_.has_missing_numbers) request.fill = statistics().mean;
    return ask(std::move(request));
  }

  Matrix mean_of(Request request) {
    Matrix total = ask_centred(std::move(request)).total;
    total /= statistics().weight;
    return total;
  }
};

/// Summed rows, where their moments lack the digits. One further pass gives the factors of all folds.
class FactoredRows final : public StreamedRows {
 public:
  using StreamedRows::StreamedRows;

  Errors errors(const Path& path, Index target, Metric metric) override {
    if (metric == Metric::mae) return StreamedRows::errors(path, target, metric);
    const PathCoefficients beta(path.solutions, path.terms);
    const Marginals own = read_marginals();
    // About the path's own means, as in memory: the residual is the centred target, less the centred terms times β,
    // plus a constant.
    Vector about(path.terms + 1);
    about << as_vector(path.means), own.mean[path.terms];
    const Matrix root = passes_.factors().root(parts_, as_vector(path.means), about);
    Matrix v = Matrix::Zero(root.cols(), beta.values.cols());
    v(IndexSpan(beta.terms), Eigen::all) = -beta.values;
    v.row(path.terms).setOnes();
    v.row(path.terms + 1) = about.transpose() * v.topRows(about.size()) - beta.intercepts.transpose();
    const Vector mse = product(root, v).colwise().squaredNorm() / own.weight;
    Errors found{.mse = mse, .weight = own.weight, .deviance = mse, .metric = metric == Metric::mse ? mse : Vector()};
    describe_target(own, found);
    return found;
  }

  std::optional<Matrix> triangular_factor() override {
    const Statistics& known = statistics();
    const Matrix root = passes_.factors().root(parts_, known.mean, centre());
    const Index columns = terms().count + 1;
    return Matrix(root.topLeftCorner(std::min(root.rows(), columns), columns) / std::sqrt(known.weight));
  }

 private:
  Marginals read_marginals() override { return without_indicators(digest_.sums->total(parts_)).marginals(1); }
};

}  // namespace

std::unique_ptr<Rows> rows_of(SharedPasses& passes, const Parts& parts, bool intercept) {
  const Digest::Contents& digest = passes.digest();
  if (!digest.sums) return std::make_unique<StreamedRows>(passes, parts, intercept);
  const auto read_again = [&passes, parts, intercept] {
    return std::make_unique<FactoredRows>(passes, parts, intercept);
  };
  return std::make_unique<MomentRows>(digest.sums->total(parts), digest.sums->terms, intercept,
                                      digest.read ? MomentRows::Reopen(read_again) : nullptr);
}

}  // namespace riata
