#pragma once

// What new rows need beside their predictors, and where it is found.

#include "linalg/types.hpp"
#include "riata/model.hpp"
#include "table/cells.hpp"

namespace riata {

/// The roles given, with the model's own names for the offset and the exposure where they are left open. Throws for one
/// that the model needs and has no name for, and for one that it was fitted without.
Roles with_offsets(const Model& model, Roles given);
/// The same, and the strata if a survival curve is asked for.
Roles prediction_roles(const Model& model, const PredictOptions& options);
/// The same for rows with outcomes: also the target, the event and the strata.
Roles outcome_roles(const Model& model, Roles given);
/// Throws unless the arrays have the offset, the exposure and the event just where the model does.
void check_roles(const Model& model, const Arrays& arrays);

struct NewRows {
  const Table* table;  ///< It has no columns if they are an array's.
  Index count;
  RowNumbers numbers;
};

/// Each row's offset, with the logarithm of its exposure. Here and below, the roles are those of `prediction_roles`.
Vector read_offsets(const Model& model, const Roles& roles, const NewRows& rows);
/// Each row's position among the model's strata. Empty if the roles have none.
Indices read_strata(const Model& model, const Roles& roles, const NewRows& rows);

}  // namespace riata
