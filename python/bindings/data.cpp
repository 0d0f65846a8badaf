#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstdint>

#include "binding.hpp"
#include "frames.hpp"
#include "riata/dataset.hpp"
#include "riata/error.hpp"
#include "riata/model.hpp"
#include "row_values.hpp"

namespace riata::python {
namespace {

template <class T>
using Strided = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;
using Targets = nb::ndarray<const double, nb::ndim<2>, nb::any_contig, nb::device::cpu>;
using Models = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class T>
BorrowedMatrix borrow_dense(const Strided<T>& x) {
  const DenseMatrix view{.values = x.data(),
                         .rows = static_cast<Index>(x.shape(0)),
                         .cols = static_cast<Index>(x.shape(1)),
                         .row_stride = x.stride(0),
                         .col_stride = x.stride(1)};
  return {.view = view, .arrays = {nb::ndarray<nb::ro>(x)}};
}

template <class T, class I>
BorrowedMatrix borrow_sparse(bool by_rows, Index rows, Index cols, const Borrowed<I>& offsets,
                             const Borrowed<I>& indices, const Borrowed<T>& values) {
  const SparseMatrix view{.order = by_rows ? SparseMatrix::Order::csr : SparseMatrix::Order::csc,
                          .rows = rows,
                          .cols = cols,
                          .offsets = to_span(offsets),
                          .indices = to_span(indices),
                          .values = to_span(values)};
  return {.view = view,
          .arrays = {nb::ndarray<nb::ro>(offsets), nb::ndarray<nb::ro>(indices), nb::ndarray<nb::ro>(values)}};
}

void bind_matrix(nb::module_& module) {
  nb::class_<BorrowedMatrix>(module, "Matrix")
      .def_static("dense", &borrow_dense<double>)
      .def_static("dense", &borrow_dense<float>)
      .def_static("sparse", &borrow_sparse<double, std::int64_t>)
      .def_static("sparse", &borrow_sparse<double, std::int32_t>)
      .def_static("sparse", &borrow_sparse<float, std::int64_t>)
      .def_static("sparse", &borrow_sparse<float, std::int32_t>)
      .def_prop_ro("rows", [](const BorrowedMatrix& x) { return std::visit([](auto& m) { return m.rows; }, x.view); })
      .def_prop_ro("cols", [](const BorrowedMatrix& x) { return std::visit([](auto& m) { return m.cols; }, x.view); });

  module.def(
      "predict",
      [](const BorrowedMatrix& x, const Models& coefficients, const Borrowed<double>& intercepts,
         const RunOptions& run) {
        return predict(x.view, {coefficients.data(), coefficients.size()}, to_span(intercepts), run);
      },
      ReleaseGil());
  module.def("far_predictions", [](const Borrowed<double>& predictions, std::pair<double, double> range) {
    return far_predictions(to_span(predictions), range);
  });
}

const RoleField& role_named(std::string_view option) {
  const auto* field = std::ranges::find(role_fields, option, &RoleField::option);
  if (field == role_fields.end()) throw Error("there is no role " + std::string(option));
  return *field;
}

void bind_roles(nb::module_& module) {
  nb::class_<Roles>(module, "Roles")
      .def(nb::init<>())
      .def("name", [](Roles& roles, std::string_view role,
                      std::string name) { roles.*role_named(role).name = std::move(name); })
      .def("give",
           [](Roles& roles, std::string_view role, Column cells) { roles.*role_named(role).values = std::move(cells); })
      .def_rw("drop", &Roles::drop)
      .def_rw("keep", &Roles::keep)
      .def_rw("categorical", &Roles::categorical);
  module.def(
      "role_numbers",
      [](std::string_view role, Column cells) { return role_numbers(role_named(role).role, std::move(cells)); },
      ReleaseGil());
}

void bind_table(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def("__init__",
           [](Column* self, std::vector<double> numbers) { new (self) Column{.numbers = std::move(numbers)}; })
      .def_rw("name", &Column::name)
      .def_prop_ro("rows", &Column::size);

  nb::class_<Table>(module, "Table")
      .def_static(
          "from_arrow",
          [](const nb::capsule& capsule, const Model* model) {
            auto* stream = static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
            const nb::gil_scoped_release released;
            Table table = import_table(stream);
            compose_accents(table, model);
            return table;
          },
          nb::arg("stream"), nb::arg("model").none() = nb::none())
      .def_rw("options", &Table::options)
      .def("refuse", [](Table& table, std::size_t position,
                        std::string why) { table.columns.at(position).unreadable = std::move(why); })
      .def_prop_ro("rows", &Table::rows)
      .def_prop_ro("names", [](const Table& table) { return collect(table.columns, &Column::name); })
      .def("column", [](const Table& table, std::size_t position) { return table.columns.at(position); });

  nb::enum_<Classes>(module, "Classes")
      .value("never", Classes::never)
      .value("unless_proportions", Classes::unless_proportions)
      .value("always", Classes::always)
      .value("if_text", Classes::if_text);

  record<Transforms>(module, "Transforms")
      .def_rw("log_target", &Transforms::log_target)
      .def_rw("squares", &Transforms::squares)
      .def_rw("interactions", &Transforms::interactions)
      .def_rw("classes", &Transforms::classes);
}

/// In the terms of the model, if there is one.
Dataset from_arrays(const BorrowedMatrix& x, const Targets& y, const Column* labels, const RowValues& values,
                    const Column* strata, std::vector<std::string> names, const Transforms& transforms,
                    const Model* model) {
  const Arrays arrays = with_roles({.x = x.view,
                                    .y = {y.data(), y.size()},
                                    .targets = static_cast<Index>(y.shape(1)),
                                    .names = std::move(names),
                                    .y_by_rows = y.stride(1) == 1,
                                    .labels = labels},
                                   values);
  const Dataset data = model != nullptr ? model->dataset(arrays) : Dataset(arrays, transforms);
  return strata != nullptr ? with_strata(data, *strata) : data;
}

/// Takes the columns out of `table`, which spares a copy of them.
Dataset from_table(Table& table, const Roles& roles, const Transforms& transforms) {
  return {std::move(table), roles, transforms};
}

std::vector<std::string> term_names(const Dataset& data) {
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(data.terms()));
  for (Index term = 0; term < data.terms(); ++term) names.push_back(data.term_name(term));
  return names;
}

const Feature feature([](nb::module_& module) {
  bind_matrix(module);
  bind_table(module);
  bind_roles(module);
  nb::class_<Dataset>(module, "Dataset")
      .def_static("from_arrays", &from_arrays, nb::arg("x"), nb::arg("y"), nb::arg("labels").none(), nb::arg("values"),
                  nb::arg("strata").none(), nb::arg("names"), nb::arg("transforms"), nb::arg("model").none(),
                  nb::keep_alive<0, 1>(), ReleaseGil())
      .def_static("from_table", &from_table, ReleaseGil())
      .def_prop_ro("rows", &Dataset::rows)
      .def_prop_ro("rows_without_target", &Dataset::rows_without_target)
      .def_prop_ro("rows_given", &Dataset::rows_given)
      .def_prop_ro("classes", &Dataset::classes)
      .def_prop_ro("target_range", &Dataset::target_range)
      .def_prop_ro("terms", &Dataset::terms)
      .def_prop_ro("targets", &Dataset::targets)
      .def_prop_ro("notices", &Dataset::notices)
      .def("target", &Dataset::target)
      .def("terms_named", &Dataset::terms_named)
      .def("term_names", &term_names);
});

}  // namespace
}  // namespace riata::python
