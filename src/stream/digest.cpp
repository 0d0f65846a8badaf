#include "stream/digest.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/run.hpp"
#include "fit/family_choice.hpp"
#include "fit/settle.hpp"
#include "stream/accumulation.hpp"
#include "stream/archive.hpp"
#include "stream/batch.hpp"
#include "stream/factors.hpp"
#include "table/frame.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

/// One pass at a time, since a digest may be fitted from several threads. `add_batch` returns the rows that it saw.
template <class Source, class AddBatch>
PassReader read_in_turn(const Source& source, const AddBatch& add_batch) {
  return [source, add_batch, mutex = std::make_shared<std::mutex>()](const Pass& pass) {
    const std::scoped_lock lock(*mutex);
    Answers all;
    BatchStart start;
    for (auto next = source(); auto batch = next();) {
      start.rows_before += add_batch(all, pass, std::move(*batch), start);
      start.first += all.batch_rows.back();
      add_counts(start.class_rows, all.class_rows.back());
      checkpoint();
    }
    return all;
  };
}

PassReader reader_of(const TableSource& source, const Roles& roles) {
  return read_in_turn(source, [roles](Answers& all, const Pass& pass, Table batch, const BatchStart& start) {
    const Index rows = batch.rows();
    all.add(pass, std::move(batch), roles, start);
    return rows;
  });
}

PassReader reader_of(const ArraySource& source) {
  return read_in_turn(source, [](Answers& all, const Pass& pass, const Arrays& batch, const BatchStart& start) {
    all.add(pass, batch, start);
    return std::visit([](const auto& x) { return x.rows; }, batch.x);
  });
}

/// One pass. It is made again if strings may be values, if the batches found different classes, and if a column that
/// looked like an identifier is none. The result is yet to be reduced.
Digest::Contents survey(const PassReader& read, FoldAssignment assignment, const Options& options,
                        const Transforms& transforms) {
  if (options.family == Family::cox) {
    fail("{} compares each row with all that outlast it, so it needs the rows in memory",
         spell_option("family", "cox"));
  }
  Pass pass{.agreement = {.encoding = {.transforms = transforms}}, .requests = {Request()}};
  Answers answers;
  Index passes = 0;
  const auto look = [&] {
    ++passes;
    answers = read(pass);
    answers.each.resize(1);
  };
  const auto targets = [&] -> const TargetTally& { return answers.each[0].survey.targets; };
  look();
  StoredReader& cells = pass.agreement.cells.emplace(std::move(answers.cells));
  cells.decide();
  if (answers.deferred) look();
  if (targets().has_numbers && targets().classes.categorical()) {
    // Some batches took their labels for numbers, as where they have only 1 of the classes 1 and 2.
    pass.agreement.encoding.transforms.classes = Classes::always;
    look();
  }
  Input& classes = pass.agreement.classes.emplace(targets().classes);
  if (transforms.classes == Classes::if_text && !targets().coded_alike && !are_labels(classes.levels))
    classes.levels.clear();
  const Indices& kept = pass.requests[0].left = answers.each[0].survey.wrongly_forgotten();
  if (!kept.empty() || !targets().coded_alike) look();

  const Answer& found = answers.each[0];
  Plan plan = found.survey.plan(transforms);
  record_reading(cells, plan);
  if (assignment.uses_groups(found.survey.grouped)) assignment.balance(found.groups);
  Digest::Contents contents(found.survey, std::move(plan), assignment);
  contents.read = read;
  contents.agreement.cells = std::move(cells);
  contents.passes = passes;
  contents.agreement.starts = {0};
  std::partial_sum(answers.batch_rows.begin(), answers.batch_rows.end(), std::back_inserter(contents.agreement.starts));
  contents.settle_family(options, found.survey.grouped);
  return contents;
}

/// The moments of least squares if there are no more terms than given, and than all the parts have room for.
Digest survey_and_reduce(const PassReader& read, const FoldAssignment& assignment, const Options& options,
                         const Transforms& transforms, Index most_summed = cost::most_summed_terms) {
  Digest::Contents contents = survey(read, assignment, options, transforms);
  contents.reduce(std::min(most_summed, cost::summable_terms(assignment.parts())));
  return Digest(std::move(contents));
}

