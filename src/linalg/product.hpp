#pragma once

#include "linalg/operand.hpp"

namespace riata {

/// AᵀB, on all threads. If A lies by columns, B must too.
Matrix inner_product(const Operand& a, const Operand& b);
Matrix inner_product(const ConstMatrixRef& a, const ConstMatrixRef& b);

/// AᵀA, in half the work. It is followed by `border` rows and columns of zeros.
Matrix gram(const Operand& a, Index border = 0);

/// AB, on all threads.
Matrix product(const ConstMatrixRef& a, const ConstMatrixRef& b);

/// AᵀB beside the sum of squares of each column of A, in one reading of A. B has few columns.
Matrix inner_product(const Operand& a, const Operand& b, Vector& squares);

/// y += Σ factors[k]·columns[k], on all threads.
void add_combination(std::span<const double* const> columns, const double* factors, VectorRef y);

/// Adds to some orthonormal columns the part of each candidate that lies outside them, unless its length is at most
/// `negligible`. The result is the positions of the candidates that added one.
Indices extend_basis(Matrix& basis, const Matrix& candidates, const Vector& negligible);

/// Copies the lower triangle to the upper.
void mirror_lower(MatrixRef matrix);

}  // namespace riata
