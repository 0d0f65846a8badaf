#pragma once

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "riata/model.hpp"
#include "solve/direct/covariance_factor.hpp"

/// The parts of a model file.
namespace riata::model_json {

using Json = nlohmann::ordered_json;
using Parsed = nlohmann::json;  // Ordered objects take quadratic time to parse.

template <class... Args>
[[noreturn]] void damaged(fmt::format_string<Args...> cause, Args&&... args) {
  fail("the model is damaged: {}", fmt::format(cause, std::forward<Args>(args)...));
}

/// The member of an object, which must pass the given test of its type.
inline const Parsed& field(const Parsed& object, const char* key, bool (Parsed::*is_right)() const noexcept) {
  const auto found = object.find(key);
  if (found == object.end()) damaged("'{}' is missing", key);
  if (!((*found).*is_right)()) damaged("'{}' cannot be a JSON {}", key, found->type_name());
  return *found;
}

inline double number(const Parsed& object, const char* key) { return field(object, key, &Parsed::is_number); }

inline bool flag(const Parsed& object, const char* key) { return field(object, key, &Parsed::is_boolean); }

inline std::string text_of(const Parsed& object, const char* key) { return field(object, key, &Parsed::is_string); }

inline std::vector<double> numbers_from_json(const Parsed& object, const char* key, Index count) {
  const Parsed& numbers = field(object, key, &Parsed::is_array);
  if (std::ssize(numbers) != count || !std::all_of(numbers.begin(), numbers.end(), std::mem_fn(&Parsed::is_number))) {
    damaged("'{}' must hold {} numbers", key, count);
  }
  return numbers;
}

/// The family, with the settings that it has.
void add_family(const Model& model, Json& root);
void read_family(const Parsed& root, Model& model);

Json baseline_to_json(const BaselineHazard& baseline);
BaselineHazard baseline_from_json(const Parsed& strata);

/// Each of their fields is optional, and is left out where it has its default.
void add_conventions(const Conventions& conventions, Json& root);
Conventions conventions_from_json(const Parsed& root);

Json precision_to_json(const CovarianceFactor& precision);
CovarianceFactor precision_from_json(const Parsed& object, Index terms);

}  // namespace riata::model_json
