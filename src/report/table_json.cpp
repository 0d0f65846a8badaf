// A Summary for programs.
#include <nlohmann/json.hpp>

#include "riata/summary.hpp"

namespace riata {

namespace {

using Json = nlohmann::ordered_json;

struct ToJson {
  Json operator()(std::monostate) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

Json rows_json(const Summary::Table& table) {
  Json rows = Json::array();
  for (const std::vector<Summary::Value>& values : table.rows) {
    Json& row = rows.emplace_back(Json::object());
    for (std::size_t j = 0; j < table.columns.size(); ++j) {
      if (!table.columns[j].key.empty()) row[table.columns[j].key] = std::visit(ToJson{}, values.at(j));
    }
  }
  return rows;
}

Json notices_json(const Notices& notices) {
  Json list = Json::array();
  for (const Notice& notice : notices) {
    Json facts = Json::object();
    for (const auto& [name, value] : notice.facts) facts[name] = std::visit(ToJson{}, value);
    list.push_back({{"code", notice.code}, {"message", static_cast<const std::string&>(notice)}, {"facts", facts}});
  }
  return list;
}

}  // namespace

std::string Summary::to_json() const {
  Json json = Json::object();
  for (const Section& section : sections) {
    for (const Fact& fact : section.facts) {
      if (!fact.key.empty()) json[fact.key] = std::visit(ToJson{}, fact.value);
    }
    if (!section.table.key.empty()) json[section.table.key] = rows_json(section.table);
    if (!section.notes_key.empty()) json[section.notes_key] = section.notes;
  }
  if (notices) json["notices"] = notices_json(*notices);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace riata
