#include "model/new_roles.hpp"

#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

/// `own` is as `Encoding::offset`.
void complete(std::string_view role, const std::optional<std::string>& own, std::string& name,
              const std::optional<Column>& values) {
  const bool given = !name.empty() || values;
  if (given && !own) fail("{} is given, but the model was fitted without it", option_name(role));
  if (given || !own) return;
  if (own->empty())
    fail("the model needs the rows' {}, which its fit was given as values; give {}", role, spell_option(role));
  name = *own;
}

void complete_strata(const Encoding& encoding, Roles& roles) {
  complete("strata", encoding.strata.transform([](const Input& own) { return own.name; }), roles.strata,
           roles.strata_values);
}

/// A cell for each row or one for all, none of them missing. Nothing if the role has neither a name nor values.
std::optional<Column> cells_of(const Model& model, std::string_view role, const std::string& name,
                               const std::optional<Column>& values, const NewRows& rows) {
  if (name.empty() && !values) return std::nullopt;
  const std::optional<std::size_t> position = values ? std::nullopt : find_name(name, column_names(*rows.table));
  if (!values && !position) {
    fail("the model needs the rows' {}, and the data has no column {}; add it, or give {}", role, in_quotes(name),
         spell_option(role));
  }
  Column cells = values ? *values : rows.table->columns[*position];
  if (cells.name.empty()) cells.name = role;
  const Index size = values && cells.size() == 1 ? 1 : rows.count;
  cells = used(std::move(cells), size, with_conventions(rows.table->options, model.conventions));
  for (Index row = 0; row < size; ++row) {
    if (is_missing(cells, row))
      fail("column {} is empty in row {}; the model needs its {}", in_quotes(cells.name), rows.numbers.of(row), role);
  }
  return cells;
}

Vector numbers_in(const Column& cells, const NewRows& rows) {
  const std::vector<double> numbers = to_numbers(cells, Column::Kind::number, rows.numbers);
  count_missing(numbers, cells.name, rows.numbers);  // It refuses an infinite cell.
  return as_vector(numbers).replicate(numbers.size() == 1 ? rows.count : 1, 1);
}

}  // namespace

Roles with_offsets(const Model& model, Roles given) {
  complete("offset", model.encoding->offset, given.offset, given.offset_values);
  complete("exposure", model.encoding->exposure, given.exposure, given.exposure_values);
  return given;
}

Roles prediction_roles(const Model& model, const PredictOptions& options) {
  Roles roles = with_offsets(model, options.roles);
  if (options.kind == PredictionKind::survival) {
    complete_strata(*model.encoding, roles);
  } else if (!roles.strata.empty() || roles.strata_values) {
    fail("{} is only for a survival curve", option_name("strata"));
  }
  return roles;
}

Roles outcome_roles(const Model& model, Roles given) {
  if (given.target.empty() && !given.target_values) {
    if (model.target().empty()) fail("the model was fitted to arrays, so the target's column must be named");
    given.target = model.target();
  }
  // New rows may be censored although no training row was.
  if (model.family != Family::cox || (given.event.empty() && !given.event_values))
    complete("event", model.encoding->event, given.event, given.event_values);
  complete_strata(*model.encoding, given);
  return with_offsets(model, std::move(given));
}

Vector read_offsets(const Model& model, const Roles& roles, const NewRows& rows) {
  const std::optional<Column> offset = cells_of(model, "offset", roles.offset, roles.offset_values, rows);
  Vector sums = offset ? numbers_in(*offset, rows) : Vector::Zero(rows.count);
  const std::optional<Column> exposure = cells_of(model, "exposure", roles.exposure, roles.exposure_values, rows);
  if (!exposure) return sums;
  const Vector amounts = numbers_in(*exposure, rows);
  for (Index row = 0; row < rows.count; ++row) {
    if (amounts[row] < 0) {
      fail("column {} is {} in row {}; an exposure must be 0 or more", in_quotes(exposure->name), amounts[row],
           rows.numbers.of(row));
    }
    sums[row] += std::log(amounts[row]);
  }
  return sums;
}

Indices read_strata(const Model& model, const Roles& roles, const NewRows& rows) {
  const std::optional<Column> labels = cells_of(model, "strata", roles.strata, roles.strata_values, rows);
  const std::optional<Input>& strata = model.encoding->strata;
  if (!labels || !strata) return {};
  const Cells cells = InputReader(*strata).read(*labels, rows.numbers);
  if (const auto unseen = std::ranges::find(cells.levels, Cells::unknown); unseen != cells.levels.end()) {
    fail("column {} holds {} in row {}, which is none of the model's strata: {}", in_quotes(labels->name),
         in_quotes(cells.first_unseen), rows.numbers.of(unseen - cells.levels.begin()), name_list(strata->levels));
  }
  return cells.levels.size() == 1 ? Indices(rows.count, cells.levels.front()) : Indices(std::from_range, cells.levels);
}

}  // namespace riata
