#pragma once

#include "penalty/elastic_net.hpp"
#include "solve/cost_model.hpp"

namespace riata {

/// One target and mix of a fit, with the λ values to solve at (in any order).
struct Task {
  Index target = 0;
  double l1_ratio = 1;
  std::vector<double> lambdas;
};

/// Refuses a side above `most_gram_terms`, naming what would have needed it.
void check_gram_size(Index side, std::string_view what);

/// Calls body(0) ... body(count − 1): in parallel where they only read the rows' Gram matrix.
void for_each_fit(const Rows& rows, Index count, const std::function<void(Index)>& body);

/// Calls body(c) for each column of a matrix, on as many threads as its size deserves.
void for_each_column(const Matrix& matrix, const std::function<void(Index)>& body);

bool is_descent(Solver method);

/// A Path with the figures that come from the data, and no solutions yet.
Path empty_path(Rows& rows, Index target, double l1_ratio);

}  // namespace riata
