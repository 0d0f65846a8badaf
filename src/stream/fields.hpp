#pragma once

#include "design/moments.hpp"
#include "stream/archive.hpp"
#include "table/encoding.hpp"
#include "table/levels.hpp"
#include "table/profile.hpp"

/// How the types of the data layer are serialised.
namespace riata {

inline void fields(Archive& archive, Moments::Incomplete& columns) { archive(columns.term, columns.indicator); }

inline void fields(Archive& archive, Moments& m) {
  archive(m.rows, m.weight, m.mean, m.mean_error, m.scatter, m.incomplete);
}

inline void fields(Archive& archive, Marginals& m) { archive(m.rows, m.weight, m.mean, m.squares, m.products); }

inline void fields(Archive& archive, Terms::Levels& levels) { archive(levels.begin, levels.end); }

inline void fields(Archive& archive, Terms::Incomplete& incomplete) {
  archive(incomplete.term, incomplete.placeholder);
}

inline void fields(Archive& archive, Terms& terms) { archive(terms.count, terms.text_columns, terms.incomplete); }

inline void fields(Archive& archive, Transforms& t) { archive(t.log_target, t.squares, t.interactions); }

inline void fields(Archive& archive, Input& input) {
  archive(input.name, input.kind, input.levels, input.missing_level);
}

inline void fields(Archive& archive, Product& product) { archive(product.left, product.right); }

inline void fields(Archive& archive, Encoding& encoding) {
  archive(encoding.inputs, encoding.unnamed, encoding.first_index, encoding.products, encoding.target,
          encoding.transforms);
  if (archive.reading()) encoding.name_terms();
}

inline void fields(Archive& archive, LevelIndex& index) {
  std::vector<std::string> levels = index.levels();
  archive(levels);
  if (!archive.reading()) return;
  for (const std::string& level : levels) index.add(level);
}

inline void fields(Archive& archive, Counting& c) { archive(c.first_lag, c.last_lag, c.breaks); }

inline void fields(Archive& archive, Profile& p) {
  archive(p.name, p.kind, p.observed, p.missing, p.binary, p.levels, p.distinct, p.naming, p.sample.hashes, p.counting,
          p.meant_as_text, p.strays, p.first_stray, p.first_stray_row, p.lookalikes, p.least_lookalike);
}

inline void fields(Archive& archive, Candidate& candidate) {
  Column& column = candidate.column;
  archive(column.name, column.kind, column.numbers, column.codes, column.levels, candidate.keep, candidate.categorical);
}

inline void fields(Archive& archive, Observations& o) {
  archive(o.target, o.predictors, o.y, o.weights, o.groups, o.times, o.input_rows, o.rows_before, o.table_rows,
          o.rows_without_target);
}

}  // namespace riata
