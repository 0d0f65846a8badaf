#include "binding.hpp"
#include "riata/online.hpp"

namespace riata::python {
namespace {

void bind_options(nb::module_& module) {
  nb::enum_<Optimizer>(module, "Optimizer")
      .value("auto", Optimizer::automatic)
      .value("plain", Optimizer::plain)
      .value("momentum", Optimizer::momentum)
      .value("nesterov", Optimizer::nesterov)
      .value("adam", Optimizer::adam);

  nb::enum_<Schedule>(module, "Schedule")
      .value("auto", Schedule::automatic)
      .value("constant", Schedule::constant)
      .value("decay", Schedule::decay)
      .value("adaptive", Schedule::adaptive)
      .value("search", Schedule::search);

  nb::enum_<Start>(module, "Start")
      .value("zeros", Start::zeros)
      .value("random", Start::random)
      .value("ridge", Start::ridge)
      .value("ols", Start::ols)
      .value("auto", Start::automatic);

  record<DescentOptions>(module, "DescentOptions")
      .def_rw("batch_size", &DescentOptions::batch_size)
      .def_rw("shuffle", &DescentOptions::shuffle)
      .def_rw("optimizer", &DescentOptions::optimizer)
      .def_rw("momentum", &DescentOptions::momentum)
      .def_rw("subgradient", &DescentOptions::subgradient)
      .def_rw("average", &DescentOptions::average)
      .def_rw("average_after", &DescentOptions::average_after)
      .def_rw("schedule", &DescentOptions::schedule)
      .def_rw("learning_rate", &DescentOptions::learning_rate)
      .def_rw("decay", &DescentOptions::decay)
      .def_rw("power", &DescentOptions::power)
      .def_rw("search_rates", &DescentOptions::search_rates)
      .def_rw("start", &DescentOptions::start)
      .def_rw("start_deviation", &DescentOptions::start_deviation)
      .def_rw("epochs", &DescentOptions::epochs)
      .def_rw("early_stopping", &DescentOptions::early_stopping)
      .def_rw("validation_fraction", &DescentOptions::validation_fraction)
      .def_rw("patience", &DescentOptions::patience)
      .def_rw("keep_coefficients", &DescentOptions::keep_coefficients);
}

const Feature feature([](nb::module_& module) {
  bind_options(module);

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
      .def_rw("advice", &DescentHistory::advice);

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
