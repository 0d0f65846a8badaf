#pragma once

#include "design/design.hpp"

/// Missing cells are NaN in a design. Each sample fills them from its own observed cells.
namespace riata {

/// For every term, over its cells that are not missing. A term that has none has the mean 0.
struct ObservedCells {
  Vector mean;  ///< Of the incomplete terms alone; the others have 0.
  Vector weight;
};

/// Reads the incomplete terms' columns. The mean of equal values is that value, to the last bit.
ObservedCells observed_cells(const Design& design, const Terms& terms, const Sample& sample);

/// A value for each column of a design with `terms`: the placeholder of an incomplete term, else 0.
Vector placeholders(const Terms& terms);

/// The moments of the terms, their indicators and y over each sample, with missing cells at that sample's own means.
/// It takes one pass, and another over a sample whose cells lie far from a placeholder.
std::vector<Moments> self_filled_moments(const Design& design, const Terms& terms, std::span<const Sample> samples,
                                         const Matrix& y);

}  // namespace riata
