#include "stream/sums.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "rows/memory_rows.hpp"
#include "table/levels.hpp"

namespace riata {
namespace {

/// Where a column of new moments comes from: one of the old columns, or a constant.
struct Origin {
  static constexpr Index none = -1;
  Index column = none;
  double constant = 0;
};

Moments gather(const Moments& old, std::span<const Origin> origins) {
  Moments moments(std::ssize(origins));
  moments.rows = old.rows;
  moments.weight = old.weight;
  Indices old_columns;
  Indices new_columns;
  for (Index j = 0; j < moments.columns(); ++j) {
    moments.mean[j] = origins[j].constant;
    if (origins[j].column == Origin::none) continue;
    old_columns.push_back(origins[j].column);
    new_columns.push_back(j);
  }
  const IndexSpan from = old_columns;
  const IndexSpan to = new_columns;
  moments.mean(to) = old.mean(from);
  moments.mean_error(to) = old.mean_error(from);
  moments.scatter(to, to) = old.scatter(from, from);
  return moments;
}

/// The column of each term's indicator, or `Origin::none`.
Indices indicator_columns(const Terms& terms) {
  Indices columns(terms.count, Origin::none);
  Index next = terms.count;
  for (const Terms::Incomplete& incomplete : terms.incomplete) columns[incomplete.term] = next++;
  return columns;
}

Index target_column(const Terms& terms) { return terms.count + std::ssize(terms.incomplete); }

/// The old sets' columns in a new order, which is that of `terms`: the terms, their indicators and the target.
void rearrange(Sums& sums, std::span<const Origin> origins, Terms terms) {
  for (auto& [name, moments] : sums.sets) {
    moments = gather(moments, origins);
    for (const Terms::Incomplete& incomplete : terms.incomplete) {
      moments.incomplete.push_back(
          {.term = incomplete.term, .indicator = terms.count + std::ssize(moments.incomplete)});
    }
  }
  sums.terms = std::move(terms);
}

/// Gives the sums these incomplete terms, which include their own.
void conform(Sums& sums, const std::vector<Terms::Incomplete>& incomplete) {
  if (incomplete.size() == sums.terms.incomplete.size()) return;
  const Indices indicators = indicator_columns(sums.terms);
  std::vector<Origin> origins;
  for (Index term = 0; term < sums.terms.count; ++term) origins.push_back({.column = term});
  for (const Terms::Incomplete& each : incomplete) origins.push_back({.column = indicators[each.term]});
  origins.push_back({.column = target_column(sums.terms)});
  Terms next = sums.terms;
  next.incomplete = incomplete;
  rearrange(sums, origins, std::move(next));
}

/// For each term of `to`, its origin among those of `from`. A number that was missing throughout has a NaN constant.
std::vector<Origin> term_origins(const Encoding& from, const Encoding& to) {
  std::unordered_map<std::string_view, Index> old_columns;
  for (Index j = 0; j < from.columns(); ++j) old_columns.emplace(from.inputs[j].name, j);
  Indices old_column_of;
  std::vector<Origin> origins;
  for (const Input& input : to.inputs) {
    const auto found = old_columns.find(input.name);
    old_column_of.push_back(found == old_columns.end() ? Origin::none : found->second);
    const Input* old = found == old_columns.end() ? nullptr : &from.inputs[found->second];
    if (!input.categorical()) {
      origins.push_back(old != nullptr ? Origin{.column = old->first_term} : Origin{.constant = undefined});
      continue;
    }
    LevelIndex old_levels;
    for (const std::string& level : old != nullptr ? std::span(old->levels) : std::span<const std::string>())
      old_levels.add(level);
    for (const std::string& level : input.levels) {
      const Index code = old_levels.find(level);
      origins.push_back({.column = code == Column::missing_code ? Origin::none : old->first_term + code});
    }
    if (!input.missing_level) continue;
    const bool had_level = old != nullptr && old->missing_level;
    origins.push_back({.column = had_level ? old->first_term + old->width() - 1 : Origin::none,
                       .constant = old == nullptr ? 1.0 : 0.0});
  }

  std::map<std::pair<Index, Index>, Index> old_products;
  for (const auto& [left, right] : from.products)
    old_products.emplace(std::pair(left, right), from.first_product() + old_products.size());
  for (const auto& [left, right] : to.products) {
    const auto found = old_products.find({old_column_of[left], old_column_of[right]});
    const Origin otherwise = left == right ? origins[to.inputs[left].first_term] : Origin{.constant = undefined};
    origins.push_back(found != old_products.end() ? Origin{.column = found->second} : otherwise);
  }
  return origins;
}

}  // namespace

Sums Sums::of(const Dataset::Contents& batch, const std::map<double, Indices>& sets, Key key) {
  std::vector<Sample> samples;
  samples.reserve(sets.size());
  for (const auto& [name, rows] : sets) samples.push_back(Sample::of(batch.y.rows(), batch.weights, &rows));
  std::vector<Moments> moments = raw_moments(batch, samples);
  Sums sums{.terms = batch.terms, .key = key};
  for (const auto& [name, rows] : sets) sums.sets.emplace(name, std::move(moments[sums.sets.size()]));
  return sums;
}

std::map<double, Indices> by_part(std::vector<Indices> parts) {
  std::map<double, Indices> sets;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (!parts[part].empty()) sets.emplace(part, std::move(parts[part]));
  }
  return sets;
}

