#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "binding.hpp"
#include "riata/accumulator.hpp"
#include "riata/diagnose.hpp"
#include "riata/io.hpp"
#include "riata/option_table.hpp"

namespace riata::python {
namespace {

using Listener = std::function<void(std::string_view stage, double done)>;

/// Has the run call Python's signal handlers, and `listener` if there is one. An exception from either cancels the
/// run, and stays pending until the call returns to Python.
void watch(RunOptions& run, std::optional<Listener> listener) {
  run.progress = [listener = std::move(listener)](std::string_view stage, double done) {
    const nb::gil_scoped_acquire held;
    try {
      if (listener) (*listener)(stage, done);
    } catch (nb::python_error& error) {
      error.restore();
      return false;
    }
    return PyErr_CheckSignals() == 0;
  };
}

/// Negative positions count from the end, as in Python. Any that are out of range are left for the engine to name.
std::vector<Index> from_start(std::vector<Index> positions, Index rows) {
  for (Index& position : positions) {
    if (position < 0 && position >= -rows) position += rows;
  }
  return positions;
}

template <class Owner>
void bind_owner(nb::module_& module) {
  using Data = std::optional<std::variant<const Dataset*, const Digest*>>;
  module.def(
      "options_of", [](const Owner&) { return collect(options_of<Owner>(), [](const Option& row) { return &row; }); },
      nb::rv_policy::reference);
  module.def("get_option", [](const Owner& owner, std::string_view name) { return option_of<Owner>(name).get(owner); });
  module.def(
      "set_option",
      [](Owner& owner, std::string_view name, OptionValue value, Data data) {
        const auto terms =
            data.transform([](auto rows) { return std::visit([](auto* r) { return TermNames(*r); }, rows); });
        option_of<Owner>(name).set(owner, std::move(value), terms ? &*terms : nullptr);
      },
      nb::arg("owner"), nb::arg("name"), nb::arg("value"), nb::arg("data").none());
}

void bind_table(nb::module_& module) {
  nb::class_<TermValues>(module, "TermValues").def(nb::init<decltype(TermValues::named)>());

  nb::enum_<Option::Type>(module, "OptionType")
      .value("flag", Option::Type::flag)
      .value("integer", Option::Type::integer)
      .value("number", Option::Type::number)
      .value("numbers", Option::Type::numbers)
      .value("term_values", Option::Type::term_values)
      .value("text", Option::Type::text)
      .value("names", Option::Type::names)
      .value("texts", Option::Type::texts)
      .value("choice", Option::Type::choice)
      .value("own", Option::Type::own);

  nb::class_<Option>(module, "Option")
      .def_ro("name", &Option::name)
      .def_ro("flag", &Option::flag)
      .def_ro("keyword", &Option::keyword)
      .def_ro("field", &Option::field)
      .def_ro("group", &Option::group)
      .def_ro("type", &Option::type)
      .def_ro("choices", &Option::choices)
      .def_ro("value_name", &Option::value_name)
      .def_ro("default", &Option::default_value)
      .def_ro("usual", &Option::usual)
      .def_ro("otherwise", &Option::otherwise)
      .def_ro("help", &Option::help)
      .def_prop_ro("need", [](const Option& row) { return std::pair(row.need.option, row.need.choices); })
      .def_prop_ro("wanted", &Option::wanted)
      .def_prop_ro("range", &Option::range)
      .def("accepts", &Option::accepts)
      .def("unmet_need", &unmet_need);

  module.def(
      "meant_option",
      [](std::string_view name, const Options& options) -> const Option& {
        return meant_option(option_of<Options>(name), options);
      },
      nb::rv_policy::reference);
  module.def("all_options", &all_options, nb::rv_policy::reference);
  bind_owner<Options>(module);
  bind_owner<Transforms>(module);
  bind_owner<ReadOptions>(module);
  bind_owner<LarsOptions>(module);
  bind_owner<DiagnoseOptions>(module);
}

const Feature feature([](nb::module_& module) {
  record<RunOptions>(module, "RunOptions")
      .def_rw("threads", &RunOptions::threads)
      .def("watch", &watch, nb::arg("listener").none());

  // The other fields are set by name, through the table.
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("run", &Options::run)
      .def("set_per_target", [](Options& options) { options.grid.per_target = true; })
      .def("add_split", [](Options& options, std::vector<Index> train, std::vector<Index> test, Index rows) {
        options.validation.splits.push_back(
            {.train = from_start(std::move(train), rows), .test = from_start(std::move(test), rows)});
      });

  nb::class_<ReadOptions>(module, "ReadOptions").def(nb::init<>()).def("cells", &ReadOptions::cells);
  record<Split>(module, "Split").def_rw("train", &Split::train).def_rw("test", &Split::test);
  bind_table(module);
});

}  // namespace
}  // namespace riata::python
