#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "riata/matrix.hpp"

namespace nb = nanobind;

namespace riata::python {

/// A file adds its part of the module by defining one of these at namespace scope. They run in no set order.
struct Feature {
  explicit Feature(void (*bind)(nb::module_& module)) noexcept;
};

/// For every call that computes. Ctrl-C reaches it through the `RunOptions` that the Python side makes.
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

/// `_core.Matrix`: a view, and the arrays that it reads.
struct BorrowedMatrix {
  MatrixView view;
  std::vector<nb::ndarray<nb::ro>> arrays;
};

template <class T>
using Borrowed = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> to_span(const Borrowed<T>& array) {
  return {array.data(), array.size()};
}

/// `projection` of each item, which Python receives as one array.
template <class Item, class Projection>
auto collect(const std::vector<Item>& items, Projection projection) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Projection, const Item&>>> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(std::invoke(projection, item));
  return values;
}

/// Pickles an object as the values of its writable properties.
nb::tuple reduce_fields(nb::handle object);

/// Binds a plain struct. It can be pickled if its fields are bound by `def_rw`.
template <class T>
nb::class_<T> record(nb::module_& module, const char* name) {
  return nb::class_<T>(module, name).def(nb::init<>()).def("__reduce__", &reduce_fields);
}

}  // namespace riata::python

namespace nanobind::detail {

/// Vectors of numbers cross as NumPy arrays, not as lists.
template <class T>
struct numbers_caster {
  using Array = ndarray<numpy, T, ndim<1>>;
  NB_TYPE_CASTER(std::vector<T>, make_caster<Array>::Name)

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    make_caster<riata::python::Borrowed<T>> array;
    if (!array.from_python(source, flags & ~cast_flags::accepts_none, cleanup)) return false;
    value.assign(array.value.data(), array.value.data() + array.value.size());
    return true;
  }

  static handle from_cpp(Value values, rv_policy /*policy*/, cleanup_list* cleanup) noexcept {
    auto* held = new Value(std::move(values));
    const capsule owner(held, [](void* vector) noexcept { delete static_cast<Value*>(vector); });
    return make_caster<Array>::from_cpp(Array(held->data(), {held->size()}, owner), rv_policy::reference, cleanup);
  }
};

template <>
struct type_caster<std::vector<double>> : numbers_caster<double> {};

template <>
struct type_caster<std::vector<riata::Index>> : numbers_caster<riata::Index> {};

}  // namespace nanobind::detail