void Sums::add(Sums other) {
  if (other.sets.empty()) return;
  if (sets.empty()) {
    *this = std::move(other);
    return;
  }
  const Indices own = indicator_columns(terms);
  const Indices theirs = indicator_columns(other.terms);
  std::vector<Terms::Incomplete> incomplete;
  for (Index term = 0; term < terms.count; ++term) {
    if (own[term] != Origin::none || theirs[term] != Origin::none) incomplete.push_back({.term = term});
  }
  conform(*this, incomplete);
  conform(other, incomplete);
  for (const auto& [name, moments] : other.sets) sets[name] += moments;
}

void Sums::reencode(const Encoding& from, const Encoding& to) {
  if (sets.empty() || (from.inputs == to.inputs && from.products == to.products)) return;
  std::vector<Origin> origins = term_origins(from.spelled_out(), to.spelled_out());
  const Indices indicators = indicator_columns(terms);
  Terms next = terms_of(to);
  for (Index term = 0; term < next.count; ++term) {
    const Origin origin = origins[term];
    if (std::isnan(origin.constant)) {
      origins[term].constant = 0;
      origins.push_back({.constant = 1});
      next.incomplete.push_back({.term = term});
    } else if (origin.column != Origin::none && indicators[origin.column] != Origin::none) {
      origins.push_back({.column = indicators[origin.column]});
      next.incomplete.push_back({.term = term});
    }
  }
  origins.push_back({.column = target_column(terms)});
  rearrange(*this, origins, std::move(next));
}

void Sums::assign_groups(const FoldAssignment& assignment) {
  if (std::exchange(key, Key::part) == Key::part) return;
  for (const auto& [group, moments] : std::exchange(sets, {})) {
    for (int repeat = 0; repeat < assignment.repeats(); ++repeat) {
      sets[repeat * assignment.folds() + assignment.fold_of_group(group, repeat)] += moments;
    }
  }
}

Moments Sums::total(const Parts& parts) const {
  Moments sum;
  for (const int part : parts) {
    if (const auto found = sets.find(part); found != sets.end()) sum += found->second;
  }
  return sum;
}

Terms terms_of(const Encoding& encoding) {
  Terms terms{.count = encoding.terms()};
  for (const Input& input : encoding.inputs) {
    if (input.categorical())
      terms.text_columns.push_back({.begin = input.first_term, .end = input.first_term + input.width()});
  }
  return terms;
}

}  // namespace riata
