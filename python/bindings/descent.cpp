#include "binding.hpp"
#include "riata/online.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  nb::enum_<Start>(module, "Start")
      .value("zeros", Start::zeros)
      .value("random", Start::random)
      .value("ridge", Start::ridge)
      .value("ols", Start::ols)
      .value("auto", Start::automatic);

  nb::enum_<StopReason>(module, "StopReason")
      .value("none", StopReason::none)
      .value("tolerance", StopReason::tolerance)
      .value("no_progress", StopReason::no_progress)
      .value("early_stopping", StopReason::early_stopping)
      .value("epochs", StopReason::epochs)
      .value("iteration_limit", StopReason::iteration_limit)
      .value("end_of_batch", StopReason::end_of_batch);

  record<RateTrial>(module, "RateTrial")
      .def_rw("learning_rate", &RateTrial::learning_rate)
      .def_rw("diverged", &RateTrial::diverged)
      .def_rw("training_loss", &RateTrial::training_loss)
      .def_rw("validation_loss", &RateTrial::validation_loss);

  record<DescentHistory>(module, "DescentHistory")
      .def_rw("training_loss", &DescentHistory::training_loss)
      .def_rw("validation_loss", &DescentHistory::validation_loss)
      .def_rw("objective", &DescentHistory::objective)
      .def_rw("learning_rate", &DescentHistory::learning_rate)
      .def_rw("coefficients", &DescentHistory::coefficients)
      .def_rw("trials", &DescentHistory::trials)
      .def_rw("best_epoch", &DescentHistory::best_epoch)
      .def_rw("start", &DescentHistory::start)
      .def_rw("stop", &DescentHistory::stop)
      .def_rw("advice", &DescentHistory::advice);

  // For a target of codes, some of which a batch may lack.
  module.def("set_class_count", [](Options& options, Index classes) { options.loss.classes = classes; });

  nb::class_<OnlineDescent>(module, "OnlineDescent")
      .def(nb::init<>())
      .def(nb::init<const Path&, bool, Index, double>())
      .def("update", &OnlineDescent::update, ReleaseGil())
      .def("path", &OnlineDescent::path)
      .def("save", &OnlineDescent::save)
      .def_static("load", [](const Borrowed<double>& saved) { return OnlineDescent::load(to_span(saved)); });
});

}  // namespace
}  // namespace riata::python
