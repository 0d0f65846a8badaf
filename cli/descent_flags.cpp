#include "descent_flags.hpp"

#include <fmt/core.h>

namespace riata::cli {
namespace {

constexpr const char* descent_group = "Gradient descent";

void add_step_flags(Flags& flags, DescentOptions& descent) {
  flags.value("--batch-size", "N", descent.batch_size,
              fmt::format("Rows in a step of --solver minibatch (default {}).", descent.batch_size));
  flags.toggle("--no-shuffle", descent.shuffle, "Visit the rows in their order.", false);
  flags.choice("--optimizer", descent.optimizer,
               {{"auto", Optimizer::automatic},
                {"plain", Optimizer::plain},
                {"momentum", Optimizer::momentum},
                {"nesterov", Optimizer::nesterov},
                {"adam", Optimizer::adam}},
               "The update. The default is FISTA for a full batch, else plain.");
  flags.value("--momentum", "M", descent.momentum,
              fmt::format("Share of a step that is carried into the next (default {}).", descent.momentum));
  flags.toggle("--average", descent.average, "Return the mean of the steps' coefficients.");
  flags.toggle("--subgradient", descent.subgradient,
               "Follow the L1 term's subgradient, and not the proximal step that gives exact zeros.");
}

void add_rate_flags(Flags& flags, DescentOptions& descent) {
  flags.value("--learning-rate", "R", descent.learning_rate,
              "The first rate, on scaled columns. By default it comes from their largest eigenvalue.");
  flags.choice("--schedule", descent.schedule,
               {{"auto", Schedule::automatic},
                {"constant", Schedule::constant},
                {"decay", Schedule::decay},
                {"adaptive", Schedule::adaptive},
                {"search", Schedule::search}},
               "How the rate changes. The default cancels the noise of the steps, or is constant with --learning-rate. "
               "A search tries a grid of rates on held-out rows.");
  flags.value("--decay", "G", descent.decay, "With --schedule decay, the rate at step t is R/(1 + G t).");
  flags.value("--search-rates", "R,...", descent.search_rates, "The grid of --schedule search.");
}

}  // namespace

void add_descent_flags(Flags& flags, DescentOptions& descent) {
  flags.group(descent_group);
  add_step_flags(flags, descent);
  add_rate_flags(flags, descent);
  flags.choice("--init", descent.start,
               {{"zeros", Start::zeros},
                {"random", Start::random},
                {"ridge", Start::ridge},
                {"ols", Start::ols},
                {"auto", Start::automatic}},
               "Where to start, unless --start gives the coefficients (default zeros).");
  flags.value("--init-deviation", "S", descent.start_deviation,
              fmt::format("Spread of a random start, on scaled columns (default {}).", descent.start_deviation));
  flags.value("--epochs", "N", descent.epochs, "Run this many, whatever the training loss does.");
  flags.toggle("--early-stopping", descent.early_stopping,
               "Stop when the loss on held-out training rows no longer falls, and keep the best coefficients.");
  flags.value("--validation-fraction", "F", descent.validation_fraction,
              fmt::format("Share of the rows that is held out (default {}).", descent.validation_fraction));
  flags.value("--patience", "N", descent.patience,
              fmt::format("Epochs without progress before a stop (default {}).", descent.patience));
}

void check_descent_flags(const Flags& flags, const Options& options) {
  const Solver solver = options.solver.method;
  const DescentOptions& descent = options.descent;
  if (solver != Solver::gradient_descent && solver != Solver::minibatch && solver != Solver::sgd) {
    for (const Flag& flag : flags.rows()) {
      if (flag.group == descent_group) flags.refuse(flag.name, "without --solver gd, minibatch or sgd");
    }
  }
  if (solver != Solver::minibatch) flags.refuse("--batch-size", "without --solver minibatch");
  if (descent.optimizer == Optimizer::automatic || descent.optimizer == Optimizer::plain) {
    flags.refuse("--momentum", "without --optimizer momentum, nesterov or adam");
  }
  if (descent.start != Start::random) flags.refuse("--init-deviation", "without --init random");
  if (flags.given("--start")) flags.refuse("--init", "with --start");
  if (!descent.early_stopping && descent.schedule != Schedule::search) {
    flags.refuse("--validation-fraction", "without --early-stopping or --schedule search");
  }
}

}  // namespace riata::cli
