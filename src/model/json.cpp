#include "model/json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "linalg/types.hpp"
#include "model/baseline.hpp"
#include "model/model.hpp"
#include "riata/convergence.hpp"
#include "table/cells.hpp"
#include "table/frame.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

using namespace model_json;

constexpr int format_version = 2;
constexpr Index most_unnamed_columns = std::numeric_limits<std::int32_t>::max();

/// A number, or with several outputs an array.
Json by_output(const ConstVectorRef& values) { return values.size() == 1 ? Json(values[0]) : Json(to_std(values)); }

/// `values` has a column for each term.
Json by_term(const Encoding& encoding, const ConstMatrixRef& values, const std::function<bool(Index)>& wanted) {
  Json::object_t object;
  for (Index term = 0; term < encoding.terms(); ++term) {
    // Term names are all different, so the ordered map's search for an equal one is skipped.
    if (wanted(term)) object.Container::emplace_back(encoding.term_name(term), by_output(values.col(term)));
  }
  return object;
}

Json range_to_json(const Extent& range) { return Json::array({range.least, range.greatest}); }

/// Empty if the object has none.
Extent range_from_json(const Parsed& object, const char* key) {
  if (!object.contains(key)) return {};
  const Parsed& ends = field(object, key, &Parsed::is_array);
  if (ends.size() != 2 || !ends[0].is_number() || !ends[1].is_number() || ends[0] > ends[1])
    damaged("'{}' must be two numbers, the least first", key);
  return {.least = ends[0], .greatest = ends[1]};
}

Json input_to_json(const Input& input) {
  Json column{{"name", input.name}, {"kind", kind_name(input.kind)}};
  if (!input.categorical()) return column;
  column["levels"] = input.levels;
  column["missing_level"] = input.missing_level;
  return column;
}

Json columns_to_json(const Encoding& encoding) {
  if (encoding.inputs.empty()) return encoding.unnamed;
  Json columns = Json::array();
  for (const Input& input : encoding.inputs) columns.push_back(input_to_json(input));
  for (std::size_t column = 0; column < encoding.ranges.size(); ++column) {
    if (!encoding.ranges[column].empty()) columns[column]["range"] = range_to_json(encoding.ranges[column]);
  }
  return columns;
}

Json certificate_to_json(const Certificate& certificate) {
  return {{"kind", certificate.kind == Certificate::Kind::duality_gap ? "duality_gap" : "optimality_residual"},
          {"gap", certificate.gap},
          {"objective", certificate.objective},
          {"converged", certificate.status == Status::converged},
          {"status", status_name(certificate.status)}};
}

Column::Kind kind_from_json(const std::string& name) {
  using enum Column::Kind;
  for (const Column::Kind kind : {number, boolean, date, text}) {
    if (kind_name(kind) == name) return kind;
  }
  damaged("{} is no kind of column", in_quotes(name));
}

Input input_from_json(const Parsed& column) {
  Input input{.name = text_of(column, "name"), .kind = kind_from_json(text_of(column, "kind"))};
  if (input.kind != Column::Kind::text && !column.contains("levels")) return input;
  const Parsed& listed = field(column, "levels", &Parsed::is_array);
  LevelIndex levels;
  for (const Parsed& level : listed) {
    if (level.is_string()) levels.add(level.get_ref<const std::string&>());
  }
  input.levels = std::move(levels).levels();
  if (listed.empty() || listed.size() != input.levels.size()) {
    damaged("the levels of column {} must be one or more different strings", in_quotes(input.name));
  }
  input.missing_level = flag(column, "missing_level");
  return input;
}

Product product_from_json(const Parsed& pair, const Encoding& encoding) {
  const auto is_numeric_column = [&](const Parsed& position) {
    return position.is_number_unsigned() &&
           position.get<std::size_t>() < static_cast<std::size_t>(encoding.columns()) &&
           (encoding.inputs.empty() || !encoding.inputs[position.get<std::size_t>()].categorical());
  };
  if (!pair.is_array() || pair.size() != 2 || !std::ranges::all_of(pair, is_numeric_column)) {
    damaged("each of 'products' must be the positions of two numeric columns");
  }
  return {.left = pair[0], .right = pair[1]};
}

/// The classes or the strata.
Input labels_from_json(const Parsed& root, const char* key) {
  Input labels = input_from_json(field(root, key, &Parsed::is_object));
  if (!labels.categorical() || labels.missing_level) damaged("'{}' must list its 'levels'", key);
  return labels;
}

constexpr std::array named_roles{std::pair{"offset", &Encoding::offset}, std::pair{"exposure", &Encoding::exposure},
                                 std::pair{"event", &Encoding::event}};

