#include "stream/accumulation.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "fit/settle.hpp"
#include "stream/batch.hpp"
#include "table/frame.hpp"

namespace riata {
namespace {

// Moments for each group are kept while they are few enough to visit with every batch, and take at most 256 MB.
constexpr Index most_kept_groups = 2000;
constexpr double most_group_cells = 1 << 25;

bool too_many_groups(std::size_t groups, const Encoding& encoding) {
  const double cells = static_cast<double>(groups) * std::pow(static_cast<double>(encoding.terms()), 2);
  return groups > most_kept_groups || cells > most_group_cells;
}

Survey joined(Survey survey, const Survey& later) {
  if (const Input& classes = later.targets.classes; classes.categorical())
    throw FoundClasses(beyond_moments("a target of the classes " + name_list(classes.levels)));
  survey.check_like(later, false);
  survey += later;
  return survey;
}

}  // namespace

void Accumulation::add(const Arrays& batch) {
  std::optional<Dataset::Contents> rows = array_batch(batch, transforms);
  if (!rows) return;
  Survey next = joined(survey, Survey::of(*rows, transforms));
  Plan plan = next.provisional_plan(transforms);
  require_summable(plan.encoding, most_terms);
  absorb_offset(*rows);
  const Index count = next.rows - survey.rows;
  if (count < rows_worth_summing(plan.encoding) && !rows->design->is_sparse()) {
    add(copy_rows(*rows), std::move(next));
    return;
  }
  encode_batch(*rows, plan.encoding);
  Sums more = sum(*rows, index_range(next_position, next_position + count), plan.encoding);
  survey = std::move(next);
  next_position += count;
  take(std::move(more), std::move(plan.encoding));
}

void Accumulation::add(Table batch, const Roles& roles) {
  StoredReader reader = cells;
  read_frame(batch, roles, reader);
  Observations piece = table_batch(std::move(batch), roles, transforms, survey.rows_seen);
  Survey next = joined(survey, Survey::of(piece));
  add(std::move(piece), std::move(next));
  cells = std::move(reader);
}

void Accumulation::add(Observations piece, Survey next) {
  const Index count = piece.rows();
  // An identifier's levels must never become terms, so rows wait until it is known to be one.
  std::optional<Plan> plan;
  if (count > 0 && !next.undecided()) {
    plan = next.provisional_plan(transforms);
    require_summable(plan->encoding, most_terms);
  }
  Index rows = count;
  for (const Waiting& earlier : waiting) rows += earlier.rows.rows();
  const bool ready = plan && plan->encoding.terms() > 0 && rows >= rows_worth_summing(plan->encoding);
  Sums more;
  if (ready) {
    std::vector<Waiting> pieces = waiting;
    pieces.push_back({.rows = std::move(piece), .first = next_position});
    more = sum(std::move(pieces), *plan);
    waiting.clear();
  } else if (count > 0) {
    waiting.push_back({.rows = std::move(piece), .first = next_position});
  }
  survey = std::move(next);
  next_position += count;
  if (ready) take(std::move(more), std::move(plan->encoding));
}

void Accumulation::merge(Accumulation other) {
  if (assignment != other.assignment || transforms != other.transforms) {
    fail("accumulators can be merged only if they have the same folds, repeats, seed and transforms");
  }
  StoredReader reader = cells;
  reader.merge(other.cells);
  Survey next = joined(survey, other.survey);
  std::optional<Plan> plan;
  if (!other.sums.sets.empty()) {
    plan = next.provisional_plan(transforms);
    require_summable(plan->encoding, most_terms);
  }
  survey = std::move(next);
  cells = std::move(reader);
  next_position = std::max(next_position, other.next_position);
  std::ranges::move(other.waiting, std::back_inserter(waiting));
  if (!plan) return;
  other.sums.reencode(other.encoding, plan->encoding);
  take(std::move(other.sums), std::move(plan->encoding));
}

Digest::Contents Accumulation::finish() && {
  Plan plan = survey.plan(transforms);
  record_reading(cells, plan);
  require_summable(plan.encoding, most_terms);
  static_cast<void>(assignment.wants_classes(Family::gaussian, survey.grouped));  // It refuses stratified folds.
  take(waiting.empty() ? Sums() : sum(std::move(waiting), plan), plan.encoding);
  if (sums.key == Sums::Key::group) {
    GroupSizes groups;
    for (const auto& [group, moments] : sums.sets) groups.emplace(group, moments.rows);
    assignment.balance(groups);
    sums.assign_groups(assignment);
  } else if (assignment.uses_groups(survey.grouped)) {
    plan.notices.emplace_back("unbalanced_groups",
                              "The groups were too many to balance in one pass, so each was given a fold at random.");
  }
  Digest::Contents contents(survey, std::move(plan), assignment);
  contents.agreement.cells = std::move(cells);
  contents.set_sums(std::move(sums));
  return contents;
}

Sums Accumulation::sum(const Dataset::Contents& batch, IndexSpan positions, const Encoding& next) const {
  const bool by_group = sums.sets.empty() || sums.key == Sums::Key::group;
  if (by_group && assignment.uses_groups(batch.groups.size() > 0)) {
    std::map<double, Indices> groups;
    for (const Index row : rows_in_use(batch)) groups[batch.groups[row]].push_back(row);
    if (!too_many_groups(groups.size(), next)) return Sums::of(batch, groups, Sums::Key::group);
  }
  return Sums::of(batch, by_part(assignment.rows_by_part(batch, positions)));
}

Sums Accumulation::sum(std::vector<Waiting> pieces, const Plan& plan) const {
  Indices positions;
  std::vector<Observations> rows;
  for (Waiting& piece : pieces) {
    for (Index i = 0; i < piece.rows.rows(); ++i) positions.push_back(piece.first + i);
    rows.push_back(std::move(piece.rows));
  }
  Dataset::Contents batch = encode_batch(std::move(rows), plan.encoding.spelled_out(), plan.sources);
  absorb_offset(batch);
  return sum(batch, positions, plan.encoding);
}

void Accumulation::take(Sums more, Encoding next) {
  if (too_many_groups(sums.sets.size(), next)) sums.assign_groups(assignment);
  if (!more.sets.empty() && !sums.sets.empty() && more.key != sums.key) {
    more.assign_groups(assignment);
    sums.assign_groups(assignment);
  }
  sums.reencode(encoding, next);
  sums.add(std::move(more));
  encoding = std::move(next);
}

}  // namespace riata
