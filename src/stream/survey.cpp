#include "stream/survey.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/error.hpp"
#include "base/names.hpp"
#include "fit/family_choice.hpp"
#include "riata/accumulator.hpp"
#include "table/products.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;

constexpr std::string_view way_past_moments = "digest a source that can be read again";

bool may_be_identifier(const Profile& profile) { return profile.distinct || profile.naming != Naming::ordinary; }

/// An identifier has a level for every row, so keeping them would take memory that grows with the rows.
bool should_forget(const Tally& tally, const Profile& profile, Index levels) {
  return !tally.keeps_levels && may_be_identifier(profile) && levels > cost::most_summed_terms;
}

Tally tally_of(Profile profile, bool keeps_levels) {
  Tally tally{.keeps_levels = keeps_levels};
  if (profile.distinct && profile.naming != Naming::key) profile.sample = sample_of(profile.levels);
  tally.forgotten = should_forget(tally, profile, std::ssize(profile.levels));
  for (const std::string& level : std::exchange(profile.levels, {})) {
    if (!tally.forgotten) tally.levels.add(level);
  }
  tally.profile = std::move(profile);
  return tally;
}

/// The same cells, further down the table.
Profile after_rows(Profile profile, Index rows) {
  profile.first_stray_row += rows;
  if (profile.counting) {
    profile.counting->first_lag += static_cast<double>(rows);
    profile.counting->last_lag += static_cast<double>(rows);
  }
  return profile;
}

std::optional<Counting> joined(const std::optional<Counting>& own, const std::optional<Counting>& later) {
  if (!own || !later) return std::nullopt;
  return Counting{.first_lag = own->first_lag,
                  .last_lag = later->last_lag,
                  .breaks = own->breaks + later->breaks + (own->last_lag == later->first_lag ? 0 : 1)};
}

/// Both have observed cells.
void merge_observed(Profile& own, const Profile& later) {
  if (own.kind != later.kind) own.kind = Kind::number;  // The other is boolean.
  own.observed += later.observed;
  own.binary = own.binary && later.binary;
  own.extremes.merge(later.extremes);
  own.kinship.copy = own.kinship.copy && later.kinship.copy;

  const bool repeats = own.sample.merge(later.sample);
  own.distinct = own.distinct && later.distinct && !repeats;
  own.naming = std::min(own.naming, later.naming);
  if (!may_be_identifier(own)) own.sample = {};
  own.counting = joined(own.counting, later.counting);

  if (own.strays == 0) {
    own.first_stray = later.first_stray;
    own.first_stray_row = later.first_stray_row;
  }
  own.strays += later.strays;
  if (later.lookalikes > 0 && (own.lookalikes == 0 || later.least_lookalike < own.least_lookalike)) {
    own.least_lookalike = later.least_lookalike;
  }
  own.lookalikes += later.lookalikes;
}

void merge(Tally& tally, const Tally& later, Index rows_before) {
  Profile& own = tally.profile;
  Profile other = after_rows(later.profile, rows_before);
  const Index missing = own.missing + other.missing;
  if (own.observed == 0) {
    tally = {.profile = std::move(other),
             .levels = later.levels,
             .keeps_levels = later.keeps_levels,
             .forgotten = later.forgotten};
  } else if (other.observed > 0) {
    merge_observed(own, other);
    for (const std::string& level : later.levels.levels()) {
      if (!tally.forgotten) tally.levels.add(level);
    }
    tally.forgotten =
        tally.forgotten || later.forgotten || should_forget(tally, own, std::ssize(tally.levels.levels()));
    if (tally.forgotten) tally.levels = {};
  }
  own.missing = missing;
}

bool is_categorical(const Tally& tally) { return tally.forgotten || !tally.levels.levels().empty(); }

