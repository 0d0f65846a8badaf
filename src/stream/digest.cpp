#include "stream/digest.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/error.hpp"
#include "base/run.hpp"
#include "stream/accumulation.hpp"
#include "stream/archive.hpp"
#include "stream/batch.hpp"
#include "stream/factors.hpp"

namespace riata {
namespace {

// An answer with ten folds of this many terms is 180 MB. With more, rounds of requests move less.
constexpr Index most_shipped_terms = 1500;

/// One pass at a time: the folds of a fit ask from several threads.
template <class Rows, class AnswerBatch>
Blocks read_in_turn(const Rows& source, const AnswerBatch& answer_batch) {
  return [source, answer_batch, mutex = std::make_shared<std::mutex>()](const Request& request) {
    const std::scoped_lock lock(*mutex);
    Answer all;
    Index rows_before = 0;
    Index first = 0;
    for (auto next = source(); auto batch = next();) {
      all.add(answer_batch(request, std::move(*batch), rows_before, first));
      first += all.block_rows.back();
      checkpoint();
    }
    return all;
  };
}

Blocks blocks_of(const TableSource& source, const Roles& roles) {
  return read_in_turn(source, [roles](const Request& request, Table batch, Index& rows_before, Index first) {
    const Index before = std::exchange(rows_before, rows_before + batch.rows());
    return answer(request, table_batch(std::move(batch), roles, request.agreement.encoding.transforms, before), first);
  });
}

/// The position of a block's first row in use. A survey needs none.
Index start_of(const Request& request, Index block) {
  if (request.kind == Request::Kind::survey) return 0;
  const Indices& starts = request.agreement.starts;
  if (block < 0 || block + 1 >= std::ssize(starts))
    fail("there is no block {}; the survey saw {}", block, starts.size() - 1);
  return starts[block];
}

}  // namespace

Blocks blocks_of(const ArraySource& source) {
  return read_in_turn(source, [](const Request& request, const Arrays& batch, Index& /*rows_before*/, Index first) {
    return answer(request, batch, first);
  });
}

Digest::Contents::Contents(const Survey& survey, Plan plan, const Dealer& dealer)
    : agreement{.encoding = plan.encoding, .sources = std::move(plan.sources), .dealer = dealer},
      encoding(std::make_shared<const Encoding>(std::move(plan.encoding))),
      terms(terms_of(*encoding)),
      rows(survey.rows),
      rows_without_target(survey.rows_without_target),
      stored(survey.stored),
      has_missing_numbers(
          std::ranges::any_of(survey.tallies, [](const Tally& tally) { return tally.profile.missing > 0; })),
      notices(std::move(plan.notices)) {
  terms.name = term_namer(encoding);
}

void Digest::Contents::set_sums(Sums parts) {
  part_rows.assign(static_cast<std::size_t>(agreement.dealer.folds()) * agreement.dealer.repeats(), 0);
  for (const auto& [part, moments] : parts.sets) part_rows[static_cast<std::size_t>(part)] = moments.rows;
  sums = std::move(parts);
}

void Digest::Contents::count_parts() {
  if (agreement.dealer.folds() == 1) {
    part_rows = {rows};
    return;
  }
  const Matrix sizes = ask({.kind = Request::Kind::sizes}).total;
  for (const double size : sizes.reshaped()) part_rows.push_back(static_cast<Index>(size));
}

Answer Digest::Contents::ask(Request request) const {
  request.agreement = agreement;
  Answer found = blocks(request);
  const Index now = std::reduce(found.block_rows.begin(), found.block_rows.end());
  if (now != rows)
    fail("the data changed between two passes over it: it had {} rows in use, and now has {}", rows, now);
  return found;
}

const PartFactors& Digest::Contents::factors() const {
  const std::scoped_lock lock(*factoring_);
  if (!factors_) factors_ = std::make_shared<const PartFactors>(*this);
  return *factors_;
}

Digest::Contents survey_blocks(const Blocks& blocks, const Options& options, const Transforms& transforms) {
  Dealer dealer(options);
  const Answer found = blocks({.agreement = {.encoding = {.transforms = transforms}}});
  Plan plan = found.survey.plan(transforms);
  if (dealer.uses_groups(found.survey.grouped)) dealer.balance(found.groups);
  Digest::Contents contents(found.survey, std::move(plan), dealer);
  contents.blocks = blocks;
  contents.agreement.starts = {0};
  std::partial_sum(found.block_rows.begin(), found.block_rows.end(), std::back_inserter(contents.agreement.starts));
  return contents;
}

Digest::Digest(Contents&& contents) : contents_(std::make_shared<const Contents>(std::move(contents))) {}

Index Digest::rows() const { return contents_->rows; }

Index Digest::terms() const { return contents_->terms.count; }

std::string Digest::term_name(Index term) const { return contents_->encoding->term_name(term); }

std::vector<Index> Digest::terms_named(const std::string& name) const { return contents_->encoding->terms_named(name); }

const Notices& Digest::notices() const { return contents_->notices; }

std::shared_ptr<const Encoding> Digest::encoding() const { return contents_->encoding; }

Digest digest(const TableSource& source, const Roles& roles, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  const Blocks blocks = blocks_of(source, roles);
  if (Dealer(options).uses_groups(!roles.groups.empty() || roles.group_values)) {
    // Balancing the groups takes their sizes, and so a pass of its own.
    Digest::Contents contents = survey_blocks(blocks, options, transforms);
    require_summable(*contents.encoding);
    contents.set_sums(contents.ask({.kind = Request::Kind::sums}).sums);
    return Digest(std::move(contents));
  }
  Accumulation all{.transforms = transforms, .dealer = Dealer(options)};
  for (const Batches next = source(); std::optional<Table> batch = next();) {
    all.add(std::move(*batch), roles);
    checkpoint();
  }
  Digest::Contents contents = std::move(all).finish();
  contents.blocks = blocks;
  return Digest(std::move(contents));
}

Digest digest(const Cluster& cluster, const Options& options, const Transforms& transforms) {
  const Run run(options.run);
  const Blocks blocks = [cluster](const Request& request) { return from_bytes<Answer>(cluster(to_bytes(request))); };
  Digest::Contents contents = survey_blocks(blocks, options, transforms);
  if (contents.terms.count <= most_shipped_terms) {
    contents.set_sums(contents.ask({.kind = Request::Kind::sums}).sums);
  } else {
    contents.count_parts();
  }
  return Digest(std::move(contents));
}

std::string answer(std::string_view request, Index block, const Arrays& rows, const RunOptions& options) {
  const Run run(options);
  const auto asked = from_bytes<Request>(request);
  return to_bytes(answer(asked, rows, start_of(asked, block)));
}

std::string answer(std::string_view request, Index block, Table rows, const Roles& roles, const RunOptions& options) {
  const Run run(options);
  const auto asked = from_bytes<Request>(request);
  Observations observations = table_batch(std::move(rows), roles, asked.agreement.encoding.transforms, 0);
  return to_bytes(answer(asked, std::move(observations), start_of(asked, block)));
}

std::string merge_answers(std::span<const std::string_view> answers) {
  Answer all;
  for (const std::string_view bytes : answers) all.add(from_bytes<Answer>(bytes));
  return to_bytes(all);
}

}  // namespace riata
