#include "table/dataset.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/run.hpp"
#include "table/arrays.hpp"
#include "table/encode.hpp"
#include "table/events.hpp"
#include "table/frame.hpp"
#include "table/plan.hpp"
#include "table/row_values.hpp"

namespace riata {
namespace {

const RunOptions default_run;

Dataset::Contents contents_of(Table table, const Roles& roles, const Transforms& transforms) {
  const Run run(default_run);
  StoredReader reader;
  read_frame(table, roles, reader);
  Observations observations = observe(std::move(table), roles, transforms);
  require_rows(observations.table_rows, observations.rows(), observations.rows_without_target, observations.target);
  const Notices of_event = leave_out_event(observations);
  Plan plan = final_plan(profiles(observations), Screening::of(observations), observations.target, transforms);
  plan.notices.append_range(of_event);
  record_reading(reader, plan);
  record_roles(observations.role_names, observations.strata_levels, plan.encoding);
  plan.encoding.classes = observations.classes;
  const std::vector<InputReader> readers(plan.encoding.inputs.begin(), plan.encoding.inputs.end());
  std::vector<Cells> cells = take_cells(readers, plan.sources, observations);
  Indices filled = filled_rows(cells, observations.rows());
  Encoded encoded = encode(plan.encoding, std::move(cells), observations.rows());
  encoded.filled_rows = std::move(filled);
  return assemble(std::move(observations), std::move(encoded),
                  std::make_shared<const Encoding>(std::move(plan.encoding)), std::move(plan.notices));
}

}  // namespace

Dataset::Dataset(const Arrays& arrays, const Transforms& transforms) : Dataset(array_contents(arrays, transforms)) {}

Dataset::Dataset(Table table, const Roles& roles, const Transforms& transforms)
    : Dataset(contents_of(std::move(table), roles, transforms)) {}

Dataset::Dataset(Contents&& contents) {
  contents.terms.name = term_namer(contents.encoding);
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

Index Dataset::rows() const { return contents_->y.rows(); }

Index Dataset::rows_without_target() const { return contents_->rows_without_target; }

Index Dataset::rows_given() const { return rows() + contents_->rows_left_out; }

const std::vector<std::string>& Dataset::classes() const { return contents_->encoding->classes.levels; }

std::pair<double, double> Dataset::target_range() const {
  const Extent& range = contents_->encoding->target_range;
  return {range.least, range.greatest};
}

Index Dataset::terms() const { return contents_->terms.count; }

Index Dataset::targets() const { return contents_->y.cols(); }

std::string Dataset::term_name(Index term) const { return contents_->encoding->term_name(term); }

std::vector<Index> Dataset::terms_named(const std::string& name) const {
  return contents_->encoding->terms_named(name);
}

Dataset Dataset::target(Index position) const {
  if (position < 0 || position >= targets()) fail("there is no target {}; they are 0 to {}", position, targets() - 1);
  if (targets() == 1) return *this;
  const Contents& all = *contents_;
  Contents one{.design = all.design, .terms = all.terms, .y = all.y.col(position), .encoding = all.encoding};
  for (const RowField& field : row_fields) one.*field.held = all.*field.held;
  return Dataset(std::move(one));
}

const Notices& Dataset::notices() const { return contents_->notices; }

}  // namespace riata
