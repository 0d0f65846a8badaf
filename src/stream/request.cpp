#include "stream/request.hpp"

#include <algorithm>

#include "base/run.hpp"
#include "design/missing.hpp"
#include "linalg/lapack.hpp"
#include "rows/memory_rows.hpp"
#include "stream/batch.hpp"
#include "stream/fields.hpp"

namespace riata {
namespace {

using Kind = Request::Kind;

/// The pairwise update of `Moments`, on their diagonal and the target's column.
void merge(Marginals& own, Marginals other) {
  if (other.rows == 0) return;
  if (own.rows == 0 || other.weight > own.weight) std::swap(own, other);
  if (other.rows == 0) return;
  const double share = other.weight / (own.weight + other.weight);
  const Vector difference = other.mean - own.mean;
  own.squares += other.squares + own.weight * share * difference.cwiseAbs2();
  own.products += other.products + own.weight * share * difference.tail<1>()[0] * difference.head(own.products.rows());
  own.mean += share * difference;
  own.rows += other.rows;
  own.weight += other.weight;
}

void merge_observed(Answer& own, const Answer& other) {
  if (own.observed_mean.size() == 0) own.observed_mean = own.observed_weight = Vector::Zero(other.observed_mean.size());
  for (Index term = 0; term < other.observed_mean.size(); ++term) {
    if (other.observed_weight[term] == 0) continue;
    own.observed_weight[term] += other.observed_weight[term];
    const double share = other.observed_weight[term] / own.observed_weight[term];
    own.observed_mean[term] += share * (other.observed_mean[term] - own.observed_mean[term]);
  }
}

Answer observed_cells(const Dataset::Contents& block, const Sample& sample) {
  const ObservedCells cells = observed_cells(*block.design, block.terms, sample);
  return {.observed_mean = filled_design(block, cells.mean)->marginals(sample, block.y).mean.head(block.terms.count),
          .observed_weight = cells.weight};
}

Answer answer_for_sample(const Request& request, const Dataset::Contents& block, const Sample& sample) {
  if (request.kind == Kind::fills) return observed_cells(block, sample);
  if (request.kind == Kind::errors) {
    const Vector mse = MemoryRows(block, sample, true).errors(request.path, 0).mse;
    return {.marginals = sample.marginals_of_targets(0, block.y), .total = mse * sample.total_weight()};
  }
  const std::shared_ptr<const Design> x = filled_design(block, request.fill);
  if (request.kind == Kind::marginals) {
    Marginals marginals = x->marginals(sample, block.y);
    if (!marginals.squares.allFinite()) reject_values(*x, sample);
    return {.marginals = std::move(marginals)};
  }
  if (request.kind == Kind::factor) return {.factors = {triangular_factor(*x, sample, request.centre, block.y)}};
  const Vector centre = request.centre.head(x->cols());
  if (request.kind == Kind::cross) return {.total = x->cross(sample, centre, request.left, request.right)};
  if (request.kind == Kind::correlations) {
    Matrix residuals = x->multiply(sample, centre, request.left, -request.b);
    residuals.colwise() += sample.shifted(block.y, request.centre.tail(1)).col(0);
    return {.total = x->correlate(sample, centre, residuals)};
  }
  const Rows::Residual sums = precise_residual_sums(*x, sample, centre, block.y.col(0), request.intercept, request.b);
  Vector total(x->cols() + 2);
  total << sums.correlations, sums.mean, sums.mean_square;
  return {.total = total};
}

/// Of the terms, the indicators of those in `request.left`, the target and a column of ones.
Answer factor_parts(const Request& request, const Dataset::Contents& block, std::span<const Indices> parts) {
  const Index rows = block.y.rows();
  Matrix others = Matrix::Zero(rows, std::ssize(request.left) + 2);
  others.rightCols(2) << block.y, Vector::Ones(rows);
  Index indicator = block.terms.count;
  for (const Terms::Incomplete& incomplete : block.terms.incomplete) {
    const Index place = std::ranges::lower_bound(request.left, incomplete.term) - request.left.begin();
    block.design->read_columns({.size = rows}, Vector::Zero(block.design->cols()), {&indicator, 1}, others.col(place));
    ++indicator;
  }
  const std::shared_ptr<const Design> x = filled_design(block, request.fill);
  Answer found{.factors = std::vector<Matrix>(parts.size())};
  parallel_for(std::ssize(parts), [&](Index part) {
    if (parts[part].empty()) return;
    found.factors[part] = triangular_factor(*x, Sample::of(rows, block.weights, &parts[part]), request.centre, others);
  });
  return found;
}

Answer answer_encoded(const Request& request, const Dataset::Contents& block, Index first, Index rows) {
  const Indices positions = index_range(first, first + rows);
  std::vector<Indices> parts = request.agreement.dealer.deal(block, positions);
  if (request.kind == Kind::sizes) {
    Vector sizes(parts.size());
    std::ranges::transform(parts, sizes.begin(), [](const Indices& part) { return static_cast<double>(part.size()); });
    return {.total = sizes};
  }
  if (request.kind == Kind::sums && request.parts.empty()) return {.sums = Sums::of(block, by_part(std::move(parts)))};
  if (request.kind == Kind::part_factors) return factor_parts(request, block, parts);
  Indices chosen;
  for (const int part : request.parts) chosen.insert(chosen.end(), parts[part].begin(), parts[part].end());
  if (chosen.empty()) return {};
  if (request.kind == Kind::sums) return {.sums = Sums::of(block, {{0, chosen}})};
  const bool whole = std::ssize(chosen) == rows;
  return answer_for_sample(request, block, Sample::of(block.y.rows(), block.weights, whole ? nullptr : &chosen));
}

}  // namespace

void Answer::add(Answer later) {
  block_rows.insert(block_rows.end(), later.block_rows.begin(), later.block_rows.end());
  survey.check_like(later.survey, true);
  survey += later.survey;
  for (const auto& [group, rows] : later.groups) groups[group] += rows;
  sums.add(std::move(later.sums));
  merge(marginals, std::move(later.marginals));
  merge_observed(*this, later);
  if (total.size() == 0) {
    total = std::move(later.total);
  } else if (later.total.size() > 0) {
    total += later.total;
  }
  factors.resize(std::max(factors.size(), later.factors.size()));
  for (std::size_t k = 0; k < later.factors.size(); ++k) stack_triangular(factors[k], std::move(later.factors[k]));
}

Answer answer(const Request& request, Observations block, Index first) {
  const Agreement& agreed = request.agreement;
  const Index rows = block.rows();
  Answer found;
  if (request.kind == Kind::survey) {
    found.survey = Survey::of(block);
    for (const double group : block.groups) ++found.groups[group];
  } else if (rows > 0) {
    std::vector<Observations> pieces;
    pieces.push_back(std::move(block));
    found = answer_encoded(request, encode_batch(std::move(pieces), agreed.encoding, agreed.sources), first, rows);
  }
  found.block_rows = {rows};
  return found;
}

Answer answer(const Request& request, const Arrays& block, Index first) {
  const Encoding& encoding = request.agreement.encoding;
  std::optional<Dataset::Contents> batch =
      array_batch(block, encoding.transforms, std::max<Index>(encoding.columns(), 1));
  if (!batch) return {.block_rows = {0}};
  const Indices rows = rows_in_use(*batch);
  Answer found;
  if (request.kind == Kind::survey) {
    found.survey = Survey::of(*batch, encoding.transforms);
    for (std::size_t i = 0; batch->groups.size() > 0 && i < rows.size(); ++i) ++found.groups[batch->groups[rows[i]]];
  } else {
    encode_batch(*batch, encoding);
    found = answer_encoded(request, *batch, first, std::ssize(rows));
  }
  found.block_rows = {std::ssize(rows)};
  return found;
}

void fields(Archive& archive, Solution& solution) {
  archive(solution.intercept, solution.support, solution.coefficients);
}

void fields(Archive& archive, Request& r) {
  archive(r.kind, r.agreement.encoding, r.agreement.sources, r.agreement.dealer, r.agreement.starts);
  archive(r.parts, r.fill, r.centre, r.left, r.right, r.b, r.intercept, r.path.terms, r.path.means, r.path.solutions);
}

void fields(Archive& archive, Answer& a) {
  archive(a.block_rows, a.survey, a.groups, a.sums, a.marginals, a.observed_mean, a.observed_weight, a.total,
          a.factors);
}

}  // namespace riata
