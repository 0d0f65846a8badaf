#include "riata/export.hpp"

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  module.def("export_c", &export_c, ReleaseGil());
  module.def("export_sql", &export_sql, ReleaseGil());
});

}  // namespace
}  // namespace riata::python
