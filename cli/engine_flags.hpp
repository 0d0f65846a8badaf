#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "riata/dataset.hpp"
#include "riata/options.hpp"

namespace riata::cli {

// Each function adds one group of flags. A command takes the groups that it has a use for.

/// --log-target, --squares, --interactions and --no-intercept.
void add_term_flags(Flags& flags, Transforms& transforms, Options& options);

/// --l1-ratio, the size and range of the automatic grid, and --no-standardize.
void add_penalty_flags(Flags& flags, Options& options);

/// --folds, --repeats, --fold-scheme and --select.
void add_validation_flags(Flags& flags, ValidationOptions& validation);

/// --solver, --tol and --max-iter.
void add_solver_flags(Flags& flags, SolverOptions& solver);

/// --seed and --threads. It also turns on the progress bar.
void add_run_flags(Flags& flags, RunOptions& run);

/// --json.
void add_json_flag(Flags& flags, bool& json);

/// Warns unless the fit converged, and gives the exit status to match.
Exit convergence_status(bool converged);

}  // namespace riata::cli