Encoding encoding_from_json(const Parsed& root) {
  Encoding encoding{.target = text_of(root, "target"),
                    .transforms = {.log_target = flag(root, "log_target"),
                                   .squares = flag(root, "squares"),
                                   .interactions = flag(root, "interactions")},
                    .target_range = range_from_json(root, "target_range")};
  if (root.contains("classes")) {
    encoding.classes = labels_from_json(root, "classes");
    encoding.transforms.classes = Classes::always;
  }
  if (root.contains("strata")) encoding.strata = labels_from_json(root, "strata");
  for (const auto& [key, name] : named_roles) {
    if (root.contains(key)) encoding.*name = text_of(root, key);
  }
  if (root.contains("first_index")) {
    const std::size_t first = field(root, "first_index", &Parsed::is_number_unsigned);
    if (first > most_unnamed_columns) damaged("'first_index' is {}", first);
    encoding.first_index = static_cast<int>(first);
  }
  if (root.contains("columns") && root["columns"].is_number_integer()) {
    encoding.unnamed = root["columns"];
  } else {
    for (const Parsed& column : field(root, "columns", &Parsed::is_array)) {
      encoding.inputs.push_back(input_from_json(column));
      encoding.ranges.push_back(range_from_json(column, "range"));
    }
  }
  if (encoding.columns() < 1 || encoding.columns() > most_unnamed_columns)
    damaged("it has {} columns", encoding.columns());
  for (const Parsed& pair : field(root, "products", &Parsed::is_array)) {
    encoding.products.push_back(product_from_json(pair, encoding));
  }
  encoding.name_terms();
  return encoding;
}

/// Finds terms by name. Unnamed columns may be millions, so theirs are parsed and not listed.
class TermFinder {
 public:
  explicit TermFinder(const Encoding& encoding) : encoding_(&encoding) {
    for (Index term = encoding.unnamed; term < encoding.terms(); ++term)
      listed_.emplace(encoding.term_name(term), term);
  }

  [[nodiscard]] std::optional<Index> find(const std::string& name) const {
    if (const auto found = listed_.find(name); found != listed_.end()) return found->second;
    const Index term =
        name.empty() ? -1 : std::max(std::strtoll(&name[1], nullptr, 10), -1LL) - encoding_->first_index.value_or(0);
    if (term < 0 || term >= encoding_->unnamed || encoding_->term_name(term) != name) return std::nullopt;
    return term;
  }

 private:
  const Encoding* encoding_;
  std::unordered_map<std::string, Index> listed_;
};

std::vector<double> values_from_json(const Parsed& root, const char* key, const TermFinder& finder, Index terms,
                                     Index outputs = 1) {
  std::vector<double> values(terms * outputs);
  const Parsed& object = field(root, key, &Parsed::is_object);
  for (const auto& [name, value] : object.items()) {
    const std::optional<Index> term = finder.find(name);
    if (!term) damaged("'{}' has the term {}, which none of its columns makes", key, in_quotes(name));
    if (outputs > 1) {
      std::ranges::copy(numbers_from_json(object, name.c_str(), outputs), values.begin() + *term * outputs);
    } else if (value.is_number()) {
      values[*term] = value;
    } else {
      damaged("{} in '{}' is not a number", in_quotes(name), key);
    }
  }
  return values;
}

void read_intercepts(const Parsed& root, Model& model) {
  if (model.family != Family::multinomial) {
    model.intercept = number(root, "intercept");
    return;
  }
  model.loss.classes = std::max(std::ssize(field(root, "intercept", &Parsed::is_array)), Index{2});
  model.intercepts = numbers_from_json(root, "intercept", model.loss.classes);
  model.intercept = model.intercepts.front();
}

/// An optional list of one value, or of one for each term. Null stands for `otherwise`, as JSON has no infinity.
std::vector<double> per_term_from_json(const Parsed& root, const char* key, Index terms, double otherwise) {
  std::vector<double> values;
  if (!root.contains(key)) return values;
  for (const Parsed& value : field(root, key, &Parsed::is_array)) {
    if (!value.is_number() && !value.is_null()) damaged("'{}' must hold numbers", key);
    values.push_back(value.is_null() ? otherwise : value.get<double>());
  }
  if (values.size() != 1 && std::ssize(values) != terms) damaged("'{}' must have one value, or one for each term", key);
  return values;
}

Status status_from_json(const Parsed& certificate) {
  if (flag(certificate, "converged")) return Status::converged;
  if (!certificate.contains("status")) return Status::iteration_limit;  // Format 1 knew no other reason.
  const std::string name = text_of(certificate, "status");
  for (const Status status : {Status::iteration_limit, Status::precision_limit, Status::stopped, Status::separated}) {
    if (name == status_name(status)) return status;
  }
  damaged("{} is no reason why a fit has not converged", in_quotes(name));
}

Certificate certificate_from_json(const Parsed& object) {
  // JSON has no NaN or infinity, so a figure that was one is null.
  const auto figure = [&](const char* key) {
    return field(object, key, &Parsed::is_primitive).is_null() ? undefined : number(object, key);
  };
  const std::string kind = text_of(object, "kind");
  if (kind != "duality_gap" && kind != "optimality_residual") damaged("{} is no kind of certificate", in_quotes(kind));
  return {.kind = kind == "duality_gap" ? Certificate::Kind::duality_gap : Certificate::Kind::optimality_residual,
          .gap = figure("gap"),
          .objective = figure("objective"),
          .status = status_from_json(object)};
}

