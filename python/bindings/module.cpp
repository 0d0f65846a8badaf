#include <exception>

#include "binding.hpp"
#include "riata/error.hpp"

namespace riata::python {
namespace {

std::vector<void (*)(nb::module_&)>& features() {
  static std::vector<void (*)(nb::module_&)> all;
  return all;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Cancelled&) {
    // The signal handler or progress callback that stopped the run has left its own exception pending.
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_KeyboardInterrupt);
  } catch (const Error& error) {
    PyErr_Format(PyExc_ValueError, "%s", error.what());
  }
}

}  // namespace

Feature::Feature(void (*bind)(nb::module_&)) noexcept { features().push_back(bind); }

nb::tuple reduce_fields(nb::handle object) {
  const nb::dict fields;
  for (const nb::handle name : object.type().attr("__dict__")) {
    const nb::object member = object.type().attr(name);
    if (!nb::getattr(member, "fset", nb::none()).is_none()) fields[name] = object.attr(name);
  }
  return nb::make_tuple(object.type(), nb::tuple(), nb::make_tuple(nb::none(), fields));
}

}  // namespace riata::python

NB_MODULE(_core, module) {
  // Results that a daemon thread or a notebook still holds at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(riata::python::translate);
  module.attr("version") = RIATA_VERSION;
  for (const auto bind : riata::python::features()) bind(module);
}