/// Balancing them takes their sizes, and so a pass of its own.
bool balances_groups(const Roles& roles, const Options& options) {
  return FoldAssignment(options).uses_groups(!roles.groups.empty() || roles.group_values);
}

/// A survey needs none.
BatchStart start_of(const Pass& pass, Index block) {
  if (pass.requests.empty()) fail("the serialised data is damaged: it asks for nothing");
  if (pass.is_survey()) return {};
  const Indices& starts = pass.agreement.starts;
  if (block < 0 || block + 1 >= std::ssize(starts))
    fail("there is no block {}; the survey saw {}", block, starts.size() - 1);
  const std::vector<Indices>& by_class = pass.agreement.class_starts;
  return {.first = starts[block], .class_rows = block < std::ssize(by_class) ? by_class[block] : Indices()};
}

}  // namespace

Digest::Contents::Contents(const Survey& survey, Plan plan, const FoldAssignment& assignment)
    : agreement{.encoding = plan.encoding, .sources = std::move(plan.sources), .assignment = assignment},
      encoding(std::make_shared<const Encoding>(std::move(plan.encoding))),
      terms(terms_of(*encoding)),
      rows(survey.rows),
      rows_without_target(survey.rows_without_target),
      stored(survey.stored),
      has_missing_numbers(
          std::ranges::any_of(survey.tallies, [](const Tally& tally) { return tally.profile.missing > 0; })),
      notices(std::move(plan.notices)),
      some_targets(survey.targets.sample) {
  agreement.classes = encoding->classes;
  terms.name = term_namer(encoding);
}

void Digest::Contents::set_sums(Sums parts) {
  part_rows.assign(agreement.assignment.parts(), 0);
  for (const auto& [part, moments] : parts.sets) part_rows[static_cast<std::size_t>(part)] = moments.rows;
  sums = std::move(parts);
}

void Digest::Contents::settle_family(const Options& options, bool grouped) {
  Notices later;  // A fit gives them, unless it confirms the family.
  const Options settled =
      settle(*encoding, terms, {.family = options.family, .loss = options.loss}, later, some_targets);
  agreement.family = settled.family;
  agreement.loss = settled.loss;
  if (!agreement.assignment.wants_classes(settled.family, grouped)) return;
  ++passes;
  Indices seen;
  for (const Indices& own : read({.agreement = agreement, .requests = {{.kind = Request::Kind::census}}}).class_rows) {
    agreement.class_starts.push_back(seen);
    add_counts(seen, own);
  }
  agreement.assignment.stratify(seen);
}

void Digest::Contents::reduce(Index most_summed) {
  ++passes;
  if (agreement.family == Family::gaussian && terms.count <= most_summed)
    return set_sums(ask({.kind = Request::Kind::part_sums}).sums);
  term_moments = ask({.kind = Request::Kind::part_terms}).term_moments;
  for (const TermMoments& part : term_moments) part_rows.push_back(part.rows);
  check_spread(*encoding, agreement.family);
}

std::vector<Answer> Digest::Contents::ask(std::vector<Request> requests) const {
  Answers found = read({.agreement = agreement, .requests = std::move(requests)});
  const Index now = std::reduce(found.batch_rows.begin(), found.batch_rows.end());
  if (now != rows)
    fail("the data changed between two passes over it: it had {} rows in use, and now has {}", rows, now);
  return std::move(found.each);
}

Answer Digest::Contents::ask(Request request) const {
  std::vector<Request> alone;
  alone.push_back(std::move(request));
  return std::move(ask(std::move(alone)).front());
}

bool Digest::Contents::has_factors() const {
  const std::scoped_lock lock(*factoring_);
  return factors_ != nullptr;
}

const PartFactors& Digest::Contents::factors() const {
  const std::scoped_lock lock(*factoring_);
  if (!factors_) factors_ = std::make_shared<const PartFactors>(*this);
  return *factors_;
}

