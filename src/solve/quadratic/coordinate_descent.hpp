#pragma once

#include "solve/quadratic/quadratic.hpp"

namespace riata {

/// Cyclic coordinate descent (Friedman, Hastie and Tibshirani, 2010) until the certificate is met. It counts sweeps.
Index coordinate_descent(Quadratic& quadratic, const ElasticNet& penalty, double lambda, const SolverOptions& options);

/// Sweeps find the support, and conjugate gradients take over on it when they slow down. It stops unfinished once it
/// has cost more than a factorisation would. A `rough` solve ends as soon as the support has settled.
Effort sweeps_with_newton(Quadratic& quadratic, const ElasticNet& penalty, double lambda, const SolverOptions& options,
                          Index most_iterations, bool rough);

/// An inexact solve, by the same means: until the worst KKT violation is this share of what it was.
void reduce_violation(Quadratic& quadratic, const ElasticNet& penalty, double lambda, double share);

/// The terms that are free to move, or that want to.
Indices likely_support(Quadratic& quadratic, const ElasticNet& penalty, double lambda);

}  // namespace riata
