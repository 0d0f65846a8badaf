#include "linalg/lapack.hpp"

#include <algorithm>
#include <cstddef>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/run.hpp"
#include "linalg/product.hpp"

#ifdef RIATA_SCIPY_OPENBLAS
#define RIATA_LAPACK(name) scipy_##name##_
extern "C" void scipy_openblas_set_num_threads(int);
extern "C" int scipy_openblas_get_num_threads();
#else
#define RIATA_LAPACK(name) name##_
#endif

// Fortran takes every argument by reference, and the length of each string at the end.
using In = const int&;
using Flag = const char*;
using Length = std::size_t;
extern "C" {
void RIATA_LAPACK(dtrsm)(Flag side, Flag uplo, Flag trans, Flag diag, In m, In n, const double& alpha, const double* a,
                         In lda, double* b, In ldb, Length, Length, Length, Length);
void RIATA_LAPACK(dsyrk)(Flag uplo, Flag trans, In n, In k, const double& alpha, const double* a, In lda,
                         const double& beta, double* c, In ldc, Length, Length);
void RIATA_LAPACK(dtrsv)(Flag uplo, Flag trans, Flag diag, In n, const double* a, In lda, double* x, In step, Length,
                         Length, Length);
void RIATA_LAPACK(dtrmv)(Flag uplo, Flag trans, Flag diag, In n, const double* a, In lda, double* x, In step, Length,
                         Length, Length);
void RIATA_LAPACK(dgejsv)(Flag accuracy, Flag left, Flag right, Flag range, Flag transpose, Flag perturb, In m, In n,
                          double* a, In lda, double* values, double* u, In ldu, double* v, In ldv, double* work,
                          In lwork, int* iwork, int& info, Length, Length, Length, Length, Length, Length);
void RIATA_LAPACK(dgeqrf)(In m, In n, double* a, In lda, double* tau, double* work, In lwork, int& info);
void RIATA_LAPACK(dtpqrt)(In m, In n, In l, In nb, double* a, In lda, double* b, In ldb, double* t, In ldt,
                          double* work, int& info);
void RIATA_LAPACK(dtpmqrt)(Flag side, Flag trans, In m, In n, In k, In l, In nb, const double* v, In ldv,
                           const double* t, In ldt, double* a, In lda, double* b, In ldb, double* work, int& info,
                           Length, Length);
void RIATA_LAPACK(dgeqp3)(In m, In n, double* a, In lda, int* order, double* tau, double* work, In lwork, int& info);
void RIATA_LAPACK(dormqr)(Flag side, Flag trans, In m, In n, In k, const double* a, In lda, const double* tau,
                          double* c, In ldc, double* work, In lwork, int& info, Length, Length);
void RIATA_LAPACK(dgels)(Flag trans, In m, In n, In nrhs, double* a, In lda, double* b, In ldb, double* work, In lwork,
                         int& info, Length);
void RIATA_LAPACK(dsytrd)(Flag uplo, In n, double* a, In lda, double* diagonal, double* beside, double* tau,
                          double* work, In lwork, int& info, Length);
void RIATA_LAPACK(dorgtr)(Flag uplo, In n, double* a, In lda, const double* tau, double* work, In lwork, int& info,
                          Length);
void RIATA_LAPACK(dstedc)(Flag job, In n, double* diagonal, double* beside, double* z, In ldz, double* work, In lwork,
                          int* iwork, In liwork, int& info, Length);
void RIATA_LAPACK(dgesdd)(Flag job, In m, In n, double* a, In lda, double* s, double* u, In ldu, double* vt, In ldvt,
                          double* work, In lwork, int* iwork, int& info, Length);
}

namespace riata {
namespace {

int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) fail("a factorisation of size {} is past LAPACK's limit", size);
  return static_cast<int>(size);
}

int stride(const ConstMatrixRef& matrix) { return narrow(std::max<Index>(matrix.outerStride(), 1)); }

/// Two pools of threads would fight. The setting is checked each time, since threadpoolctl may have changed it.
void use_one_thread() {
#ifdef RIATA_SCIPY_OPENBLAS
  if (scipy_openblas_get_num_threads() != 1) scipy_openblas_set_num_threads(1);
#endif
}

/// Calls routine(work, size, info) twice: to ask for the size of its workspace, and then with it.
template <class Routine>
void with_workspace(const char* name, const Routine& routine) {
  checkpoint();
  use_one_thread();
  double wanted = 0;
  int info = 0;
  routine(&wanted, -1, info);
  Vector work(static_cast<Index>(wanted) + 1);
  if (info == 0) routine(work.data(), narrow(work.size()), info);
  if (info != 0) fail("LAPACK's {} failed with code {}", name, info);
}

