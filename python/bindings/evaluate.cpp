#include "riata/evaluate.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  const auto optional = nb::for_setter(nb::arg("value").none());
  record<Evaluation>(module, "Evaluation")
      .def_rw("rows", &Evaluation::rows)
      .def_rw("mse", &Evaluation::mse, optional)
      .def_rw("mae", &Evaluation::mae, optional)
      .def_rw("r2", &Evaluation::r2, optional)
      .def_rw("log_mse", &Evaluation::log_mse, optional)
      .def_rw("deviance", &Evaluation::deviance, optional)
      .def_rw("error_rate", &Evaluation::error_rate, optional)
      .def_rw("auc", &Evaluation::auc, optional)
      .def_rw("concordance", &Evaluation::concordance, optional)
      .def_rw("assessment", &Evaluation::assessment)
      .def("summarize", [](const Evaluation& evaluation) { return summarize(evaluation); });
  module.def("evaluate", nb::overload_cast<const Model&, const Dataset&, const RunOptions&>(&evaluate), ReleaseGil());
});

}  // namespace
}  // namespace riata::python
