#include "model/new_roles.hpp"

#include <cmath>
#include <initializer_list>
#include <ranges>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/matching.hpp"
#include "model/model.hpp"
#include "riata/roles.hpp"
#include "table/labels.hpp"

namespace riata {
namespace {

/// As `Encoding::offset`, for any role that a model remembers.
std::optional<std::string> own_name(const Model& model, Role role) {
  const Encoding& encoding = *model.encoding;
  if (role == Role::strata) return encoding.strata.transform([](const Input& strata) { return strata.name; });
  return role == Role::offset ? encoding.offset : role == Role::exposure ? encoding.exposure : encoding.event;
}

/// Throws if the role is given in vain. New rows may be censored although no training row was.
bool is_lacking(const Model& model, Role role, bool given) {
  const bool needed = own_name(model, role).has_value();
  if (given && !needed && !(role == Role::event && model.family == Family::cox))
    fail("{} is given, but the model was fitted without it", option_name(field_of(role).option));
  return needed && !given;
}

Roles completed(const Model& model, Roles roles, std::initializer_list<Role> wanted) {
  for (const Role role : wanted) {
    const RoleField& field = field_of(role);
    if (!is_lacking(model, role, field.given(roles))) continue;
    roles.*field.name = own_name(model, role).value_or("");
    if (!field.given(roles)) {
      fail("the model needs the rows' {}, and knows no column of it since its fit was given values; give {}",
           field.option, spell_option(field.option));
    }
  }
  return roles;
}

/// A cell for each row or one for all, none of them missing. Nothing if the role has neither a name nor values.
std::optional<Column> cells_of(const Model& model, const Roles& roles, const RoleField& field, const NewRows& rows) {
  if (!field.given(roles)) return std::nullopt;
  const std::string_view role = field.option;
  const std::string& name = roles.*field.name;
  const std::optional<Column>& values = roles.*field.values;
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
  return completed(model, std::move(given), {Role::offset, Role::exposure});
}

Roles prediction_roles(const Model& model, const PredictOptions& options) {
  Roles roles = with_offsets(model, options.roles);
  if (options.kind == PredictionKind::survival) return completed(model, std::move(roles), {Role::strata});
  if (field_of(Role::strata).given(roles)) fail("{} is only for a survival curve", option_name("strata"));
  return roles;
}

Roles outcome_roles(const Model& model, Roles given) {
  if (given.target.empty() && !given.target_values) {
    if (model.target().empty()) fail("the model was fitted to arrays, so the target's column must be named");
    given.target = model.target();
  }
  return completed(model, std::move(given), {Role::offset, Role::exposure, Role::event, Role::strata});
}

void check_roles(const Model& model, const Arrays& arrays) {
  for (const Role role : {Role::offset, Role::exposure, Role::event}) {
    const RoleField& field = field_of(role);
    if (is_lacking(model, role, !(arrays.*field.numbers).empty()))
      fail("the model needs the rows' {}; give {}", field.option, spell_option(field.option));
  }
}

Vector read_offsets(const Model& model, const Roles& roles, const NewRows& rows) {
  const std::optional<Column> offset = cells_of(model, roles, field_of(Role::offset), rows);
  Vector sums = offset ? numbers_in(*offset, rows) : Vector::Zero(rows.count);
  const std::optional<Column> exposure = cells_of(model, roles, field_of(Role::exposure), rows);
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
  const std::optional<Column> labels = cells_of(model, roles, field_of(Role::strata), rows);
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
