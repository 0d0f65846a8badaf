#include "riata/path.hpp"

#include <nanobind/stl/tuple.h>

#include <ranges>

#include "binding.hpp"
#include "riata/convergence.hpp"
#include "riata/fit.hpp"

namespace riata::python {
namespace {

Index outputs_of(const Path& path) { return path.solutions.empty() ? 1 : path.solutions.front().outputs(); }

/// The coefficients that are not zero as SciPy's CSR arrays: values, column indices and row offsets.
auto compressed_rows(const Path& path) {
  const Index outputs = outputs_of(path);
  std::vector<double> values;
  std::vector<Index> indices;
  std::vector<Index> offsets{0};
  for (const Solution& solution : path.solutions) {
    for (const auto [k, coefficient] : std::views::enumerate(solution.coefficients)) {
      if (coefficient == 0) continue;
      values.push_back(coefficient);
      indices.push_back(solution.support[k / outputs] * outputs + k % outputs);
    }
    offsets.push_back(std::ssize(values));
  }
  return std::tuple(std::move(values), std::move(indices), std::move(offsets));
}

/// Those of each output, one solution after another.
std::vector<double> intercepts_of(const Path& path) {
  if (outputs_of(path) == 1) return collect(path.solutions, &Solution::intercept);
  return path.solutions | std::views::transform(&Solution::intercepts) | std::views::join |
         std::ranges::to<std::vector>();
}

template <class Projection>
auto along_path(Projection projection) {
  return [projection](const Path& path) { return collect(path.solutions, projection); };
}

void bind_solution(nb::module_& module) {
  nb::enum_<Status>(module, "Status")
      .value("converged", Status::converged)
      .value("iteration_limit", Status::iteration_limit)
      .value("precision_limit", Status::precision_limit)
      .value("stopped", Status::stopped)
      .value("separated", Status::separated);

  nb::enum_<Certificate::Kind>(module, "CertificateKind")
      .value("duality_gap", Certificate::Kind::duality_gap)
      .value("optimality_residual", Certificate::Kind::optimality_residual);

  record<Certificate>(module, "Certificate")
      .def_rw("kind", &Certificate::kind)
      .def_rw("gap", &Certificate::gap)
      .def_rw("objective", &Certificate::objective)
      .def_rw("status", &Certificate::status)
      .def_prop_ro("convergence", [](const Certificate& certificate) { return Convergence::of(certificate); });

  record<Convergence>(module, "Convergence")
      .def_rw("fits", &Convergence::fits)
      .def_rw("iteration_limit", &Convergence::iteration_limit)
      .def_rw("precision_limit", &Convergence::precision_limit)
      .def_rw("stopped", &Convergence::stopped)
      .def_rw("by_descent", &Convergence::by_descent)
      .def_prop_ro("converged", &Convergence::converged)
      .def_prop_ro("status", [](const Convergence& fits) { return status_name(fits.status()); })
      .def("notices", &Convergence::notices)
      .def("add", [](Convergence& fits, const Convergence& more) { fits += more; });

  record<Solution>(module, "Solution")
      .def_rw("lambda_", &Solution::lambda)
      .def_rw("intercept", &Solution::intercept)
      .def_rw("intercepts", &Solution::intercepts)
      .def_rw("support", &Solution::support)
      .def_rw("coefficients", &Solution::coefficients)
      .def_rw("training_mse", &Solution::training_mse)
      .def_rw("deviance", &Solution::deviance)
      .def_rw("certificate", &Solution::certificate)
      .def_rw("iterations", &Solution::iterations)
      .def_rw("history", &Solution::history)
      .def("dense", &Solution::dense);
}

void bind_path(nb::module_& module) {
  record<Path>(module, "Path")
      .def_rw("l1_ratio", &Path::l1_ratio)
      .def_rw("terms", &Path::terms)
      .def_rw("solutions", &Path::solutions)
      .def_rw("method", &Path::method)
      .def_rw("passes", &Path::passes)
      .def_rw("means", &Path::means)
      .def_rw("deviations", &Path::deviations)
      .def_rw("target_variance", &Path::target_variance)
      .def_rw("family", &Path::family)
      .def_rw("loss", &Path::loss)
      .def_rw("null_deviance", &Path::null_deviance)
      .def_rw("rank", &Path::rank)
      .def_rw("dependent_terms", &Path::dependent_terms)
      .def_prop_ro("convergence", [](const Path& path) { return Convergence::of(path); })
      .def("order_of_entry", &order_of_entry)
      .def(
          "solution",
          [](const Path& path, std::size_t position) -> const Solution& { return path.solutions.at(position); },
          nb::rv_policy::reference_internal)
      .def("has_factor", [](const Path& path) { return static_cast<bool>(path.singular_values); })
      .def(
          "singular_values", [](const Path& path) { return path.singular_values(); }, ReleaseGil())
      .def("compressed_rows", &compressed_rows)
      .def("lambdas", along_path(&Solution::lambda))
      .def("intercepts", &intercepts_of)
      .def_prop_ro("outputs", &outputs_of)
      .def("training_mse", along_path(&Solution::training_mse))
      .def("deviance", along_path(&Solution::deviance))
      .def("iterations", along_path(&Solution::iterations))
      .def("gaps", along_path([](const Solution& solution) { return solution.certificate.gap; }))
      .def("objectives", along_path([](const Solution& solution) { return solution.certificate.objective; }));

  module.def("fit_path", &fit_path, ReleaseGil());
  module.def("fit_paths", &fit_paths, ReleaseGil());
}

const Feature feature([](nb::module_& module) {
  bind_solution(module);
  bind_path(module);

  nb::class_<LarsOptions>(module, "LarsOptions").def(nb::init<>());
  module.def("lars_path", &lars_path, ReleaseGil());
  module.def("lars_paths", &lars_paths, ReleaseGil());

  record<Criteria>(module, "Criteria")
      .def_rw("degrees_of_freedom", &Criteria::degrees_of_freedom)
      .def_rw("aic", &Criteria::aic)
      .def_rw("bic", &Criteria::bic);
  module.def("information_criteria", &information_criteria, ReleaseGil());
});

}  // namespace
}  // namespace riata::python
