#include "riata/summary.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  nb::class_<Summary>(module, "Summary")
      .def("to_text", [](const Summary& summary) { return summary.to_text(); })
      .def("to_html", &Summary::to_html)
      .def("to_json", &Summary::to_json);

  module.def("summarize_path", [](const Path& path) { return summarize(path); });
  module.def("summarize_fit", [](const Fit& fit) { return summarize(fit); });
  module.def("summarize_leave_one_out", [](const LeaveOneOut& validation) { return summarize(validation); });
  module.def("summarize_model", [](const Model& model) { return summarize(model); });
});

}  // namespace
}  // namespace riata::python