Digest::Digest(Contents&& contents) : contents_(std::make_shared<const Contents>(std::move(contents))) {}

Index Digest::rows() const { return contents_->rows; }

Index Digest::terms() const { return contents_->terms.count; }

std::string Digest::term_name(Index term) const { return contents_->encoding->term_name(term); }

std::vector<Index> Digest::terms_named(const std::string& name) const { return contents_->encoding->terms_named(name); }

const Notices& Digest::notices() const { return contents_->notices; }

std::shared_ptr<const Encoding> Digest::encoding() const { return contents_->encoding; }

Digest Digest::suited_to(const Options& options) const {
  const Run run(options.run);
  const Agreement& agreement = contents_->agreement;
  Notices unused;
  const Family family = options.family == Family::automatic ? choose_family(*encoding(), {}, unused) : options.family;
  if (family == agreement.family) return *this;
  if (!contents_->read) throw Error(beyond_moments(spell_option("family", family_name(family))));
  Transforms transforms = agreement.encoding.transforms;
  transforms.classes = classes_for(family);
  return survey_and_reduce(contents_->read, agreement.assignment.afresh(), {.family = family, .loss = options.loss},
                           transforms, cost::most_shipped_terms);
}

std::string beyond_moments(std::string_view wanted) {
  return fmt::format(
      "an accumulator keeps only moments, which serve only least squares, and not {}; digest a source that can be read "
      "again, or learn from each batch by online descent",
      wanted);
}

std::optional<Digest> summed_digest(const TableSource& source, const Roles& roles, const Options& options,
                                    const Transforms& transforms) {
  const Run run(options.run);
  if (!may_be_least_squares(options.family)) return std::nullopt;
  Accumulation all{.transforms = transforms, .assignment = FoldAssignment(options)};
  all.most_terms = cost::summable_terms(all.assignment.parts());
  if (balances_groups(roles, options)) {
    Digest::Contents contents = survey(reader_of(source, roles), all.assignment, options, transforms);
    if (contents.terms.count > all.most_terms || contents.agreement.family != Family::gaussian) return std::nullopt;
    contents.reduce(all.most_terms);
    return Digest(std::move(contents));
  }
  try {
    for (const Batches next = source(); std::optional<Table> batch = next();) {
      all.add(std::move(*batch), roles);
      checkpoint();
    }
    Digest::Contents contents = std::move(all).finish();
    contents.read = reader_of(source, roles);
    return Digest(std::move(contents));
  } catch (const TooManyTerms&) {
    return std::nullopt;
  } catch (const FoundClasses&) {
    return std::nullopt;
  }
}

Digest digest(const TableSource& source, const Roles& roles, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  if (!balances_groups(roles, options)) {
    if (std::optional<Digest> summed = summed_digest(source, roles, options, transforms)) return std::move(*summed);
  }
  return survey_and_reduce(reader_of(source, roles), FoldAssignment(options), options, transforms);
}

Digest digest(const ArraySource& source, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  return survey_and_reduce(reader_of(source), FoldAssignment(options), options, transforms);
}

Digest digest(const Cluster& cluster, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  const PassReader read = [cluster](const Pass& pass) { return from_bytes<Answers>(cluster(to_bytes(pass))); };
  return survey_and_reduce(read, FoldAssignment(options), options, transforms, cost::most_shipped_terms);
}

std::string answer(std::string_view request, Index block, const Arrays& rows, const RunOptions& options) {
  const Run run(options);
  const auto pass = from_bytes<Pass>(request);
  Answers found;
  found.add(pass, rows, start_of(pass, block));
  return to_bytes(found);
}

std::string answer(std::string_view request, Index block, Table rows, const Roles& roles, const RunOptions& options) {
  const Run run(options);
  const auto pass = from_bytes<Pass>(request);
  Answers found;
  found.add(pass, std::move(rows), roles, start_of(pass, block));
  return to_bytes(found);
}

std::string merge_answers(std::span<const std::string_view> answers) {
  Answers all;
  for (const std::string_view bytes : answers) all.add(from_bytes<Answers>(bytes));
  return to_bytes(all);
}

}  // namespace riata