void check_tallies(std::span<const Tally> earlier, std::span<const Tally> later) {
  for (std::size_t j = 0; j < std::max(earlier.size(), later.size()); ++j) {
    if (j >= later.size()) fail("a batch lacks the column {}", in_quotes(earlier[j].profile.name));
    const Profile& other = later[j].profile;
    if (j >= earlier.size()) fail("a batch has the column {}, which earlier ones lack", in_quotes(other.name));
    const Profile& own = earlier[j].profile;
    if (own.name != other.name) {
      fail("a batch has the column {} where earlier ones have {}", in_quotes(other.name), in_quotes(own.name));
    }
    if (own.observed == 0 || other.observed == 0) continue;
    if (is_categorical(earlier[j]) != is_categorical(later[j]) && own.kind == other.kind) {
      fail("column {} is marked as categorical in some batches only", in_quotes(own.name));
    }
    const auto is_plain = [&](Kind kind) {
      return (kind == Kind::number || kind == Kind::boolean) && !is_categorical(later[j]);
    };
    if (own.kind != other.kind && !(is_plain(own.kind) && is_plain(other.kind))) {
      fail("column {} is of the kind {} in one batch and {} in another; give it one type", in_quotes(own.name),
           kind_name(own.kind), kind_name(other.kind));
    }
  }
}

std::vector<Profile> profiles_of(std::span<const Tally> tallies) {
  std::vector<Profile> found;
  for (const Tally& tally : tallies) {
    if (tally.forgotten && !tally.profile.is_identifier()) {
      throw TooManyTerms(fmt::format("column {} has over {} levels, too many to be summed into moments; drop it, or {}",
                                     in_quotes(tally.profile.name), cost::most_summed_terms, way_past_moments));
    }
    found.push_back(tally.profile);
    found.back().levels = tally.levels.levels();
  }
  return found;
}

Plan array_plan(const Survey& survey, const Transforms& transforms) {
  Encoding encoding{.unnamed = survey.names.empty() ? survey.columns : 0,
                    .first_index = survey.first_index,
                    .transforms = transforms,
                    .target_range = survey.screening.target.extent()};
  for (const std::string& name : survey.names) encoding.inputs.push_back({.name = name});
  if (transforms.squares || transforms.interactions) {
    std::vector<bool> is_binary(survey.columns, true);
    for (const Index column : survey.varied) is_binary[column] = false;
    encoding.add_products(is_binary);
  }
  encoding.name_terms();
  std::vector<std::size_t> sources(survey.form == Survey::Form::dense ? survey.columns : 0);
  std::iota(sources.begin(), sources.end(), 0);
  return {.encoding = std::move(encoding),
          .sources = std::move(sources),
          .notices = survey.leaks.empty() ? Notices() : Notices{leak_notice(survey.leaks)}};
}

}  // namespace

Survey Survey::of(const Observations& batch, IndexSpan kept) {
  Survey survey{.form = Form::table,
                .grouped = !batch.groups.empty(),
                .rows_seen = batch.table_rows,
                .rows = batch.rows(),
                .rows_without_target = batch.rows_without_target,
                .stored = static_cast<double>(batch.rows() * std::ssize(batch.predictors)),
                .targets = TargetTally::of(batch.classes, batch.y),
                .role_names = batch.role_names,
                .target = batch.target,
                .screening = Screening::of(batch)};
  for (Profile& found : profiles(batch)) {
    found.first_stray_row -= batch.rows_before;
    survey.tallies.push_back(tally_of(std::move(found), std::ranges::binary_search(kept, std::ssize(survey.tallies))));
  }
  return survey;
}

Survey Survey::of(const Dataset::Contents& batch, const Transforms& transforms) {
  const Design& x = *batch.design;
  const Sample sample = Sample::of(x.rows(), batch.weights);
  const Extent& range = batch.encoding->target_range;
  Survey survey{.form = x.is_sparse() ? Form::sparse : Form::dense,
                .grouped = batch.groups.size() > 0,
                .rows_seen = x.rows(),
                .rows = sample.size,
                .stored = static_cast<double>(x.stored()),
                .targets = TargetTally::of(batch.encoding->classes, targets_in_use(batch)),
                .screening = {.target = {.low = {range.least}, .high = {-range.greatest}}},
                .columns = x.cols(),
                .first_index = batch.encoding->first_index};
  survey.role_names[Role::offset] = batch.encoding->offset;
  survey.role_names[Role::exposure] = batch.encoding->exposure;
  survey.role_names[Role::event] = batch.encoding->event;
  if (batch.encoding->strata) survey.role_names[Role::strata] = "";
  for (const Notice& notice : batch.notices) {
    if (notice.code == "target_leak") survey.leaks = std::get<std::vector<std::string>>(*notice.fact("columns"));
  }
  for (const Input& input : batch.encoding->inputs) survey.names.push_back(input.name);
  if (!transforms.squares) return survey;
  const std::vector<bool> is_binary = binary_columns(x, sample);
  for (Index column = 0; column < x.cols(); ++column) {
    if (!is_binary[column]) survey.varied.push_back(column);
  }
  return survey;
}