Parsed parse(std::string_view text) {
  try {
    return Parsed::parse(text);
  } catch (const Parsed::parse_error& error) {
    if (!text.contains("\"format_version\"")) fail("this is not a riata model, which is JSON");
    damaged("its JSON {} at byte {}", error.byte > text.size() ? "is cut short" : "has a fault", error.byte);
  } catch (const Parsed::out_of_range&) {
    damaged("it holds a number too large for a double");
  }
}

}  // namespace

std::string Model::to_json() const {
  const Encoding& own = checked_encoding(*this);
  const std::vector<double> sizes = coefficient_sizes(*this);
  const auto in_use = [&](Index term) { return sizes[term] != 0; };
  Json products = Json::array();
  for (const Product& product : own.products) products.push_back(Json::array({product.left, product.right}));
  Json root = {
      {"format_version", format_version},
      {"target", own.target},
      {"family", nullptr},
      {"log_target", own.transforms.log_target},
      {"intercept", by_output(intercept_vector(*this))},
      {"coefficients", by_term(own, coefficient_matrix(*this), in_use)},
      {"lambda", lambda},
      {"l1_ratio", l1_ratio},
      {"fit_intercept", fit_intercept},
      {"standardize", standardize},
      {"certificate", certificate_to_json(certificate)},
      {"columns", columns_to_json(own)},
      {"squares", own.transforms.squares},
      {"interactions", own.transforms.interactions},
      {"products", std::move(products)},
      {"fills", by_term(own, as_vector(fills).transpose(), [&](Index term) { return has_names() || in_use(term); })}};
  add_family(*this, root);
  if (!own.target_range.empty()) root["target_range"] = range_to_json(own.target_range);
  if (own.classes.categorical()) root["classes"] = input_to_json(own.classes);
  if (own.strata) root["strata"] = input_to_json(*own.strata);
  for (const auto& [key, name] : named_roles) {
    if (const std::optional<std::string>& column = own.*name) root[key] = *column;
  }
  if (!penalty_factors.empty()) root["penalty_factors"] = penalty_factors;
  if (!lower.empty()) root["lower"] = lower;
  if (!upper.empty()) root["upper"] = upper;
  if (own.first_index) root["first_index"] = *own.first_index;
  if (!weights_column.empty()) root["weights_column"] = weights_column;
  add_conventions(conventions, root);
  try {
    std::string text = root.dump(2);
    // Their numbers may be half a million, so they do not get a line each.
    if (precision) text.insert(text.rfind('\n'), ",\n  \"precision\": " + precision_to_json(*precision).dump());
    if (baseline) text.insert(text.rfind('\n'), ",\n  \"baseline\": " + baseline_to_json(*baseline).dump());
    return text + '\n';
  } catch (const Json::type_error&) {
    fail("the model cannot be saved: a column's name or level is not valid UTF-8");
  }
}

Model Model::from_json(std::string_view text) {
  const Parsed root = parse(text);
  if (!root.contains("format_version")) fail("this is not a riata model: it has no 'format_version'");
  const double version = number(root, "format_version");
  if (version > format_version) {
    fail("the model has format version {}, and this riata reads versions up to {}; use a newer riata", version,
         format_version);
  }
  if (version < 1 || version != std::trunc(version)) damaged("'format_version' is {}", version);
  const auto encoding = std::make_shared<const Encoding>(encoding_from_json(root));
  const TermFinder finder(*encoding);
  Model model{.encoding = encoding,
              .lambda = number(root, "lambda"),
              .l1_ratio = number(root, "l1_ratio"),
              .fit_intercept = flag(root, "fit_intercept"),
              .standardize = flag(root, "standardize"),
              .penalty_factors = per_term_from_json(root, "penalty_factors", encoding->terms(), 1),
              .lower = per_term_from_json(root, "lower", encoding->terms(), -infinity),
              .upper = per_term_from_json(root, "upper", encoding->terms(), infinity),
              .fills = values_from_json(root, "fills", finder, encoding->terms()),
              .certificate = certificate_from_json(field(root, "certificate", &Parsed::is_object)),
              .conventions = conventions_from_json(root)};
  protect_levels(*model.encoding, model.conventions);
  if (version > 1) read_family(root, model);
  read_intercepts(root, model);
  model.coefficients = values_from_json(root, "coefficients", finder, encoding->terms(), model.outputs());
  if (root.contains("weights_column")) model.weights_column = text_of(root, "weights_column");
  for (const auto& [name, value] : root["coefficients"].items()) {
    if (value != 0 && !root["fills"].contains(name)) damaged("'fills' lacks the term {}", in_quotes(name));
  }
  if (root.contains("precision")) {
    const Parsed& saved = field(root, "precision", &Parsed::is_object);
    model.precision = std::make_shared<const CovarianceFactor>(precision_from_json(saved, encoding->terms()));
  }
  if (root.contains("baseline"))
    model.baseline =
        std::make_shared<const BaselineHazard>(baseline_from_json(field(root, "baseline", &Parsed::is_array)));
  checked_encoding(model);
  return model;
}

}  // namespace riata
