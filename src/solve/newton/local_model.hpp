#pragma once

#include "solve/newton/hessian.hpp"
#include "solve/quadratic/quadratic.hpp"

namespace riata {

/// A quadratic model of a loss over some blocks of a penalty and the levels. Other coefficients are 0.
class LocalModel {
 public:
  /// The minimum of the penalty plus the model.
  struct Proposal {
    Vector target;
    Vector image;  ///< The Hessian times the way there. Empty unless the model `is_kept`.
  };

  LocalModel(const Objective& objective, Indices blocks, const SolverOptions& options);
  virtual ~LocalModel() = default;

  /// Ascending.
  [[nodiscard]] const Indices& blocks() const { return scope_->blocks; }
  [[nodiscard]] const Indices& coefficients() const { return scope_->coefficients; }

  /// It is dear to make, and minimised exactly, so it serves many steps. Else it is made anew for each.
  [[nodiscard]] virtual bool is_kept() const = 0;
  /// Another of a model that is kept, for a λ nearby.
  [[nodiscard]] virtual std::unique_ptr<LocalModel> clone() const = 0;

  /// For the model that has this gradient at `from`. Iteration may stop at `forcing` times the first KKT violation.
  virtual Proposal minimise(const Vector& from, const Vector& gradient, double loss, double lambda, double forcing) = 0;
  /// On some of the model's coefficients. It may read the rows.
  virtual NewtonStep newton_step(const Vector& gradient, const Indices& some) = 0;

 protected:
  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] const SolverOptions& options() const { return scope_->options; }
  /// On the model's coefficients.
  [[nodiscard]] const Penalty& penalty() const { return *scope_->penalty; }
  /// For a penalty that is not piecewise quadratic.
  void descend_by_blocks(Quadratic& quadratic, double lambda) const;

 private:
  struct Scope {
    Indices blocks;
    Indices coefficients;
    std::unique_ptr<Penalty> penalty;
    SolverOptions options;
  };

  const Objective& objective_;
  std::shared_ptr<const Scope> scope_;
};

/// Holds the Hessian as a matrix, from about `share` of the rows.
std::unique_ptr<LocalModel> make_gram_model(const Objective& objective, const Vector& at, Indices blocks,
                                            const SolverOptions& options, double share, double damping);

/// Holds columns of X and the curvature along η, so the rows are in memory.
std::unique_ptr<LocalModel> make_row_model(const Objective& objective, const Vector& at, Indices blocks,
                                           const SolverOptions& options, double damping);

}  // namespace riata
