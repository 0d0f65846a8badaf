#include <algorithm>
#include <array>

#include "base/names.hpp"
#include "model/json.hpp"

namespace riata::model_json {
namespace {

/// In the order of `DateOrder`.
constexpr std::array<std::string_view, 4> order_names = {"auto", "dmy", "mdy", "ymd"};

Json notation_to_json(const Notation& notation) {
  Json object = Json::object();
  if (!notation.unit.empty()) object["unit"] = notation.unit;
  if (notation.decimal) object["decimal"] = std::string(1, *notation.decimal);
  if (notation.date_order != DateOrder::automatic)
    object["date_order"] = order_names.at(static_cast<std::size_t>(notation.date_order));
  return object;
}

Notation notation_from_json(const Parsed& object) {
  Notation notation;
  if (object.contains("unit")) notation.unit = text_of(object, "unit");
  if (object.contains("decimal")) {
    const std::string mark = text_of(object, "decimal");
    if (mark != "." && mark != ",") damaged("{} is no decimal mark", in_quotes(mark));
    notation.decimal = mark.front();
  }
  if (object.contains("date_order")) {
    const std::string order = text_of(object, "date_order");
    const auto* const found = std::ranges::find(order_names, order);
    if (found == order_names.end()) damaged("{} is no order of a date", in_quotes(order));
    notation.date_order = static_cast<DateOrder>(found - order_names.begin());
  }
  return notation;
}

}  // namespace

void add_conventions(const Conventions& conventions, Json& root) {
  if (!conventions.missing.empty()) root["missing"] = conventions.missing;
  if (!conventions.usual_missing) root["usual_missing"] = false;
  Json::object_t columns;
  for (const auto& [name, notation] : conventions.notations)
    columns.Container::emplace_back(name, notation_to_json(notation));
  if (!columns.empty()) root["notations"] = std::move(columns);
}

Conventions conventions_from_json(const Parsed& root) {
  Conventions conventions;
  if (root.contains("missing")) {
    for (const Parsed& spelling : field(root, "missing", &Parsed::is_array)) {
      if (!spelling.is_string()) damaged("'missing' must hold strings");
      conventions.missing.push_back(spelling);
    }
  }
  if (root.contains("usual_missing")) conventions.usual_missing = flag(root, "usual_missing");
  if (root.contains("notations")) {
    for (const auto& [name, object] : field(root, "notations", &Parsed::is_object).items()) {
      if (!object.is_object()) damaged("{} in 'notations' is not an object", in_quotes(name));
      conventions.notations.emplace(name, notation_from_json(object));
    }
  }
  return conventions;
}

}  // namespace riata::model_json
