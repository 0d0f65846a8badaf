// Any text gives an Error, or a model that is saved and loaded unchanged, predicts and exports.

#include "riata/model.hpp"

#include "fuzz.hpp"
#include "riata/export.hpp"

namespace riata::fuzz {
namespace {

constexpr std::size_t most_terms = 10'000;  // A few bytes may declare millions of columns, which only slows the search.

Table one_row(const Model& model) {
  Table table;
  for (const ModelColumn& column : model.columns()) {
    table.columns.push_back(column.kind == Column::Kind::text
                                ? Column{.name = column.name, .kind = column.kind, .codes = {0}, .levels = {"a"}}
                                : Column{.name = column.name, .kind = column.kind, .numbers = {1}});
  }
  return table;
}

void use(const Model& model) {
  const std::string saved = model.to_json();
  try {
    require(Model::from_json(saved).to_json() == saved, "saving and loading changes nothing");
  } catch (const Error&) {
    require(false, "a saved model loads");
  }
  require(std::ssize(model.predict(one_row(model), {.threads = 1}).values) == model.outputs(),
          "a row gets a prediction");
  require(!export_c(model).empty() && !export_sql(model).empty(), "a model exports");
}

}  // namespace
}  // namespace riata::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const riata::Model model = riata::Model::from_json(riata::fuzz::as_text(data, size));
    if (model.coefficients.size() <= riata::fuzz::most_terms) riata::fuzz::use(model);
  } catch (const riata::Error&) {
    return 0;
  }
  return 0;
}
