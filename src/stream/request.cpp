#include "stream/request.hpp"

#include <algorithm>
#include <utility>

#include "base/run.hpp"
#include "linalg/lapack.hpp"
#include "rows/memory_rows.hpp"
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

Answer answer_for_rows(const Request& request, const Dataset::Contents& batch, const Indices& rows) {
  if (request.kind == Kind::sums) return {.sums = Sums::of(batch, {{0, rows}})};
  const bool whole = std::ssize(rows) == batch.y.rows();
  const Sample sample = Sample::of(batch.y.rows(), batch.weights, whole ? nullptr : &rows);
  if (request.kind == Kind::errors) {
    return {.total =
                MemoryRows(batch, sample, true).errors(request.path, 0, Metric::deviance).mse * sample.total_weight()};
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

void answer_all(const Pass& pass, const Dataset::Contents& batch, Index first, Index rows, std::vector<Answer>& each) {
  const std::vector<Indices> parts = pass.agreement.assignment.rows_by_part(batch, index_range(first, first + rows));
  parallel_for(std::ssize(each), [&](Index k) { answer(pass.requests[k], batch, parts, each[k]); });
}

}  // namespace

void Answer::add(Answer later) {
  survey.check_like(later.survey, true);
  survey += later.survey;
  for (const auto& [group, rows] : later.groups) groups[group] += rows;
  sums.add(std::move(later.sums));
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
  cells.merge(later.cells);
  deferred = deferred || later.deferred;
  each.resize(std::max(each.size(), later.each.size()));
  for (std::size_t k = 0; k < later.each.size(); ++k) each[k].add(std::move(later.each[k]));
}

void Answers::add(const Pass& pass, Table table, const Roles& roles, Index rows_before, Index first) {
  each.resize(pass.requests.size());
  if (!read_block(table, roles, pass.agreement.cells, cells)) {
    deferred = true;
    batch_rows.push_back(0);
    return;
  }
  Observations batch = table_batch(std::move(table), roles, pass.agreement.encoding.transforms, rows_before);
  const Index rows = batch_rows.emplace_back(batch.rows());
  if (pass.is_survey()) {
    each[0].add({.survey = Survey::of(batch, pass.requests[0].left)});
    for (const double group : batch.groups) ++each[0].groups[group];
  } else if (rows > 0) {
    std::vector<Observations> pieces;
    pieces.push_back(std::move(batch));
    answer_all(pass, encode_batch(std::move(pieces), pass.agreement.encoding, pass.agreement.sources), first, rows,
               each);
  }
}

void Answers::add(const Pass& pass, const Arrays& batch, Index first) {
  each.resize(pass.requests.size());
  const Encoding& encoding = pass.agreement.encoding;
  std::optional<Dataset::Contents> data =
      array_batch(batch, encoding.transforms, std::max<Index>(encoding.columns(), 1));
  const Indices rows = data ? rows_in_use(*data) : Indices();
  batch_rows.push_back(std::ssize(rows));
  if (!data) return;
  if (pass.is_survey()) {
    each[0].add({.survey = Survey::of(*data, encoding.transforms)});
    for (std::size_t i = 0; data->groups.size() > 0 && i < rows.size(); ++i) ++each[0].groups[data->groups[rows[i]]];
  } else {
    encode_batch(*data, encoding);
    answer_all(pass, *data, first, std::ssize(rows), each);
  }
}

}  // namespace riata
