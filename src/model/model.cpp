#include "model/model.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "base/run.hpp"
#include "infer/precision.hpp"
#include "loss/metrics.hpp"
#include "model/baseline.hpp"
#include "table/dataset.hpp"

namespace riata {
namespace {

const Encoding& encoding_of(const Model& model) {
  if (!model.encoding) fail("the model is empty: it was neither fitted nor loaded");
  return *model.encoding;
}

void check_family(const Model& model) {
  const Encoding& encoding = *model.encoding;
  const bool several = model.family == Family::multinomial;
  if (model.family == Family::automatic || several != (model.outputs() > 1) ||
      (several && model.loss.classes != model.outputs()))
    fail("the model's family is {}, but it has {}", family_name(model.family), count_of(model.outputs(), "intercept"));
  const Index labels = std::ssize(encoding.classes.levels);
  if (const Index classes = several ? model.outputs() : 2; has_classes(model.family) && labels > 0 && labels != classes)
    fail("the model has {} classes, but {}", classes, count_of(labels, "label"));
  const std::size_t strata = encoding.strata ? encoding.strata->levels.size() : 1;
  if (model.baseline && model.baseline->strata.size() != strata)
    fail("the model needs a baseline hazard for each of its strata, {} in all", strata);
}

}  // namespace

const Encoding& checked_encoding(const Model& model) {
  const Encoding& encoding = encoding_of(model);
  if (std::ssize(model.coefficients) != encoding.terms() * model.outputs() ||
      std::ssize(model.fills) != encoding.terms()) {
    fail("the model has {} terms, but {} coefficients and {} fills", encoding.terms(), model.coefficients.size(),
         model.fills.size());
  }
  if (!intercept_vector(model).allFinite() || !as_vector(model.coefficients).allFinite() ||
      !as_vector(model.fills).allFinite()) {
    fail("the model holds a number that is not finite");
  }
  check_family(model);
  return encoding;
}

Link link_of(const Model& model) {
  switch (model.family) {
    case Family::binomial:
      return Link::logit;
    case Family::multinomial:
      return Link::softmax;
    case Family::poisson:
    case Family::gamma:
    case Family::tweedie:
    case Family::cox:
      return Link::log;
    case Family::gaussian:
    case Family::huber:
    case Family::automatic:
      return model.transforms().log_target ? Link::log : Link::identity;
  }
  std::unreachable();
}

bool has_offset(const Model& model) { return model.encoding->offset.has_value(); }

bool has_exposure(const Model& model) { return model.encoding->exposure.has_value(); }

std::string class_name(const Model& model, Index position) {
  return model.classes().empty() ? std::to_string(position) : model.classes()[position];
}

Eigen::Map<const Matrix> coefficient_matrix(const Model& model) {
  return {model.coefficients.data(), model.outputs(), std::ssize(model.coefficients) / model.outputs()};
}

Eigen::Map<const Vector> intercept_vector(const Model& model) {
  return {model.intercepts.empty() ? &model.intercept : model.intercepts.data(), model.outputs()};
}

std::vector<double> coefficient_sizes(const Model& model) {
  return to_std(coefficient_matrix(model).cwiseAbs().colwise().maxCoeff().transpose());
}

Matrix level_effects(const Model& model, const Input& input) {
  Matrix effects(model.outputs(), 1 + input.width());
  effects.rightCols(input.width()) = coefficient_matrix(model).middleCols(input.first_term, input.width());
  effects.col(0) = effects.rightCols(input.width()) * as_vector(model.fills).segment(input.first_term, input.width());
  return effects;
}

Matrix linear_predictors(const Model& model, const Dataset& data) {
  const Dataset::Contents& rows = data.contents();
  const std::vector<double> sizes = coefficient_sizes(model);
  Indices used;
  for (Index term = 0; term < data.terms(); ++term) {
    if (sizes[term] != 0) used.push_back(term);
  }
  const auto design = rows.terms.incomplete.empty() ? rows.design : rows.design->filled(as_vector(model.fills));
  const Sample present = Sample::of(design->rows(), rows.weights);
  const Sample sample{.size = present.size, .rows = present.rows};
  const Matrix sums = design->multiply(sample, Vector::Zero(design->cols()), used,
                                       coefficient_matrix(model)(Eigen::all, used).transpose());
  if (!sums.allFinite()) reject_values(*design, sample);
  Matrix eta = intercept_vector(model).transpose().replicate(design->rows(), 1);
  for (Index i = 0; i < sample.size; ++i) eta.row(sample.row(i)) += sums.row(i);
  if (rows.offset.size() > 0) eta.colwise() += rows.offset;
  return eta;
}

Matrix means_of(const Model& model, const ConstMatrixRef& eta) {
  if (link_of(model) == Link::identity) return eta;
  if (link_of(model) == Link::log) return eta.unaryExpr([](double value) { return std::exp(value); });
  return make_loss(model.family, model.loss)->inverse_link(eta);
}

std::string Model::term_name(Index term) const { return encoding_of(*this).term_name(term); }

std::vector<ModelColumn> Model::columns() const {
  const Encoding& own = checked_encoding(*this);
  const std::vector<bool> needed = own.needed_columns(coefficient_sizes(*this));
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

Column::Kind Model::class_kind() const { return encoding_of(*this).classes.kind; }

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
          .loss = path.loss,
          .intercepts = solution.intercepts};
}

Model make_model(const Dataset& data, const Path& path, std::size_t position, const Options& options) {
  Model model = make_model(data.contents().encoding, path, position, options);
  if (model.family == Family::cox)
    model.baseline = std::make_shared<const BaselineHazard>(baseline_hazard(model, data));
  const bool exact = model.family == Family::gaussian ? path.rank >= 0 && !data.contents().filled_rows.empty()
                                                      : options.solver.method == Solver::automatic;
  if (exact && model.lambda == 0 && model.lower.empty() && model.upper.empty() &&
      model.certificate.status == Status::converged) {
    const Run run(options.run);
    model.precision = measure_precision(data, model);
  }
  return model;
}

}  // namespace riata
