#pragma once

#include "base/random.hpp"
#include "solve/stochastic/stepper.hpp"

namespace riata::descent {

/// The rate at each step, and what goes into the mean of the steps.
struct Pace {
  enum class Mean : std::uint8_t {
    none,
    even,  ///< Of every step after `mean_after` rows.
    late,  ///< Weighted by the square of the time elapsed, which forgets the start (Shamir and Zhang, 2013).
  };

  double rate = 0;
  double decay = 0;
  double power = 1;
  Mean mean = Mean::none;
  double mean_after = 0;
  double batches = 0;  ///< So far.
  double rows = 0;

  /// Follows the options' schedule from this rate.
  void set(const DescentOptions& options, double first_rate, double curvature);
  [[nodiscard]] double current() const { return decay == 0 ? rate : rate / std::pow(1 + decay * batches, power); }
};

/// Cuts the rows into steps, and knows what rate those can bear.
///
/// Some work of a step grows with the number of terms. Where that would outweigh a batch's non-zeros, several batches
/// take their gradients at the same coefficients and share it. They have few terms in common, so little is lost.
class Batcher {
 public:
  Batcher(Risk& risk, const Options& options);

  /// Every step sees all the rows.
  [[nodiscard]] bool whole() const { return batch_ * group_ >= rows_.size(); }
  [[nodiscard]] Index steps() const { return (std::ssize(visits_) - 1) / visits_per_step() + 1; }

  /// Estimates L, the largest eigenvalue of the scaled problem, by power iteration on a sample of the rows.
  void tune(const Stepper& stepper);
  [[nodiscard]] double eigenvalue() const { return eigenvalue_; }

  /// 1/(L + 2R²/b) for batches of b rows of mean squared norm R² (after Gower and others, 2019).
  [[nodiscard]] double noisy_rate(const Stepper& stepper, double eigenvalue) const;
  /// That, or 1/L where the gradient is exact.
  [[nodiscard]] double automatic_rate(const Stepper& stepper) const;
  /// A rate that even the longest row can bear. It takes a pass.
  [[nodiscard]] double safe_rate(const Stepper& stepper);

  /// Has each row that is too long for the automatic rate visited several times, with its weight divided among them.
  /// It takes a pass, once after each `tune`.
  void spread_long_rows(const Stepper& stepper);
  /// Lets no more batches share a step than this rate can bear.
  void limit_sharing(double rate);

  /// One epoch. With an anchor, a batch gives only the change in the gradient from there, whose noise vanishes near
  /// the optimum (Johnson and Zhang, 2013).
  void run(Stepper& stepper, Motion& motion, Pace& pace, const EvaluatedPoint* anchor, Random& random);
  /// One epoch of a whole batch whose gradient is known.
  void run(Stepper& stepper, Motion& motion, Pace& pace, const Vector& gradient) const;

 private:
  /// A step on this share of the rows.
  void step(Stepper& stepper, Motion& motion, Pace& pace, const Stepper::Gradient& gradient, double share) const;
  [[nodiscard]] Index visits_per_step() const { return std::max<Index>(batch_ * group_ / visit_length_, 1); }
  void cut();
  /// Evenly spaced rows, which stand for sorted data too. Each is as likely to be among them as it has curvature.
  [[nodiscard]] std::vector<Visit> probe(Index count) const;
  [[nodiscard]] Vector term_scales(const Stepper& stepper) const;
  /// Of each scaled row: its squared norm, times its curvature and its relative weight.
  Vector norms(const Stepper& stepper);

  Risk& risk_;
  RowSums& rows_;
  bool shuffle_;
  Index batch_;
  Index group_ = 1;  ///< Batches in a step.
  Index visit_length_ = 1;
  std::vector<Visit> visits_;
  Index visited_ = 0;  ///< Rows in an epoch, repeats included.
  bool spread_ = false;
  double eigenvalue_ = 1;
  double mean_norm_ = 0;
};

}  // namespace riata::descent
