#pragma once

#include <nanobind/stl/map.h>

#include <map>
#include <string>

#include "binding.hpp"
#include "riata/roles.hpp"

namespace riata::python {

/// The numbers that go with each row of an array, by the name of their role's option.
using RowValues = std::map<std::string, Borrowed<double>, std::less<>>;

/// The result borrows the values.
inline Arrays with_roles(Arrays arrays, const RowValues& values) {
  for (const RoleField& field : role_fields) {
    if (const auto found = values.find(field.option); found != values.end())
      arrays.*field.numbers = to_span(found->second);
  }
  return arrays;
}

}  // namespace riata::python
