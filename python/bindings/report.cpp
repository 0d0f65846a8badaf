#include "riata/report.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>

#include "binding.hpp"

namespace riata::python {
namespace {

using Names = std::vector<std::string>;

Figure traces(const Path& path, const Names& names, std::optional<double> chosen_lambda, const Names& classes) {
  return traces_figure(path, [&](Index term) { return names.at(term); }, chosen_lambda, classes);
}

Figure learning_rates(const std::vector<DescentHistory>& histories) { return learning_rates_figure(histories); }

CostFigures cost(const Dataset& data, const Names& columns, std::optional<double> lambda, const Options& options) {
  return cost_figures(data, columns, lambda, options);
}

Report fit_report(const Fit& fit, const Dataset* data, const Options& options, const Names& cost_columns,
                  const std::optional<Assessment>& test) {
  return make_report(fit, data, options, {.cost_columns = cost_columns, .test = test});
}

const Feature feature([](nb::module_& module) {
  nb::class_<Figure>(module, "Figure").def_ro("json", &Figure::json);
  nb::class_<CostFigures>(module, "CostFigures")
      .def_ro("contours", &CostFigures::contours)
      .def_ro("surfaces", &CostFigures::surfaces);
  nb::class_<Report>(module, "Report").def_rw("title", &Report::title).def("save", &Report::save, ReleaseGil());

  module.def("traces_figure", &traces, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), ReleaseGil());
  module.def("effects_figure", &effects_figure, ReleaseGil());
  module.def("validation_figure", nb::overload_cast<const CrossValidation&>(&validation_figure), ReleaseGil());
  module.def("validation_figure", nb::overload_cast<const LeaveOneOut&>(&validation_figure), ReleaseGil());
  module.def("loss_figure", &loss_figure, ReleaseGil());
  module.def("learning_rates_figure", &learning_rates, ReleaseGil());
  module.def("roc_figure", &roc_figure, ReleaseGil());
  module.def("confusion_figure", &confusion_figure, ReleaseGil());
  module.def("calibration_figure", &calibration_figure, ReleaseGil());
  module.def("lift_figure", &lift_figure, ReleaseGil());
  module.def("survival_figure", &survival_figure, ReleaseGil());
  module.def("metric_figure", &metric_figure, ReleaseGil());
  module.def("mse_figure", &mse_figure, ReleaseGil());
  module.def("r2_figure", &r2_figure, ReleaseGil());
  module.def("coefficients_figure", &coefficients_figure, ReleaseGil());
  module.def("residuals_figure", &residuals_figure, ReleaseGil());
  module.def("qq_figure", &qq_figure, ReleaseGil());
  module.def("scale_location_figure", &scale_location_figure, ReleaseGil());
  module.def("leverage_figure", &leverage_figure, ReleaseGil());
  module.def("predicted_figure", &predicted_figure, ReleaseGil());
  module.def("binned_residuals_figure", &binned_residuals_figure, ReleaseGil());
  module.def("influence_figure", &influence_figure, ReleaseGil());
  module.def("hazards_figure", &hazards_figure, ReleaseGil());
  module.def("cost_figures", &cost, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), ReleaseGil());
  module.def("leading_terms", &leading_terms);

  module.def("make_report", &fit_report, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
             ReleaseGil());
  module.def("make_report", nb::overload_cast<const Diagnosis&>(&make_report), ReleaseGil());
  module.def("make_report", nb::overload_cast<const Comparison&>(&make_report), ReleaseGil());
});

}  // namespace
}  // namespace riata::python
