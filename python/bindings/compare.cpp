#include "riata/compare.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  using Entry = Comparison::Entry;
  record<Entry>(module, "ComparisonEntry")
      .def_rw("name", &Entry::name)
      .def_rw("fold_mse", &Entry::fold_mse)
      .def_rw("fold_r2", &Entry::fold_r2)
      .def_rw("fold_lambda", &Entry::fold_lambda)
      .def_rw("fold_l1_ratio", &Entry::fold_l1_ratio)
      .def_rw("fold_nonzeros", &Entry::fold_nonzeros)
      .def_rw("mse", &Entry::mse)
      .def_rw("standard_error", &Entry::standard_error)
      .def_rw("r2", &Entry::r2)
      .def_rw("excess_standard_error", &Entry::excess_standard_error)
      .def_rw("selected", &Entry::selected)
      .def_rw("model", &Entry::model)
      .def_rw("fold_metric", &Entry::fold_metric)
      .def_rw("metric", &Entry::metric)
      .def_rw("deviance", &Entry::deviance);

  record<Comparison>(module, "Comparison")
      .def_rw("entries", &Comparison::entries)
      .def_rw("best", &Comparison::best)
      .def_rw("columns", &Comparison::columns)
      .def_rw("deviations", &Comparison::deviations)
      .def_rw("rows", &Comparison::rows)
      .def_rw("rows_without_target", &Comparison::rows_without_target)
      .def_rw("converged", &Comparison::converged)
      .def_rw("convergence", &Comparison::convergence)
      .def_rw("notices", &Comparison::notices)
      .def_rw("metric", &Comparison::metric)
      .def("summarize", [](const Comparison& comparison) { return summarize(comparison); });

  module.def("compare", &compare, ReleaseGil());
});

}  // namespace
}  // namespace riata::python