void solve_triangular(const ConstMatrixRef& lower, Flag transposed, MatrixRef b) {
  if (b.size() == 0) return;
  use_one_thread();
  constexpr Index least_share = 8;  // Each task reads all of L, so it needs a few columns to be worth it.
  constexpr Index most_share = 256;
  const double work = static_cast<double>(lower.size()) * static_cast<double>(b.cols()) / 16;
  const Index tasks = std::max(std::clamp<Index>(b.cols() / least_share, 1, task_count(work)), b.cols() / most_share);
  parallel_ranges(b.cols(), tasks, [&](Index, Index begin, Index end) {
    checkpoint();
    RIATA_LAPACK(dtrsm)("L", "L", transposed, "N", narrow(b.rows()), narrow(end - begin), 1, lower.data(),
                        stride(lower), &b(0, begin), stride(b), 1, 1, 1, 1);
  });
}

/// The leading square of R becomes the factor of [R; rows], and further columns are rotated with it. The last
/// `trapezoid` of the rows are upper trapezoidal.
void fold_into_triangle(Matrix& r, Matrix& rows, Index trapezoid) {
  use_one_thread();
  const int n = narrow(r.rows());
  const int m = narrow(rows.rows());
  const int block = std::min(n, n > 256 ? 32 : 8);
  Matrix reflectors(block, n);
  Matrix work(block, r.cols());
  int info = 0;
  RIATA_LAPACK(dtpqrt)(m, n, narrow(trapezoid), block, r.data(), n, rows.data(), m, reflectors.data(), block,
                       work.data(), info);
  if (r.cols() == n) return;
  RIATA_LAPACK(dtpmqrt)("L", "T", m, narrow(r.cols() - n), n, narrow(trapezoid), block, rows.data(), m,
                        reflectors.data(), block, &r(0, n), n, &rows(0, n), m, work.data(), info, 1, 1);
}

}  // namespace

void add_lower_gram(const double* a, Index a_stride, Index depth, bool by_columns, MatrixRef c) {
  use_one_thread();
  RIATA_LAPACK(dsyrk)("L", by_columns ? "T" : "N", narrow(c.rows()), narrow(depth), 1, a, narrow(a_stride), 1, c.data(),
                      stride(c), 1, 1);
}

void solve_lower(const ConstMatrixRef& lower, MatrixRef b) { solve_triangular(lower, "N", b); }

void solve_lower_transposed(const ConstMatrixRef& lower, MatrixRef b) { solve_triangular(lower, "T", b); }

double lower_condition(const ConstMatrixRef& lower, const Vector& sizes) {
  use_one_thread();
  // The power method, for the norms of S⁻¹L and of SL⁻ᵀ. The start has no pattern that a matrix could
  // share.
  const auto norm = [&](const auto& apply, Flag out, Flag back, const Vector& factors) {
    constexpr int rounds = 3;
    Vector x(lower.rows());
    for (Index i = 0; i < x.size(); ++i) x[i] = 1 - static_cast<double>(stable_hash(i + 1) >> 11U) * 0x1p-52;
    for (int round = 0; round < rounds; ++round) {
      x.normalize();
      apply("L", out, "N", narrow(x.size()), lower.data(), stride(lower), x.data(), 1, 1, 1, 1);
      x = x.cwiseProduct(factors).normalized().cwiseProduct(factors);
      apply("L", back, "N", narrow(x.size()), lower.data(), stride(lower), x.data(), 1, 1, 1, 1);
    }
    return x.norm();
  };
  const double condition =
      norm(RIATA_LAPACK(dtrmv), "N", "T", sizes.cwiseInverse()) * norm(RIATA_LAPACK(dtrsv), "T", "N", sizes);
  return std::isnan(condition) ? infinity : std::max(condition, 1.0);
}

void stack_triangular(Matrix& r, Matrix rows) {
  if (rows.rows() == 0) return;
  const int n = narrow(rows.cols());
  if (r.rows() == n) return fold_into_triangle(r, rows, 0);
  if (r.rows() > 0) {
    rows.conservativeResize(rows.rows() + r.rows(), Eigen::NoChange);
    rows.bottomRows(r.rows()) = r;
  }
  Vector tau(n);
  with_workspace("QR", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dgeqrf)(narrow(rows.rows()), n, rows.data(), stride(rows), tau.data(), work, size, info);
  });
  rows.conservativeResize(std::min<Index>(rows.rows(), n), Eigen::NoChange);
  rows.triangularView<Eigen::StrictlyLower>().setZero();
  r = std::move(rows);
}

