#include "solve/newton/local_model.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "linalg/product.hpp"
#include "solve/quadratic/minimiser.hpp"

namespace riata {
namespace {

/// The model is a squared loss whose Gram matrix is the Hessian. Its last minimum and factor start the next solve.
class GramModel final : public LocalModel {
 public:
  GramModel(const Objective& objective, const Vector& at, Indices blocks, const SolverOptions& options, double share,
            double damping)
      : LocalModel(objective, std::move(blocks), options),
        hessian_(std::make_shared<const Hessian>(objective, at, coefficients(), share, damping)),
        minimiser_(this->options()),
        last_(at(coefficients())) {}

  [[nodiscard]] bool is_kept() const override { return true; }
  [[nodiscard]] std::unique_ptr<LocalModel> clone() const override { return std::make_unique<GramModel>(*this); }

  Proposal minimise(const Vector& from, const Vector& gradient, double loss, double lambda,
                    double /*forcing*/) override {
    const Vector start = from(coefficients());
    const Vector slope = hessian_->reduced(gradient);
    GramQuadratic curved(hessian_->matrix, slope, 0);
    curved.assign(start);
    const Vector& xy = curved.gradient();
    GramQuadratic quadratic(hessian_->matrix, xy, std::max(start.dot(xy - slope), 0.0) + 2 * loss);
    quadratic.assign(last_);
    if (const ElasticNet* net = penalty().piecewise_quadratic()) {
      minimiser_.minimise(quadratic, *net, lambda, false);
    } else {
      descend_by_blocks(quadratic, lambda);
    }
    last_ = quadratic.beta();

    const Index outputs = objective().outputs();
    Proposal result{Vector::Zero(from.size()), Vector::Zero(from.size())};
    result.target(coefficients()) = last_;
    result.target.tail(outputs) = from.tail(outputs) + hessian_->change_of_levels(gradient, last_ - start);
    result.image(coefficients()) = quadratic.gradient() - gradient(coefficients());
    result.image.tail(outputs) = -gradient.tail(outputs);
    return result;
  }

  NewtonStep newton_step(const Vector& gradient, const Indices& some) override {
    return hessian_->newton_step(gradient, some);
  }

 private:
  std::shared_ptr<const Hessian> hessian_;
  Minimiser minimiser_;
  Vector last_;
};

}  // namespace

LocalModel::LocalModel(const Objective& objective, Indices blocks, const SolverOptions& options)
    : objective_(objective) {
  Indices coefficients = objective.coefficients(blocks);
  std::unique_ptr<Penalty> penalty = objective.penalty().restricted(coefficients);
  scope_ = std::make_shared<const Scope>(std::move(blocks), std::move(coefficients), std::move(penalty),
                                         SolverOptions{options.method, options.tolerance * nearly_exact});
}

/// Proximal gradient steps on one block after another, each as long as Gershgorin's bound on its curvature allows.
void LocalModel::descend_by_blocks(Quadratic& quadratic, double lambda) const {
  constexpr double enough = 1e-4;  // Of the first sweep's largest change. The next Newton step does the rest.
  Vector beta = quadratic.beta();
  Vector steps(penalty().blocks());
  for (Index block = 0; block < steps.size(); ++block) {
    const Indices slots = penalty().coefficients(block);
    steps[block] = 1 / quadratic.block(slots, slots).cwiseAbs().colwise().sum().maxCoeff();
  }
  double goal = 0;
  for (Index sweep = 0; sweep < options().max_iterations; ++sweep) {
    checkpoint();
    double largest = 0;
    for (Index block = 0; block < steps.size(); ++block) {
      const Indices slots = penalty().coefficients(block);
      for (const Index slot : slots) beta[slot] -= steps[block] * quadratic.derivative(slot);
      penalty().proximal_step(block, lambda, steps[block], beta);
      for (const Index slot : slots) {
        largest = std::max(largest, std::abs(beta[slot] - quadratic.beta()[slot]) * quadratic.deviations()[slot]);
        if (beta[slot] != quadratic.beta()[slot]) quadratic.set(slot, beta[slot]);
      }
    }
    if (sweep == 0) goal = std::max(enough * largest, epsilon * quadratic.y_deviation());
    if (largest <= goal) return;
  }
}

std::unique_ptr<LocalModel> make_gram_model(const Objective& objective, const Vector& at, Indices blocks,
                                            const SolverOptions& options, double share, double damping) {
  return std::make_unique<GramModel>(objective, at, std::move(blocks), options, share, damping);
}

}  // namespace riata
