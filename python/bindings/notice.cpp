#include "riata/notice.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "binding.hpp"

namespace riata::python {
namespace {

const Feature feature([](nb::module_& module) {
  spell_options_for(Door::python);
  const auto text = [](const Notice& notice) -> std::string { return notice; };
  nb::class_<Notice>(module, "Notice")
      .def(nb::init<std::string, std::string, Notice::Facts>())
      .def_ro("code", &Notice::code)
      .def_ro("facts", &Notice::facts)
      .def_prop_ro("text", text)
      .def("__reduce__", [text](const Notice& notice) {
        return nb::make_tuple(nb::type<Notice>(), nb::make_tuple(notice.code, text(notice), notice.facts));
      });
});

}  // namespace
}  // namespace riata::python
