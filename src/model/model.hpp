#pragma once

#include "riata/model.hpp"
#include "table/encoding.hpp"

namespace riata {

class Design;

/// Throws unless the model's fields, which a user may have changed, agree with each other and are finite.
const Encoding& checked_encoding(const Model& model);

/// What a level that training did not see adds to a prediction: the mean over the training rows of what theirs add.
double unknown_level_effect(const Model& model, const Input& input);

/// The terms of an array whose columns are those of the encoding, by position. It may borrow the array's memory.
std::shared_ptr<const Design> array_design(const Encoding& encoding, const MatrixView& x);

/// The terms of a table, a row for each of its rows, with the model's fills for missing cells and unseen levels.
std::shared_ptr<const Design> table_design(const Model& model, const Table& table);

/// Turns b + x·β into predictions in the target's own units.
void apply_inverse_link(const Model& model, std::span<double> values);

}  // namespace riata
