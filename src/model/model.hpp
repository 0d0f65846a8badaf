#pragma once

#include <cstdint>

#include "linalg/types.hpp"
#include "riata/model.hpp"
#include "table/encoding.hpp"

namespace riata {

class Design;

/// Throws unless the model's fields, which a user may have changed, agree with each other and are finite.
const Encoding& checked_encoding(const Model& model);

/// What joins η to the mean. A log target has the log link.
enum class Link : std::uint8_t { identity, log, logit, softmax };

Link link_of(const Model& model);
bool has_offset(const Model& model);
bool has_exposure(const Model& model);

/// The label of a class, which for a target that was given as codes is its number.
std::string class_name(const Model& model, Index position);

/// A row for each output and a column for each term.
Eigen::Map<const Matrix> coefficient_matrix(const Model& model);
Eigen::Map<const Vector> intercept_vector(const Model& model);
/// For each term, the greatest size of its coefficients.
std::vector<double> coefficient_sizes(const Model& model);

/// What a categorical column adds to each output, a column for each of its terms. Before them comes what a level that
/// training did not see adds: the mean over the training rows of what theirs add.
Matrix level_effects(const Model& model, const Input& input);

/// η, offset included, of rows that are in the model's terms. It has a column for each output.
/// The cells of a row of weight 0 are not read.
Matrix linear_predictors(const Model& model, const Dataset& data);

/// The terms of an array whose columns are those of the encoding, by position. It may borrow the array's memory.
std::shared_ptr<const Design> array_design(const Encoding& encoding, const MatrixView& x);

/// The terms of a table, a row for each of its rows, with the model's fills for missing cells and unseen levels.
std::shared_ptr<const Design> table_design(const Model& model, const Table& table);

/// The means of rows with these linear predictors, in the target's own units.
Matrix means_of(const Model& model, const ConstMatrixRef& eta);

}  // namespace riata
