#pragma once

#include "linalg/types.hpp"

/// The LAPACK routines in use. Each call runs on one thread, so that they can be made from riata's own.
namespace riata {

/// The lower triangle of C gains AᵀA, for A of `depth` rows, whose columns (or else rows) lie `stride` apart.
void add_lower_gram(const double* a, Index stride, Index depth, bool by_columns, MatrixRef c);

/// B ← L⁻¹B, on all threads.
void solve_lower(const ConstMatrixRef& lower, MatrixRef b);
/// B ← L⁻ᵀB, on all threads.
void solve_lower_transposed(const ConstMatrixRef& lower, MatrixRef b);

/// An estimate of the 2-norm condition number of a lower triangular matrix whose rows are divided by `sizes`. It is
/// seldom low by more than half.
double lower_condition(const ConstMatrixRef& lower, const Vector& sizes);

/// Replaces R, which is upper triangular or has no rows yet, with the triangular factor of [R; rows].
void stack_triangular(Matrix& r, Matrix rows);

/// Replaces [R B] with the leading rows of the factor of [R B; diag(diagonal) 0], for an upper triangular R with a
/// column for each of `diagonal`.
void stack_diagonal(Matrix& r, const Vector& diagonal);

/// QR of A = [A₁ A₂] with pivoting among the first `pivoted` columns. A becomes [R QᵀA₂]; the result is A₁'s order.
Indices pivoted_qr(Matrix& a, Index pivoted);

/// The solution of least norm of AX = B, for A of full row rank.
Matrix least_norm_solution(Matrix a, const Matrix& b);

/// Replaces a symmetric matrix with its eigenvectors, and returns the eigenvalues in ascending order.
Vector symmetric_eigen(Matrix& a);

/// Replaces A with its right singular vectors, and returns its singular values. By Jacobi rotations (Drmač and Veselić,
/// 2008), so each value has its own relative accuracy, however the rows or columns are scaled.
Vector graded_svd(Matrix& a);

/// In descending order.
Vector singular_values(Matrix a);

}  // namespace riata
