// The losses that are a sum over rows. Their formulas are the kernels of simd/losses.cpp.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "loss/cox.hpp"
#include "loss/loss.hpp"
#include "simd/losses.hpp"

namespace riata {
namespace {

class RowLoss : public Loss {
 public:
  using Loss::Loss;

  Sums differentiate(const Response& response, Index first, MatrixRef eta) const final {
    const simd::LossSums sums = kernel(rows_of(response, first, eta));
    Sums result{sums.value, sums.error_squares, sums.peak_curvature, sums.pearson};
    if (!is_canonical()) result.pearson = infinity;
    return result;
  }

  [[nodiscard]] std::unique_ptr<Curvature> curvature(const Response& response,
                                                     const ConstMatrixRef& eta) const override {
    auto result = std::make_unique<Curvature>();
    result->diagonal = response.weights.cwiseProduct(of_each_row(response, eta, &simd::LossRows::curvature));
    return result;
  }

  [[nodiscard]] Vector deviances(const Response& response, const ConstMatrixRef& eta) const final {
    return 2 * of_each_row(response, eta, &simd::LossRows::losses);
  }

 private:
  [[nodiscard]] virtual simd::LossSums kernel(const simd::LossRows& rows) const = 0;
  [[nodiscard]] virtual bool is_canonical() const { return true; }

  static simd::LossRows rows_of(const Response& response, Index first, MatrixRef& eta) {
    return {.count = eta.rows(),
            .eta = eta.data(),
            .eta_stride = eta.outerStride(),
            .y = response.y.data() + first,
            .weights = response.weights.data() + first,
            .constants = response.constants.size() > 0 ? response.constants.data() + first : nullptr,
            .constants_stride = response.constants.rows()};
  }

  [[nodiscard]] Vector of_each_row(const Response& response, Matrix eta, double* simd::LossRows::* wanted) const {
    Vector values(eta.rows());
    MatrixRef scratch = eta;
    simd::LossRows rows = rows_of(response, 0, scratch);
    rows.*wanted = values.data();
    std::ignore = kernel(rows);
    return values;
  }
};

/// Gaussian fits take the faster route by moments, and only their scores come here.
class Huber final : public RowLoss {
 public:
  using RowLoss::RowLoss;

  [[nodiscard]] bool can_separate() const override { return false; }
  [[nodiscard]] bool has_flats() const override { return std::isfinite(threshold()); }

  /// Where most rows are beyond the threshold, the true curvature says little of where the minimum is. They then get
  /// some of that of the parabola which touches the loss from above, as in iteratively reweighted least squares.
  [[nodiscard]] std::unique_ptr<Curvature> curvature(const Response& response,
                                                     const ConstMatrixRef& eta) const override {
    std::unique_ptr<Curvature> result = RowLoss::curvature(response, eta);
    const double lack = 1 - 2 * result->diagonal.sum() / response.weights.sum();
    for (Index i = 0; lack > 0 && i < eta.rows(); ++i) {
      const double distance = std::abs(eta(i, 0) - response.y(i, 0));
      if (distance > threshold()) result->diagonal(i, 0) = response.weights[i] * lack * lack * threshold() / distance;
    }
    return result;
  }

  [[nodiscard]] Vector link(const Vector& means) const override { return means; }
  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override { return eta; }

 private:
  [[nodiscard]] double threshold() const {
    return family() == Family::huber ? options().threshold.value_or(infinity) : infinity;
  }
  [[nodiscard]] simd::LossSums kernel(const simd::LossRows& rows) const override {
    simd::LossSums sums = simd::huber_loss(rows, threshold());
    sums.peak_curvature = 1;
    return sums;
  }
  [[nodiscard]] bool is_canonical() const override { return std::isinf(threshold()); }
};

class Binomial final : public RowLoss {
 public:
  using RowLoss::RowLoss;

  [[nodiscard]] Response prepared(Response response) const override {
    response.constants =
        response.y.unaryExpr([](double y) { return y > 0 && y < 1 ? -y * std::log(y) - (1 - y) * std::log1p(-y) : 0; });
    return response;
  }

