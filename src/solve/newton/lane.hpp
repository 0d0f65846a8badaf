#pragma once

#include <optional>

#include "solve/newton/anderson.hpp"
#include "solve/newton/verdict.hpp"

namespace riata {

/// One λ to solve at.
struct Goal {
  double lambda = 0;
  double tolerance = 0;
  /// Whether there is an optimum is not yet known. It does not depend on λ, so one goal of a path is enough to tell.
  bool may_separate = false;
  bool separated = false;      ///< It is known that there is none.
  std::optional<Point> start;  ///< A point that is nearly the answer.
};

struct Reached {
  Point point;
  CertifiedPoint verdict;
  Index steps = 0;
  Indices growing;  ///< Where separation was found: the coefficients that grow.
};

class Lane;

/// Where a lane gets its models.
class ModelSource {
 public:
  enum class Need : std::uint8_t {
    any,    ///< Other than the one that it has. One that was made for another lane will do.
    own,    ///< Made at its own point.
    exact,  ///< And from all the rows.
  };

  struct Supplied {
    std::unique_ptr<LocalModel> model;
    Need meets = Need::any;
    Index serial = 0;  ///< Models with the same one have the same Hessian.
  };

  virtual ~ModelSource() = default;
  virtual Supplied supply(const Lane& lane, Need need) = 0;
  /// What a new model of this size costs, in steps of one lane.
  [[nodiscard]] virtual double price(Index coefficients) const = 0;
};

/// Proximal Newton steps at one λ (Lee, Sun and Saunders, 2014). Each minimises a quadratic model of the loss plus the
/// penalty. Others evaluate its candidates, so that many lanes share a pass: it goes round `review`, `propose`, `take`.
class Lane {
 public:
  Lane(const Objective& objective, const Goal& goal, const SolverOptions& options, Point start);

  [[nodiscard]] double lambda() const { return goal_.lambda; }
  [[nodiscard]] const Point& point() const { return now_; }
  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] bool finished() const { return reached_.has_value(); }
  [[nodiscard]] Reached& reached() { return *reached_; }
  [[nodiscard]] const ModelSource::Supplied& supplied() const { return supplied_; }
  /// Levenberg and Marquardt's, for a loss with flat stretches. It fades with the gradient.
  [[nodiscard]] double damping() const { return violation_ / reach_; }
  /// The model has every block that is in use here, and those that clearly should be.
  [[nodiscard]] bool is_covered_by(const LocalModel& model) const;

  /// Finishes if it can, and else sees that its model is good enough for the next step.
  void review(ModelSource& source);
  /// A guess at the answer and its gradient, from which a kept model takes its first step.
  void foresee(Point guess) { guess_ = std::move(guess); }
  /// It reads no rows, so lanes can do it in parallel.
  const Vector& propose();
  /// Accepts the candidate if the objective has fallen as it should (Armijo).
  void take(Point trial);

 private:
  using Need = ModelSource::Need;

  void renew(ModelSource& source, Need need);
  [[nodiscard]] bool is_promising() const;
  [[nodiscard]] bool is_slow(const ModelSource& source) const;
  void judge(ModelSource& source, bool at_any_rate);
  [[nodiscard]] double penalty_value(const Vector& at) const;
  [[nodiscard]] double forcing() const;
  void backtrack(double excess);

  const Objective& objective_;
  const Goal& goal_;
  Index most_steps_;
  Point now_;
  double violation_;
  double last_violation_ = infinity;  ///< Before the last step by this model.
  double best_violation_ = infinity;
  double shortfall_ = 1;  ///< With a model that is not kept: the larger of the relative gap and violation.
  Index steps_ = 0;
  Index idle_steps_ = 0;  ///< In a row that gained nothing beyond rounding.

  ModelSource::Supplied supplied_;
  std::optional<Need> wanted_ = Need::any;
  double reach_;  ///< How far a coefficient may go where there is no curvature, per unit of deviation.
  Anderson anderson_;
  std::optional<Point> guess_;
  SeparationWatch watch_;

  Vector target_;        ///< Of the plain step. Empty until it is found.
  Vector candidate_;     ///< Either a guess or Anderson's, or
  double length_ = 0;    ///< this share of the way to the target.
  double promised_ = 0;  ///< The objective's change at the target, by its linear model.
  bool stuck_ = false;
  std::optional<Reached> reached_;
};

}  // namespace riata