void Survey::check_like(const Survey& later, bool widening) const {
  if (form == Form::nothing || later.form == Form::nothing) return;
  if ((form == Form::table) != (later.form == Form::table)) fail("batches must be all tables or all arrays");
  if (rows > 0 && later.rows > 0 && grouped != later.grouped) fail("some batches have groups and others do not");
  for (const Role role : {Role::offset, Role::exposure}) {
    if (role_names[role].has_value() != later.role_names[role].has_value())
      fail("some batches have {} and others do not", option_name(field_of(role).option));
  }
  if (target != later.target)
    fail("the target is {} in one batch and {} in another", in_quotes(target), in_quotes(later.target));
  if (columns != later.columns && !(widening && form == Form::sparse && later.form == Form::sparse)) {
    fail("a batch has {}, but earlier ones have {}", count_of(later.columns, "column"), columns);
  }
  if (names != later.names || first_index != later.first_index) fail("the names of the columns differ between batches");
  check_tallies(tallies, later.tallies);
}

Survey& Survey::operator+=(const Survey& later) {
  if (form == Form::nothing) return *this = later;
  if (later.form == Form::nothing) return *this;
  for (std::size_t j = 0; j < tallies.size(); ++j) merge(tallies[j], later.tallies[j], rows_seen);
  screening.merge(later.screening);
  targets.merge(later.targets);
  std::erase_if(leaks, [&](const std::string& name) { return !std::ranges::contains(later.leaks, name); });
  if (later.form == Form::dense) form = Form::dense;
  grouped = grouped || later.grouped;
  rows_seen += later.rows_seen;
  rows += later.rows;
  rows_without_target += later.rows_without_target;
  stored += later.stored;
  columns = std::max(columns, later.columns);
  Indices either;
  std::ranges::set_union(varied, later.varied, std::back_inserter(either));
  varied = std::move(either);
  return *this;
}

bool Survey::undecided() const {
  return std::ranges::any_of(tallies,
                             [](const Tally& t) { return t.profile.is_identifier() && !t.levels.levels().empty(); });
}

Indices Survey::wrongly_forgotten() const {
  Indices found;
  for (Index j = 0; j < std::ssize(tallies); ++j) {
    if (tallies[j].forgotten && !tallies[j].profile.is_identifier()) found.push_back(j);
  }
  return found;
}

Plan Survey::provisional_plan(const Transforms& transforms) const {
  if (form != Form::table) return array_plan(*this, transforms);
  std::vector<Profile> found = profiles_of(tallies);
  for (std::size_t j = 0; j < found.size(); ++j) {
    found[j].distinct = tallies[j].forgotten;
    found[j].naming = Naming::ordinary;
  }
  return plan_encoding(std::move(found), target, transforms);
}

Plan Survey::plan(const Transforms& transforms) const {
  if (rows_seen == 0) fail("there are no rows to fit");
  require_rows(rows_seen, rows, rows_without_target, target);
  Plan found = form == Form::table ? final_plan(profiles_of(tallies), screening, target, transforms)
                                   : array_plan(*this, transforms);
  found.encoding.classes = targets.classes;
  record_roles(role_names, {}, found.encoding);
  return found;
}

void require_summable(const Encoding& encoding, Index most_terms) {
  if (encoding.terms() <= most_terms) return;
  std::string cause;
  const auto widest = std::ranges::max_element(encoding.inputs, {}, &Input::width);
  if (widest != encoding.inputs.end() && widest->categorical()) {
    cause = fmt::format(" (column {} makes {})", in_quotes(widest->name), widest->width());
  }
  throw TooManyTerms(fmt::format("there are {} terms{}, and at most {} can be summed into moments; drop columns, or {}",
                                 encoding.terms(), cause, most_terms, way_past_moments));
}

}  // namespace riata