  [[nodiscard]] Vector link(const Vector& means) const override {
    const double share = std::clamp(means[0], epsilon, 1 - epsilon);
    return Vector::Constant(1, std::log(share / (1 - share)));
  }

  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override {
    return eta.unaryExpr([](double value) { return 1 / (1 + std::exp(-value)); });
  }

  [[nodiscard]] std::string_view broken_rule(double y) const override {
    return y >= 0 && y <= 1 ? "" : "one of two labels, or a number from 0 to 1";
  }

 private:
  [[nodiscard]] simd::LossSums kernel(const simd::LossRows& rows) const override {
    simd::LossSums sums = simd::logistic_loss(rows);
    sums.peak_curvature = 0.25;
    return sums;
  }
};

/// A mean of 0 has no logarithm. This one is as good as 0, and its square is still a normal number.
constexpr double least_mean = 1e-100;

class Multinomial final : public RowLoss {
 public:
  using RowLoss::RowLoss;

  [[nodiscard]] Index outputs() const override { return options().classes; }

  [[nodiscard]] std::unique_ptr<Curvature> curvature(const Response& response,
                                                     const ConstMatrixRef& eta) const override {
    const Matrix shares = inverse_link(eta);
    auto result = std::make_unique<Curvature>();
    result->diagonal = response.weights.asDiagonal() * shares;
    result->coupling = response.weights.cwiseSqrt().asDiagonal() * shares;
    return result;
  }

  [[nodiscard]] Vector link(const Vector& means) const override { return means.cwiseMax(least_mean).array().log(); }

  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override {
    const Vector largest = eta.rowwise().maxCoeff();
    const Matrix powers = (eta.colwise() - largest).array().exp();
    const Vector totals = powers.rowwise().sum();
    return powers.array().colwise() / totals.array();
  }

  [[nodiscard]] std::string_view broken_rule(double y) const override {
    return y >= 0 && y < static_cast<double>(outputs()) && y == std::floor(y) ? "" : "one of the classes";
  }

 private:
  [[nodiscard]] simd::LossSums kernel(const simd::LossRows& rows) const override {
    return simd::softmax_loss(rows, outputs());
  }
};

/// Poisson's loss is that of power 1, and Gamma's that of power 2.
class Tweedie final : public RowLoss {
 public:
  Tweedie(Family family, const LossOptions& options, double power) : RowLoss(family, options), power_(power) {}

  [[nodiscard]] bool can_separate() const override { return power_ < 2; }

  [[nodiscard]] Response prepared(Response response) const override {
    response.constants.resize(response.y.rows(), 2);
    for (Index i = 0; i < response.y.rows(); ++i) {
      const double y = response.y(i, 0);
      response.constants(i, 0) = y > 0 ? std::log(y) : 0;
      response.constants(i, 1) = y > 0 ? std::pow(y, 2 - power_) : 1;
    }
    return response;
  }

  [[nodiscard]] Vector link(const Vector& means) const override { return means.cwiseMax(least_mean).array().log(); }
  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override {
    return eta.unaryExpr([](double value) { return std::exp(value); });
  }

  [[nodiscard]] std::string_view broken_rule(double y) const override {
    if (power_ == 2) return y > 0 ? "" : "above 0";
    return y >= 0 ? "" : "0 or more";
  }

 private:
  [[nodiscard]] simd::LossSums kernel(const simd::LossRows& rows) const override {
    return simd::log_link_loss(rows, power_);
  }
  [[nodiscard]] bool is_canonical() const override { return power_ == 1; }

  double power_;
};

}  // namespace

std::unique_ptr<const Loss> make_loss(Family family, const LossOptions& options) {
  switch (family) {
    case Family::gaussian:
    case Family::huber:
      return std::make_unique<Huber>(family, options);
    case Family::binomial:
      return std::make_unique<Binomial>(family, options);
    case Family::multinomial:
      return std::make_unique<Multinomial>(family, options);
    case Family::poisson:
      return std::make_unique<Tweedie>(family, options, 1);
    case Family::gamma:
      return std::make_unique<Tweedie>(family, options, 2);
    case Family::tweedie:
      return std::make_unique<Tweedie>(family, options, options.power);
    case Family::cox:
      return make_cox_loss(options);
    case Family::automatic:
      break;
  }
  fail("a loss needs its family, which is still left to the data");
}

}  // namespace riata
