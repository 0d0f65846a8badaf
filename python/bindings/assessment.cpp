#include "riata/assessment.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  using Outcome = Assessment::Outcome;
  record<Outcome>(module, "AssessedOutcome")
      .def_rw("label", &Outcome::label)
      .def_rw("mean", &Outcome::mean)
      .def_rw("auc", &Outcome::auc)
      .def_rw("taken", &Outcome::taken)
      .def_rw("gain", &Outcome::gain)
      .def_rw("false_positive_rate", &Outcome::false_positive_rate)
      .def_rw("predicted", &Outcome::predicted)
      .def_rw("observed", &Outcome::observed);

  record<Assessment::RiskGroup>(module, "RiskGroup")
      .def_rw("times", &Assessment::RiskGroup::times)
      .def_rw("survival", &Assessment::RiskGroup::survival);

  record<Assessment>(module, "Assessment")
      .def_rw("family", &Assessment::family)
      .def_rw("out_of_fold", &Assessment::out_of_fold)
      .def_rw("rows", &Assessment::rows)
      .def_rw("outcomes", &Assessment::outcomes)
      .def_rw("classes", &Assessment::classes)
      .def_rw("confusion", &Assessment::confusion)
      .def_rw("risk_groups", &Assessment::risk_groups);

  module.def("assess", &assess, ReleaseGil());
});

}  // namespace
}  // namespace riata::python
