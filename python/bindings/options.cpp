#include "riata/options.hpp"

#include <nanobind/stl/function.h>

#include "binding.hpp"

namespace riata::python {
namespace {

using Listener = std::function<void(std::string_view stage, double done)>;

/// Has the run call Python's signal handlers, and `listener` if there is one. An exception from either cancels the
/// run, and stays pending until the call returns to Python.
void watch(RunOptions& run, std::optional<Listener> listener) {
  run.progress = [listener = std::move(listener)](std::string_view stage, double done) {
    const nb::gil_scoped_acquire held;
    try {
      if (listener) (*listener)(stage, done);
    } catch (nb::python_error& error) {
      error.restore();
      return false;
    }
    return PyErr_CheckSignals() == 0;
  };
}

/// Negative positions count from the end, as in Python. Any that are out of range are left for the engine to name.
std::vector<Index> from_start(std::vector<Index> positions, Index rows) {
  for (Index& position : positions) {
    if (position < 0 && position >= -rows) position += rows;
  }
  return positions;
}

void bind_problem(nb::module_& module) {
  record<PenaltyOptions>(module, "PenaltyOptions")
      .def_rw("l1_ratio", &PenaltyOptions::l1_ratio)
      .def_rw("factors", &PenaltyOptions::factors)
      .def_rw("lower", &PenaltyOptions::lower)
      .def_rw("upper", &PenaltyOptions::upper);

  record<GridOptions>(module, "GridOptions")
      .def_rw("lambdas", &GridOptions::lambdas)
      .def_rw("count", &GridOptions::count)
      .def_rw("min_ratio", &GridOptions::min_ratio)
      .def_rw("per_total_weight", &GridOptions::per_total_weight)
      .def_rw("per_target", &GridOptions::per_target);

  nb::enum_<Solver>(module, "Solver")
      .value("auto", Solver::automatic)
      .value("cd", Solver::coordinate_descent)
      .value("lars", Solver::lars)
      .value("gd", Solver::gradient_descent)
      .value("minibatch", Solver::minibatch)
      .value("sgd", Solver::sgd);

  record<SolverOptions>(module, "SolverOptions")
      .def_rw("method", &SolverOptions::method)
      .def_rw("tolerance", &SolverOptions::tolerance)
      .def_rw("max_iterations", &SolverOptions::max_iterations)
      .def_rw("start", &SolverOptions::start);
}

void bind_validation(nb::module_& module) {
  nb::enum_<FoldScheme>(module, "FoldScheme")
      .value("auto", FoldScheme::automatic)
      .value("shuffled", FoldScheme::shuffled)
      .value("contiguous", FoldScheme::contiguous)
      .value("grouped", FoldScheme::grouped)
      .value("time", FoldScheme::time_ordered);

  nb::enum_<Rule>(module, "Rule").value("minimum", Rule::minimum).value("one_standard_error", Rule::one_standard_error);

  record<Split>(module, "Split").def_rw("train", &Split::train).def_rw("test", &Split::test);

  record<ValidationOptions>(module, "ValidationOptions")
      .def_rw("folds", &ValidationOptions::folds)
      .def_rw("repeats", &ValidationOptions::repeats)
      .def_rw("scheme", &ValidationOptions::scheme)
      .def_rw("splits", &ValidationOptions::splits)
      .def_rw("l1_ratios", &ValidationOptions::l1_ratios)
      .def_rw("rule", &ValidationOptions::rule)
      .def("add_split",
           [](ValidationOptions& validation, std::vector<Index> train, std::vector<Index> test, Index rows) {
             validation.splits.push_back(
                 {.train = from_start(std::move(train), rows), .test = from_start(std::move(test), rows)});
           });
}

const Feature feature([](nb::module_& module) {
  bind_problem(module);
  bind_validation(module);

  record<RunOptions>(module, "RunOptions")
      .def_rw("threads", &RunOptions::threads)
      .def_rw("seed", &RunOptions::seed)
      .def("watch", &watch, nb::arg("listener").none());

  record<Options>(module, "Options")
      .def_rw("fit_intercept", &Options::fit_intercept)
      .def_rw("standardize", &Options::standardize)
      .def_rw("penalty", &Options::penalty)
      .def_rw("grid", &Options::grid)
      .def_rw("solver", &Options::solver)
      .def_rw("descent", &Options::descent)
      .def_rw("validation", &Options::validation)
      .def_rw("run", &Options::run);
});

}  // namespace
}  // namespace riata::python
