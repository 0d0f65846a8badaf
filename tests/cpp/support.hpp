#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <random>
#include <string>

#include "linalg/types.hpp"

namespace riata::test {

inline Matrix random_matrix(Index rows, Index cols, std::uint64_t seed, double density = 1) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution present(density);
  Matrix result(rows, cols);
  // Rounded to float32, so that every storage holds the same numbers.
  for (double& value : result.reshaped()) value = present(engine) ? static_cast<float>(normal(engine)) : 0;
  return result;
}

inline double largest(const Matrix& values) { return values.size() == 0 ? 0 : values.cwiseAbs().maxCoeff(); }

/// Equal to within `tolerance` of the largest expected entry.
inline testing::AssertionResult close(const Matrix& found, const Matrix& expected, double tolerance = 1e-12) {
  if (found.rows() != expected.rows() || found.cols() != expected.cols()) {
    return testing::AssertionFailure() << "shapes differ";
  }
  const double error = largest(found - expected);
  if (found.allFinite() && error <= tolerance * largest(expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "off by " << error << " in " << largest(expected);
}

enum class Storage : std::uint8_t { column_major, row_major, float_rows, float_strided, csc, csr, csc_wide_float };

inline constexpr std::array every_storage{Storage::column_major,  Storage::row_major, Storage::float_rows,
                                          Storage::float_strided, Storage::csc,       Storage::csr,
                                          Storage::csc_wide_float};

/// A copy of a matrix in one of the storages that riata reads.
class Stored {
 public:
  Stored(const Matrix& x, Storage storage) {
    const Index n = x.rows();
    const Index p = x.cols();
    if (storage == Storage::column_major || storage == Storage::row_major) {
      doubles_ = to_std(storage == Storage::column_major ? Vector(x.reshaped()) : Vector(x.transpose().reshaped()));
      view = storage == Storage::column_major ? DenseMatrix::column_major(doubles_.data(), n, p)
                                              : DenseMatrix::row_major(doubles_.data(), n, p);
    } else if (storage == Storage::float_rows) {
      const Matrix rows = x.transpose();
      for (const double value : rows.reshaped()) floats_.push_back(static_cast<float>(value));
      view = DenseMatrix::row_major(floats_.data(), n, p);
    } else if (storage == Storage::float_strided) {
      floats_.resize(2 * n * p);
      for (Index k = 0; k < n * p; ++k) floats_[2 * (n * p - 1 - k)] = static_cast<float>(x.data()[k]);
      view = DenseMatrix{floats_.data() + 2 * (n * p - 1), n, p, -2, -2 * n};
    } else {
      compress(storage == Storage::csr ? Matrix(x.transpose()) : x);
      const auto order = storage == Storage::csr ? SparseMatrix::Order::csr : SparseMatrix::Order::csc;
      view = storage == Storage::csc_wide_float ? SparseMatrix{order, n, p, offsets_, wide_indices_, floats_}
                                                : SparseMatrix{order, n, p, offsets_, indices_, doubles_};
    }
  }
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;

  MatrixView view;

 private:
  void compress(const Matrix& lines) {
    for (Index l = 0; l < lines.cols(); ++l) {
      for (Index i = 0; i < lines.rows(); ++i) {
        if (lines(i, l) == 0) continue;
        indices_.push_back(static_cast<std::int32_t>(i));
        wide_indices_.push_back(i);
        doubles_.push_back(lines(i, l));
        floats_.push_back(static_cast<float>(lines(i, l)));
      }
      offsets_.push_back(std::ssize(doubles_));
    }
  }

  std::vector<double> doubles_;
  std::vector<float> floats_;
  std::vector<std::int64_t> offsets_{0};
  std::vector<std::int32_t> indices_;
  std::vector<std::int64_t> wide_indices_;
};

/// AᵀB in plain loops.
inline Matrix plain_inner(const Matrix& a, const Matrix& b) {
  Matrix result(a.cols(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index i = 0; i < a.cols(); ++i) result(i, j) = a.col(i).dot(b.col(j));
  }
  return result;
}

}  // namespace riata::test
