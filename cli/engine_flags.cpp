#include "engine_flags.hpp"

#include <fmt/core.h>

namespace riata::cli {

void add_term_flags(Flags& flags, Transforms& transforms, Options& options) {
  flags.group("Terms");
  flags.toggle("--log-target", transforms.log_target,
               "Fit the logarithm of the target. Predictions come back in its own units.");
  flags.toggle("--squares", transforms.squares, "Add the square of each numeric column.");
  flags.toggle("--interactions", transforms.interactions, "Add the product of each pair of numeric columns.");
  flags.toggle("--no-intercept", options.fit_intercept, "Fit through the origin.", false);
}

void add_penalty_flags(Flags& flags, Options& options) {
  flags.group("Penalty");
  flags.value("--l1-ratio", "A,...", options.validation.l1_ratios,
              "The elastic net's mix, from 0 (ridge) to 1 (lasso). Cross-validation chooses among several.");
  flags.value("--lambda-count", "N", options.grid.count,
              fmt::format("Size of the automatic grid of λ (default {}).", options.grid.count));
  flags.value("--lambda-min-ratio", "R", options.grid.min_ratio,
              "Its smallest λ over its largest. By default it follows the data's shape.");
  flags.toggle("--no-standardize", options.standardize,
               "Penalise coefficients in their columns' own units, not per standard deviation.", false);
}

void add_validation_flags(Flags& flags, ValidationOptions& validation) {
  flags.group("Cross-validation");
  flags.value("--folds", "K", validation.folds, fmt::format("Number of folds (default {}).", validation.folds));
  flags.value("--repeats", "N", validation.repeats, "Deal the folds this many times, and average.");
  flags.choice("--fold-scheme", validation.scheme,
               {{"shuffled", FoldScheme::shuffled},
                {"contiguous", FoldScheme::contiguous},
                {"grouped", FoldScheme::grouped},
                {"time", FoldScheme::time_ordered}},
               "How rows are dealt to folds. The default is grouped with --groups, time with --time, else shuffled.");
  flags.choice("--select", validation.rule, {{"min", Rule::minimum}, {"1se", Rule::one_standard_error}},
               "Take the λ of least held-out error (default), or the largest within one standard error of it.");
}

void add_solver_flags(Flags& flags, SolverOptions& solver) {
  flags.group("Solver");
  flags.choice("--solver", solver.method,
               {{"auto", Solver::automatic},
                {"cd", Solver::coordinate_descent},
                {"lars", Solver::lars},
                {"gd", Solver::gradient_descent},
                {"minibatch", Solver::minibatch},
                {"sgd", Solver::sgd}},
               "The fastest exact method (default), coordinate descent, least angle regression, or gradient descent "
               "on all rows, on mini-batches or on single rows.");
  flags.value("--tol", "T", solver.tolerance,
              fmt::format("Stop at a duality gap of this share of the objective (default {}).", solver.tolerance));
  flags.value("--max-iter", "N", solver.max_iterations,
              fmt::format("Most iterations at each λ (default {}).", solver.max_iterations));
}

void add_run_flags(Flags& flags, RunOptions& run) {
  run.progress = show_progress;
  flags.group("Running");
  flags.value("--seed", "N", run.seed, fmt::format("Seed for folds and for descent (default {}).", run.seed));
  flags.value("--threads", "N", run.threads, "Most threads to use (default: all cores).");
}

void add_json_flag(Flags& flags, bool& json) {
  flags.group("Output");
  flags.toggle("--json", json, "Print the results as JSON, with every digit and every row.");
}

Exit convergence_status(bool converged) {
  if (converged) return Exit::success;
  tell("warning", "a fit did not converge, so these results are approximate; raise --max-iter or --tol");
  return Exit::not_converged;
}

}  // namespace riata::cli
