#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/names.hpp"
#include "model/json.hpp"

namespace riata::model_json {
namespace {

/// In the order of `DateOrder`.
constexpr std::array<std::string_view, 4> order_names = {"auto", "dmy", "mdy", "ymd"};
/// In the order of `Zone`.
constexpr std::array<std::string_view, 4> zone_names = {"unknown", "utc", "none", "offset"};

template <class Enum>
Enum named(std::span<const std::string_view> names, const std::string& name, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) damaged("{} is no {}", in_quotes(name), what);
  return static_cast<Enum>(found - names.begin());
}

std::vector<std::string> strings(const Parsed& object, const char* key) {
  std::vector<std::string> found;
  if (!object.contains(key)) return found;
  for (const Parsed& text : field(object, key, &Parsed::is_array)) {
    if (!text.is_string()) damaged("'{}' must hold strings", key);
    found.push_back(text);
  }
  return found;
}

Json notation_to_json(const Notation& notation) {
  Json object = Json::object();
  if (!notation.unit.empty()) object["unit"] = notation.unit;
  if (notation.decimal) object["decimal"] = std::string(1, *notation.decimal);
  if (notation.date_order != DateOrder::automatic)
    object["date_order"] = order_names.at(static_cast<std::size_t>(notation.date_order));
  if (!notation.labels.empty()) object["labels"] = notation.labels;
  if (notation.labels_in_quotes) object["labels_in_quotes"] = true;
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
  if (object.contains("date_order"))
    notation.date_order = named<DateOrder>(order_names, text_of(object, "date_order"), "order of a date");
  notation.labels = strings(object, "labels");
  notation.labels_in_quotes = object.contains("labels_in_quotes") && flag(object, "labels_in_quotes");
  return notation;
}

}  // namespace

void add_conventions(const Conventions& conventions, Json& root) {
  if (!conventions.missing.empty()) root["missing"] = conventions.missing;
  if (!conventions.usual_missing) root["usual_missing"] = false;
  if (conventions.headerless_width > 0) root["headerless_width"] = conventions.headerless_width;
  Json::object_t columns;
  Json::object_t zones;
  for (const auto& [name, notation] : conventions.notations) {
    if (Json object = notation_to_json(notation); !object.empty())
      columns.Container::emplace_back(name, std::move(object));
    if (notation.zone != Zone::unknown)
      zones.Container::emplace_back(name, zone_names.at(std::to_underlying(notation.zone)));
  }
  if (!columns.empty()) root["notations"] = std::move(columns);
  if (!zones.empty()) root["time_zones"] = std::move(zones);
}

Conventions conventions_from_json(const Parsed& root) {
  Conventions conventions{.missing = strings(root, "missing")};
  if (root.contains("usual_missing")) conventions.usual_missing = flag(root, "usual_missing");
  if (root.contains("headerless_width"))
    conventions.headerless_width = field(root, "headerless_width", &Parsed::is_number_unsigned);
  if (root.contains("notations")) {
    for (const auto& [name, object] : field(root, "notations", &Parsed::is_object).items()) {
      if (!object.is_object()) damaged("{} in 'notations' is not an object", in_quotes(name));
      conventions.notations.emplace(name, notation_from_json(object));
    }
  }
  if (root.contains("time_zones")) {
    const Parsed& zones = field(root, "time_zones", &Parsed::is_object);
    for (const auto& [name, zone] : zones.items()) {
      if (!zone.is_string()) damaged("'time_zones' must hold strings");
      conventions.notations[name].zone = named<Zone>(zone_names, zone, "kind of time zone");
    }
  }
  return conventions;
}

}  // namespace riata::model_json