void stack_diagonal(Matrix& r, const Vector& diagonal) {
  const Index n = diagonal.size();
  r.conservativeResizeLike(Matrix::Zero(n, r.cols()));
  Matrix rows = Matrix::Zero(n, r.cols());
  rows.diagonal() = diagonal;
  fold_into_triangle(r, rows, n);
}

Indices pivoted_qr(Matrix& a, Index pivoted) {
  const int m = narrow(a.rows());
  const int n = narrow(pivoted);
  std::vector<int> order(n, 0);
  Vector tau(std::min(m, n));
  with_workspace("pivoted QR", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dgeqp3)(m, n, a.data(), stride(a), order.data(), tau.data(), work, size, info);
  });
  with_workspace("product with Q", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dormqr)("L", "T", m, narrow(a.cols() - n), std::min(m, n), a.data(), stride(a), tau.data(),
                         a.data() + a.rows() * n, stride(a), work, size, info, 1, 1);
  });
  a.leftCols(n).triangularView<Eigen::StrictlyLower>().setZero();
  Indices result(n);
  for (int j = 0; j < n; ++j) result[j] = order[j] - 1;
  return result;
}

Matrix least_norm_solution(Matrix a, const Matrix& b) {
  Matrix x = Matrix::Zero(a.cols(), b.cols());
  x.topRows(b.rows()) = b;
  with_workspace("least-norm solver", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dgels)("N", narrow(a.rows()), narrow(a.cols()), narrow(b.cols()), a.data(), stride(a), x.data(),
                        stride(x), work, size, info, 1);
  });
  return x;
}

Vector symmetric_eigen(Matrix& a) {
  // The steps of dsyevd, taken apart so that threads can share them: A = QTQᵀ with T tridiagonal, and T = ZΛZᵀ.
  const int n = narrow(a.rows());
  Vector values(n);
  Vector beside(n);
  Vector tau(n);
  with_workspace("reduction to tridiagonal form", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dsytrd)("L", n, a.data(), stride(a), values.data(), beside.data(), tau.data(), work, size, info, 1);
  });
  Matrix z(n, n);
  std::vector<int> integers(3 + 5 * a.rows());
  const auto form_q = [&](double* work, int size, int& info) {
    RIATA_LAPACK(dorgtr)("L", n, a.data(), stride(a), tau.data(), work, size, info, 1);
  };
  const auto form_z = [&](double* work, int size, int& info) {
    RIATA_LAPACK(dstedc)("I", n, values.data(), beside.data(), z.data(), stride(z), work, size, integers.data(),
                         narrow(std::ssize(integers)), info, 1);
  };
  parallel_for(2, [&](Index step) {
    step == 0 ? with_workspace("eigendecomposition", form_z) : with_workspace("product of reflections", form_q);
  });
  a = product(a, z);
  return values;
}

Vector graded_svd(Matrix& a) {
  checkpoint();
  use_one_thread();
  if (a.rows() < a.cols()) a.conservativeResizeLike(Matrix::Zero(a.cols(), a.cols()));
  const int m = narrow(a.rows());
  const int n = narrow(a.cols());
  Vector values(n);
  Matrix left(m, n);  // The right vectors are at their most accurate when both sets are asked for.
  Matrix right(n, n);
  Vector work(2 * a.rows() + 2 * a.cols() * a.cols() + 80 * a.cols() + 8);
  std::vector<int> integers(a.rows() + 3 * a.cols() + 3);
  int info = 0;
  RIATA_LAPACK(dgejsv)("F", "U", "V", "R", "N", "N", m, n, a.data(), m, values.data(), left.data(), m, right.data(), n,
                       work.data(), narrow(work.size()), integers.data(), info, 1, 1, 1, 1, 1, 1);
  if (info != 0) fail("LAPACK's Jacobi SVD failed with code {}", info);
  a = std::move(right);
  return values * (work[0] / work[1]);
}

Vector singular_values(Matrix a) {
  Vector values(std::min(a.rows(), a.cols()));
  if (values.size() == 0) return values;
  std::vector<int> integers(8 * values.size());
  with_workspace("singular value decomposition", [&](double* work, int size, int& info) {
    RIATA_LAPACK(dgesdd)("N", narrow(a.rows()), narrow(a.cols()), a.data(), stride(a), values.data(), nullptr, 1,
                         nullptr, 1, work, size, integers.data(), info, 1);
  });
  return values;
}

}  // namespace riata
