#include "riata/evaluate.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  record<Evaluation>(module, "Evaluation")
      .def_rw("rows", &Evaluation::rows)
      .def_rw("mse", &Evaluation::mse)
      .def_rw("mae", &Evaluation::mae)
      .def_rw("r2", &Evaluation::r2)
      .def_rw("log_mse", &Evaluation::log_mse, nb::for_setter(nb::arg("value").none()))
      .def("summarize", [](const Evaluation& evaluation) { return summarize(evaluation); });
  module.def("evaluate", nb::overload_cast<const Model&, const Dataset&, const RunOptions&>(&evaluate), ReleaseGil());
});

}  // namespace
}  // namespace riata::python
