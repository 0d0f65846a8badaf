#include "riata/tuning.hpp"

#include <nanobind/stl/function.h>

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  nb::class_<Tuning>(module, "Tuning")
      .def_ro("solutions", &Tuning::solutions)
      .def_ro("chosen", &Tuning::chosen)
      .def_ro("scores", &Tuning::scores)
      .def_ro("convergence", &Tuning::convergence)
      .def_ro("approximate", &Tuning::approximate)
      .def_ro("by_row", &Tuning::by_row);

  module.def(
      "tune_on_folds",
      [](const Dataset& data, const Options& options, bool by_mse,
         const std::optional<decltype(FoldScoring::scorer)>& scorer) {
        using enum FoldScoring::Metric;
        return tune_on_folds(data, options, {by_mse ? mse : r2, scorer.value_or(nullptr)});
      },
      nb::arg("data"), nb::arg("options"), nb::arg("by_mse"), nb::arg("scorer").none(), ReleaseGil());
  module.def(
      "tune_by_leaving_out",
      [](const Dataset& data, const Options& options, bool per_target, bool keep_rows,
         const std::optional<decltype(RowScoring::scorer)>& scorer) {
        return tune_by_leaving_out(data, options, {per_target, keep_rows, scorer.value_or(nullptr)});
      },
      nb::arg("data"), nb::arg("options"), nb::arg("per_target"), nb::arg("keep_rows"), nb::arg("scorer").none(),
      ReleaseGil());
});

}  // namespace
}  // namespace riata::python
