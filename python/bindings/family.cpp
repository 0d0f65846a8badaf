#include "riata/family.hpp"

#include "binding.hpp"
#include "riata/fit.hpp"

namespace riata::python {
namespace {

using Predictors = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

const Feature feature([](nb::module_& module) {
  nb::enum_<Family>(module, "Family")
      .value("gaussian", Family::gaussian)
      .value("binomial", Family::binomial)
      .value("multinomial", Family::multinomial)
      .value("poisson", Family::poisson)
      .value("gamma", Family::gamma)
      .value("tweedie", Family::tweedie)
      .value("huber", Family::huber)
      .value("cox", Family::cox)
      .value("auto", Family::automatic);

  nb::enum_<Ties>(module, "Ties").value("efron", Ties::efron).value("breslow", Ties::breslow);

  record<LossOptions>(module, "LossOptions")
      .def_rw("power", &LossOptions::power)
      .def_rw("ties", &LossOptions::ties)
      .def_rw("huber_k", &LossOptions::huber_k)
      .def_rw("threshold", &LossOptions::threshold, nb::arg("threshold").none())
      .def_rw("joint_scale", &LossOptions::joint_scale)
      .def_rw("classes", &LossOptions::classes);

  module.def("classes_for", &classes_for);
  module.def("family_notices", &family_notices, ReleaseGil());
  module.def(
      "inverse_link",
      [](Family family, const Predictors& by_output) {
        return inverse_link(family, {by_output.data(), by_output.size()}, static_cast<Index>(by_output.shape(0)));
      },
      ReleaseGil());
});

}  // namespace
}  // namespace riata::python
