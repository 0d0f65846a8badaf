#include "model/model.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "loss/loss.hpp"
#include "table/dataset.hpp"

namespace riata {
namespace {

const Encoding& encoding_of(const Model& model) {
  if (!model.encoding) fail("the model is empty: it was neither fitted nor loaded");
  return *model.encoding;
}

}  // namespace

const Encoding& checked_encoding(const Model& model) {
  const Encoding& encoding = encoding_of(model);
  if (std::ssize(model.coefficients) != encoding.terms() || std::ssize(model.fills) != encoding.terms()) {
    fail("the model has {} terms, but {} coefficients and {} fills", encoding.terms(), model.coefficients.size(),
         model.fills.size());
  }
  if (!std::isfinite(model.intercept) || !as_vector(model.coefficients).allFinite() ||
      !as_vector(model.fills).allFinite()) {
    fail("the model holds a number that is not finite");
  }
  return encoding;
}

void apply_inverse_link(const Model& model, std::span<double> values) {
  Eigen::Map<Vector> eta(values.data(), std::ssize(values));
  if (model.family != Family::gaussian) eta = make_loss(model.family, model.loss)->inverse_link(eta);
  if (!model.transforms().log_target) return;
  for (double& value : values) value = std::exp(value);
}

double unknown_level_effect(const Model& model, const Input& input) {
  return as_vector(model.coefficients)
      .segment(input.first_term, input.width())
      .dot(as_vector(model.fills).segment(input.first_term, input.width()));
}

std::string Model::term_name(Index term) const { return encoding_of(*this).term_name(term); }

std::vector<ModelColumn> Model::columns() const {
  const Encoding& own = checked_encoding(*this);
  const std::vector<bool> needed = own.needed_columns(coefficients);
  std::vector<ModelColumn> found;
  found.reserve(needed.size());
  for (Index column = 0; column < own.columns(); ++column) {
    found.push_back({.name = own.column_name(column),
                     .kind = has_names() ? own.inputs[column].kind : Column::Kind::number,
                     .needed = needed[column]});
  }
  return found;
}

bool Model::has_names() const { return !encoding_of(*this).inputs.empty(); }

std::optional<int> Model::first_index() const { return encoding_of(*this).first_index; }

const std::string& Model::target() const { return encoding_of(*this).target; }

const std::vector<std::string>& Model::classes() const { return encoding_of(*this).classes.levels; }

Transforms Model::transforms() const { return encoding_of(*this).transforms; }

void Model::save(const std::filesystem::path& file) const { replace_file(file, to_json()); }

Model Model::load(const std::filesystem::path& file) {
  const std::string text = read_file(file);
  try {
    return from_json(text);
  } catch (const Error& error) {
    fail("cannot load {}: {}", in_quotes(file.string()), error.what());
  }
}

Model make_model(std::shared_ptr<const Encoding> encoding, const Path& path, std::size_t position,
                 const Options& options) {
  if (position >= path.solutions.size()) {
    fail("position is {}, but the path has {}", position, count_of(std::ssize(path.solutions), "solution"));
  }
  if (path.terms != encoding->terms())
    fail("the path has {} terms, but the data has {}", path.terms, encoding->terms());
  const Solution& solution = path.solutions[position];
  const Conventions& conventions = encoding->conventions;
  return {.encoding = std::move(encoding),
          .lambda = solution.lambda,
          .l1_ratio = path.l1_ratio,
          .fit_intercept = options.fit_intercept,
          .standardize = options.standardize,
          .penalty_factors = options.penalty.factors,
          .lower = options.penalty.lower,
          .upper = options.penalty.upper,
          .intercept = solution.intercept,
          .coefficients = solution.dense(path.terms),
          .fills = path.means,
          .certificate = solution.certificate,
          .precision = solution.lambda == 0 ? path.precision : nullptr,
          .conventions = conventions,
          .family = path.family,
          .loss = path.loss};
}

Model make_model(const Dataset& data, const Path& path, std::size_t position, const Options& options) {
  return make_model(data.contents().encoding, path, position, options);
}

}  // namespace riata
