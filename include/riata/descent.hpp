#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "riata/matrix.hpp"

namespace riata {

enum class Optimizer : std::uint8_t {
  automatic,  ///< FISTA with restarts for a full batch on the automatic schedule, else plain.
  plain,
  momentum,
  nesterov,
  adam,
};

enum class Schedule : std::uint8_t {
  automatic,  ///< A steady rate, with each epoch's noise cancelled against the last. Constant if a rate is given.
  constant,
  decay,     ///< η₀/(1 + γt)^power at step t.
  adaptive,  ///< Constant, but cut fivefold whenever the loss stalls.
  search,    ///< Adaptive, from the best rate of a logarithmic grid on held-out rows.
};

enum class Start : std::uint8_t {
  zeros,
  random,
  ridge,
  ols,
  automatic,  ///< Zeros, ridge or OLS, by the size of λ, the cost of a direct solve and the columns' correlation.
};

/// Why a descent ended. Whether it converged is for its certificate to say.
enum class StopReason : std::uint8_t {
  none,             ///< It was no descent.
  tolerance,        ///< The certificate met the tolerance.
  no_progress,      ///< The objective, and where it counts the gap, stopped falling.
  early_stopping,   ///< The held-out loss stopped falling.
  epochs,           ///< It ran as many as were asked for.
  iteration_limit,  ///< It ran `SolverOptions::max_iterations` epochs.
  end_of_batch,     ///< An online descent has learnt from its rows so far.
};

/// Settings of the three gradient descent solvers. They also follow `SolverOptions`: `tolerance` is that of the
/// certificate, and the least relative fall in the loss that counts as progress; `max_iterations` limits the epochs;
/// and `start` overrides the one here.
struct DescentOptions {
  Index batch_size = 256;  ///< Of `Solver::minibatch`.
  bool shuffle = true;     ///< Each epoch, from `RunOptions::seed`.

  Optimizer optimizer = Optimizer::automatic;
  double momentum = 0.9;     ///< Also the decay of Adam's first moment.
  bool subgradient = false;  ///< For the L1 term, in place of the proximal step. It gives no exact zeros.
  bool average = false;      ///< Return the mean of the steps' coefficients,
  Index average_after = 0;   ///< from when this many rows have been visited.

  Schedule schedule = Schedule::automatic;
  std::optional<double> learning_rate;  ///< η₀, for a batch's mean gradient on scaled columns. By default automatic.
  std::optional<double> decay;          ///< γ. By default it follows η₀.
  double power = 1;
  std::vector<double> search_rates;  ///< The grid of a search. By default it lies around the automatic rate.

  Start start = Start::zeros;
  double start_deviation = 0.01;  ///< σ of a random start, for columns and a target of unit variance.

  std::optional<Index> epochs;  ///< Run this many, whatever the training loss does.
  bool early_stopping = false;  ///< Stop when the loss on held-out training rows does not fall; return the best.
  double validation_fraction = 0.1;
  Index patience = 5;  ///< Epochs without progress before a stop.
  /// On the automatic schedule, go on while the gap falls though the objective has stalled. scikit-learn does not.
  bool until_certified = true;

  bool keep_coefficients = false;  ///< Fill `DescentHistory::coefficients`.
};

/// One constant rate of a search, with the losses after each epoch. They end early if the rate diverged.
struct RateTrial {
  double learning_rate = 0;
  bool diverged = false;
  std::vector<double> training_loss;
  std::vector<double> validation_loss;
};

/// What a descent had reached after each epoch.
struct DescentHistory {
  std::vector<double> training_loss;    ///< Half the weighted mean squared error.
  std::vector<double> validation_loss;  ///< The same on the held-out rows. Empty without early stopping.
  std::vector<double> objective;        ///< The training loss plus the penalty.
  std::vector<double> learning_rate;
  std::vector<double> coefficients;  ///< If asked for: those of all terms at the start, then after each epoch.
  std::vector<RateTrial> trials;     ///< Of `Schedule::search`.
  Index best_epoch = 0;              ///< Whose coefficients were returned, counted from 1. 0 is the start.
  Start start = Start::zeros;        ///< What `Start::automatic` chose, or else what was asked for.
  StopReason stop = StopReason::none;
  std::string advice;  ///< One line, or empty when all went well.
};

}  // namespace riata
