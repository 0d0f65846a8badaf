#pragma once

#include "stream/accumulation.hpp"

/// The fields of each type that travels or is saved, listed once for writing and reading by cereal.
namespace riata {

void serialize(auto& archive, Moments::Incomplete& columns) { archive(columns.term, columns.indicator); }

void serialize(auto& archive, Moments& m) { archive(m.rows, m.weight, m.mean, m.mean_error, m.scatter, m.incomplete); }

void serialize(auto& archive, Terms::Levels& levels) { archive(levels.begin, levels.end); }

void serialize(auto& archive, Terms::Incomplete& incomplete) { archive(incomplete.term, incomplete.placeholder); }

void serialize(auto& archive, Terms& terms) { archive(terms.count, terms.text_columns, terms.incomplete); }

void serialize(auto& archive, Transforms& t) { archive(t.log_target, t.squares, t.interactions, t.classes); }

void serialize(auto& archive, Input& input) { archive(input.name, input.kind, input.levels, input.missing_level); }

void serialize(auto& archive, Product& product) { archive(product.left, product.right); }

template <class Archive>
void serialize(Archive& archive, Encoding& encoding) {
  archive(encoding.inputs, encoding.unnamed, encoding.first_index, encoding.products, encoding.target,
          encoding.transforms);
  if (Archive::is_loading::value) encoding.name_terms();
}

template <class Archive>
void serialize(Archive& archive, LevelIndex& index) {
  std::vector<std::string> levels = index.levels();
  archive(levels);
  if (!Archive::is_loading::value) return;
  for (const std::string& level : levels) index.add(level);
}

void serialize(auto& archive, Counting& c) { archive(c.first_lag, c.last_lag, c.breaks); }

void serialize(auto& archive, Kinship& k) { archive(k.namesake, k.copy); }

void serialize(auto& archive, Extremes& e) {
  archive(e.low.value, e.low.cells, e.low.next, e.high.value, e.high.cells, e.high.next, e.missing);
}

void serialize(auto& archive, Profile& p) {
  archive(p.name, p.kind, p.observed, p.missing, p.binary, p.levels, p.distinct, p.naming, p.sample.hashes, p.counting,
          p.meant_as_text, p.strays, p.first_stray, p.first_stray_row, p.lookalikes, p.least_lookalike, p.extremes,
          p.kinship);
}

void serialize(auto& archive, Candidate& candidate) {
  Column& column = candidate.column;
  archive(column.name, column.kind, column.numbers, column.codes, column.levels, column.remainders, column.precision,
          column.categorical, column.ordered, column.zone, candidate.keep, candidate.categorical, candidate.kinship);
}

void serialize(auto& archive, Observations& o) {
  archive(o.target, o.predictors, o.y, o.weights, o.groups, o.times, o.offset, o.input_rows, o.rows_before,
          o.table_rows, o.rows_without_target);
}

void serialize(auto& archive, Tally& t) { archive(t.profile, t.levels, t.keeps_levels, t.forgotten); }

void serialize(auto& archive, Repeats::Entry& e) {
  archive(e.hashes[0], e.hashes[1], e.hashes[2], e.hashes[3], e.copies);
}

void serialize(auto& archive, Screening& s) {
  archive(s.target, s.sample.priorities, s.sample.cells, s.repeats.entries);
}

void serialize(auto& archive, TargetTally& t) {
  archive(t.classes, t.order, t.has_numbers, t.coded_alike, t.sample, t.stride);
}

void serialize(auto& archive, Survey& s) {
  archive(s.form, s.grouped, s.rows_seen, s.rows, s.rows_without_target, s.stored, s.target, s.tallies, s.columns,
          s.names, s.first_index, s.varied, s.screening, s.leaks, s.targets, s.role_names.each);
}

void serialize(auto& archive, Sums& sums) { archive(sums.terms, sums.key, sums.sets); }

void serialize(auto& archive, TermMoments& m) {
  archive(m.rows, m.weight, m.mean, m.mean_error, m.squares, m.products, m.y_offset);
}

void serialize(auto& archive, Solution& s) { archive(s.intercept, s.support, s.coefficients, s.intercepts); }

void serialize(auto& archive, LossOptions& o) {
  archive(o.power, o.ties, o.huber_k, o.threshold, o.joint_scale, o.classes);
}

void serialize(auto& archive, Rows::Evaluation& e) {
  archive(e.loss, e.gradient, e.peak_curvature, e.error_squares, e.pearson, e.mean_offset);
}

void serialize(auto& archive, Tier& tier) { archive(tier.score, tier.weight, tier.total); }

void serialize(auto& archive, ErrorSums& e) { archive(e.weight, e.totals, e.class_weights, e.rankings); }

void serialize(auto& archive, Request& r) {
  archive(r.kind, r.parts, r.fill, r.centre, r.left, r.right, r.b, r.intercept, r.path.terms, r.path.means,
          r.path.solutions, r.path.family, r.path.loss, r.path.absent_classes, r.metric, r.levels, r.curvature,
          r.share);
}

void serialize(auto& archive, CellOptions& o) { archive(o.missing, o.usual_missing, o.decimal, o.date_order); }

void serialize(auto& archive, CellGroup& g) {
  archive(g.shape, g.unit, g.zone, g.zeros, g.count, g.first.line, g.example);
}

void serialize(auto& archive, Reading& r) { archive(r.kind, r.convention, r.unit, r.zone, r.ambiguous, r.inherited); }

void serialize(auto& archive, StoredColumn& c) {
  archive(c.kind, c.tally.groups, c.tally.values, c.tally.words, c.gaps.bare, c.gaps.stored, c.gaps.set_apart, c.bare,
          c.zero_padded, c.reading, c.labels, c.blanked);
}

void serialize(auto& archive, StoredReader& r) { archive(r.options, r.columns, r.has_fractions, r.rows); }

void serialize(auto& archive, Agreement& a) {
  archive(a.encoding, a.sources, a.assignment, a.cells, a.starts, a.class_starts, a.classes, a.family, a.loss);
}

void serialize(auto& archive, Pass& pass) { archive(pass.agreement, pass.requests); }

void serialize(auto& archive, Answer& a) {
  archive(a.survey, a.groups, a.sums, a.term_moments, a.total, a.rounding, a.factors, a.evaluations, a.errors);
}

void serialize(auto& archive, Answers& answers) {
  archive(answers.batch_rows, answers.class_rows, answers.each, answers.cells, answers.deferred);
}

void serialize(auto& archive, Waiting& waiting) { archive(waiting.rows, waiting.first); }

void serialize(auto& archive, Accumulation& a) {
  archive(a.transforms, a.assignment, a.next_position, a.cells, a.survey, a.encoding, a.sums, a.waiting);
}

}  // namespace riata
