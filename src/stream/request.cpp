#include "stream/request.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"
#include "fit/settle.hpp"
#include "linalg/lapack.hpp"
#include "rows/memory_rows.hpp"
#include "select/folds.hpp"
#include "simd/doubled.hpp"
#include "stream/batch.hpp"
#include "table/frame.hpp"

namespace riata {
namespace {

using Kind = Request::Kind;

/// The correlations, the mean and the mean square, as sums.
Answer residual_sums(const Request& request, const Design& x, const Matrix& y, const Sample& sample) {
  Vector rounding;
  const Rows::Residual sums = precise_residual_sums(x, sample, request.centre.head(x.cols()), y.col(0),
                                                    request.intercept, request.b, &rounding);
  Answer found{.total = Matrix(x.cols() + 2, 1), .rounding = Matrix(x.cols() + 2, 1)};
  found.total << sums.correlations, sums.mean, sums.mean_square;
  found.rounding << rounding, 0;
  return found;
}

Answer loss_sums(const Request& request, const Dataset::Contents& batch, const Sample& sample) {
  MemoryRows rows(
      batch, sample,
      {.mean = request.fill, .centre = request.centre.head(batch.terms.count), .curvature = request.curvature});
  const auto loss = make_loss(request.path.family, request.path.loss);
  const Rows::Predictors at{request.left, request.b, request.levels};
  const double weight = sample.total_weight();
  if (request.kind == Kind::hessian)
    return {.total = weight * rows.hessian(*loss, 0, at, request.right, request.share)};
  Answer found;
  add_scaled(found.evaluations, rows.evaluate(*loss, 0, at), weight);
  return found;
}

Answer answer_for_rows(const Request& request, const Dataset::Contents& batch, const Indices& rows) {
  if (request.kind == Kind::sums) return {.sums = Sums::of(batch, {{0, rows}})};
  const bool whole = std::ssize(rows) == batch.y.rows();
  const Sample sample = Sample::of(batch.y.rows(), batch.weights, whole ? nullptr : &rows);
  if (request.kind == Kind::evaluation || request.kind == Kind::hessian) return loss_sums(request, batch, sample);
  if (request.kind == Kind::errors) {
    MemoryRows own(batch, sample, true);
    return {.errors = ErrorSums::of(own, request.path, request.metric)};
  }
  const std::shared_ptr<const Design> x = filled_design(batch, request.fill);
  if (request.kind == Kind::factor) return {.factors = {triangular_factor(*x, sample, request.centre, batch.y)}};
  if (request.kind == Kind::residual) return residual_sums(request, *x, batch.y, sample);
  if (request.kind == Kind::products) {
    const DoubledMatrix sums = precise_product_sums(*x, sample, request.centre, batch.y, 0, request.left);
    return {.total = sums.unaryExpr([](Doubled sum) { return sum.high; }),
            .rounding = sums.unaryExpr([](Doubled sum) { return sum.low; })};
  }
  const Vector centre = request.centre.head(x->cols());
  if (request.kind == Kind::cross) return {.total = x->cross(sample, centre, request.left, request.right)};
  Matrix residuals = x->multiply(sample, centre, request.left, request.b);
  residuals.colwise() -= sample.shifted(batch.y, request.centre.tail(1)).col(0);
  return {.total = x->correlate(sample, centre, residuals)};
}

/// Of the terms, the indicators of those in `request.left`, the target and a column of ones.
Answer factor_parts(const Request& request, const Dataset::Contents& batch, std::span<const Indices> parts) {
  const Index rows = batch.y.rows();
  Matrix others = Matrix::Zero(rows, std::ssize(request.left) + 2);
  others.rightCols(2) << batch.y, Vector::Ones(rows);
  Index indicator = batch.terms.count;
  for (const Terms::Incomplete& incomplete : batch.terms.incomplete) {
    const Index place = std::ranges::lower_bound(request.left, incomplete.term) - request.left.begin();
    batch.design->read_columns({.size = rows}, Vector::Zero(batch.design->cols()), {&indicator, 1}, others.col(place));
    ++indicator;
  }
  Answer found{.factors = std::vector<Matrix>(parts.size())};
  parallel_for(std::ssize(parts), [&](Index part) {
    if (parts[part].empty()) return;
    const Vector centre = request.b.col(part);
    found.factors[part] = triangular_factor(*filled_design(batch, centre.head(batch.terms.count)),
                                            Sample::of(rows, batch.weights, &parts[part]), centre, others);
  });
  return found;
}

/// Adds a batch's share to `total` itself where that is large.
void answer(const Request& request, const Dataset::Contents& batch, const std::vector<Indices>& parts, Answer& total) {
  if (request.kind == Kind::part_sums) return total.add({.sums = Sums::of(batch, by_part(parts))});
  if (request.kind == Kind::part_factors) return total.add(factor_parts(request, batch, parts));
  if (request.kind == Kind::part_terms) {
    total.term_moments.resize(parts.size());
    return parallel_for(std::ssize(parts), [&](Index part) {
      if (parts[part].empty()) return;
      total.term_moments[part] += TermMoments::of(batch, Sample::of(batch.y.rows(), batch.weights, &parts[part]));
    });
  }
  Indices rows;
  for (const int part : request.parts) rows.append_range(parts[part]);
  if (!rows.empty()) total.add(answer_for_rows(request, batch, rows));
}

/// The levels of a target whose order is its own.
std::vector<std::string> own_order(const Column* target) {
  return target != nullptr && target->ordered ? target->levels : std::vector<std::string>();
}

const Column* target_column(const Table& table, const Roles& roles) {
  if (roles.target_values) return &*roles.target_values;
  const std::optional<std::size_t> position = find_roles(column_names(table), roles)[Role::target];
  return position ? &table.columns[*position] : nullptr;
}

const Input* agreed_classes(const Pass& pass) { return pass.agreement.classes ? &*pass.agreement.classes : nullptr; }

}  // namespace

void add_counts(Indices& counts, IndexSpan more) {
  counts.resize(std::max(counts.size(), more.size()));
  for (std::size_t k = 0; k < more.size(); ++k) counts[k] += more[k];
}

void Answer::add(Answer later) {
  survey.check_like(later.survey, true);
  survey += later.survey;
  for (const auto& [group, rows] : later.groups) groups[group] += rows;
  sums.add(std::move(later.sums));
  add_scaled(evaluations, later.evaluations, 1);
  errors += later.errors;
  term_moments.resize(std::max(term_moments.size(), later.term_moments.size()));
  for (std::size_t k = 0; k < later.term_moments.size(); ++k) term_moments[k] += later.term_moments[k];
  factors.resize(std::max(factors.size(), later.factors.size()));
  for (std::size_t k = 0; k < later.factors.size(); ++k) stack_triangular(factors[k], std::move(later.factors[k]));

  if (total.size() == 0) {
    total = std::move(later.total);
    rounding = std::move(later.rounding);
  } else if (later.rounding.size() > 0) {
    for (Index j = 0; j < rounding.size(); ++j) {
      const simd::Doubled sum = simd::Doubled{total(j), rounding(j)} + simd::Doubled{later.total(j), later.rounding(j)};
      total(j) = sum.high;
      rounding(j) = sum.low;
    }
  } else if (later.total.size() > 0) {
    total += later.total;
  }
}

void Answers::add(Answers later) {
  batch_rows.append_range(later.batch_rows);
  class_rows.append_range(later.class_rows);
  cells.merge(later.cells);
  deferred = deferred || later.deferred;
  each.resize(std::max(each.size(), later.each.size()));
  for (std::size_t k = 0; k < later.each.size(); ++k) each[k].add(std::move(later.each[k]));
}

void Answers::add(const Pass& pass, Table table, const Roles& roles, const BatchStart& start) {
  each.resize(pass.requests.size());
  Index& rows = batch_rows.emplace_back(0);
  class_rows.emplace_back();
  const Agreement& agreement = pass.agreement;
  if (!read_block(table, roles, agreement.cells, cells)) {
    deferred = true;
    return;
  }
  std::vector<std::string> order = own_order(pass.is_survey() ? target_column(table, roles) : nullptr);
  Observations batch =
      table_batch(std::move(table), roles, agreement.encoding.transforms, start.rows_before, agreed_classes(pass));
  rows = batch.rows();
  if (pass.is_survey()) {
    Survey survey = Survey::of(batch, pass.requests[0].left);
    survey.targets.order = std::move(order);
    each[0].add({.survey = std::move(survey)});
    for (const double group : batch.groups) ++each[0].groups[group];
  } else if (rows > 0) {
    std::vector<Observations> pieces;
    pieces.push_back(std::move(batch));
    add_encoded(pass, encode_batch(std::move(pieces), agreement.encoding, agreement.sources), start);
  }
}

void Answers::add(const Pass& pass, const Arrays& batch, const BatchStart& start) {
  each.resize(pass.requests.size());
  const Encoding& encoding = pass.agreement.encoding;
  std::optional<Dataset::Contents> data =
      array_batch(batch, encoding.transforms, std::max<Index>(encoding.columns(), 1), agreed_classes(pass));
  const Indices rows = data ? rows_in_use(*data) : Indices();
  batch_rows.push_back(std::ssize(rows));
  class_rows.emplace_back();
  if (!data) return;
  if (pass.is_survey()) {
    Survey survey = Survey::of(*data, encoding.transforms);
    survey.targets.order = own_order(batch.labels);
    each[0].add({.survey = std::move(survey)});
    for (std::size_t i = 0; data->groups.size() > 0 && i < rows.size(); ++i) ++each[0].groups[data->groups[rows[i]]];
  } else {
    encode_batch(*data, encoding);
    add_encoded(pass, std::move(*data), start);
  }
}

void Answers::add_encoded(const Pass& pass, Dataset::Contents batch, const BatchStart& start) {
  const Agreement& agreement = pass.agreement;
  const Kind kind = pass.requests[0].kind;
  // On every pass, since a file may have changed, and a class's code is used as a position.
  check_targets(batch, agreement.encoding, {.family = agreement.family, .loss = agreement.loss}, start.rows_before);
  if (agreement.family == Family::gaussian) absorb_offset(batch);
  std::vector<int> classes;
  if (kind == Kind::census || agreement.assignment.uses_classes()) {
    classes = fold_classes(batch, agreement.family, rows_in_use(batch));
    class_rows.back().resize(std::ranges::max(classes) + 1);
    for (const int code : classes) ++class_rows.back()[code];
  }
  if (kind == Kind::census) return;
  const std::vector<Indices> parts = agreement.assignment.rows_by_part(
      batch, index_range(start.first, start.first + batch_rows.back()), classes, start.class_rows);
  parallel_for(std::ssize(each), [&](Index k) { answer(pass.requests[k], batch, parts, each[k]); });
}

}  // namespace riata
