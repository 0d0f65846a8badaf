#include <algorithm>
#include <cmath>
#include <utility>

#include "loss/loss.hpp"

namespace riata {
namespace {

/// (y − η)²/2. Its fits take the faster route by moments, and only their certificates and scores come here.
class Gaussian final : public Loss {
 public:
  [[nodiscard]] Evaluation evaluate(const Response& response, const ConstMatrixRef& eta) const override {
    const Vector error = eta.col(0) - response.y.col(0);
    const Vector gradient = response.weights.cwiseProduct(error);
    return {gradient.dot(error) / 2, gradient, 1};
  }

  [[nodiscard]] Vector curvature(const Response& response, const ConstMatrixRef& /*eta*/, Index /*k*/,
                                 Index /*l*/) const override {
    return response.weights;
  }

  [[nodiscard]] double dual_term(double value, double scale) const override {
    return (1 - scale) * (1 - scale) * value;
  }

  [[nodiscard]] Vector link(const Vector& means) const override { return means; }
  [[nodiscard]] Matrix inverse_link(const ConstMatrixRef& eta) const override { return eta; }
};

/// log(1 + e^η) − yη, less its least value. All is written in e^−|η|, which neither overflows nor cancels.
class Binomial final : public Loss {
 public:
  [[nodiscard]] Evaluation evaluate(const Response& response, const ConstMatrixRef& eta) const override {
    Evaluation result{.gradient = Matrix(eta.rows(), 1), .peak_curvature = 0.25};
    Vector losses(eta.rows());
    for (Index i = 0; i < eta.rows(); ++i) {
      const double y = response.y(i, 0);
      const double odds = std::exp(-std::abs(eta(i, 0)));  // Of the class that η speaks against,
      const double share = eta(i, 0) >= 0 ? 1 - y : y;     // which has this share of the row.
      const double entropy = y > 0 && y < 1 ? -y * std::log(y) - (1 - y) * std::log1p(-y) : 0;
      losses[i] = std::max(std::log1p(odds) + share * std::abs(eta(i, 0)) - entropy, 0.0);
      result.gradient(i, 0) = response.weights[i] * (eta(i, 0) >= 0 ? 1 : -1) * (share - odds / (1 + odds));
    }
    result.value = response.weights.dot(losses);
    return result;
  }

  [[nodiscard]] Vector curvature(const Response& response, const ConstMatrixRef& eta, Index /*k*/,
                                 Index /*l*/) const override {
    const Eigen::ArrayXd odds = (-eta.col(0).array().abs()).exp();
    return response.weights.array() * odds / (1 + odds).square();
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
};

}  // namespace

const Loss& loss_of(Family family) {
  static const Gaussian gaussian;
  static const Binomial binomial;
  switch (family) {
    case Family::gaussian:
      return gaussian;
    case Family::binomial:
      return binomial;
  }
  std::unreachable();
}

}  // namespace riata
