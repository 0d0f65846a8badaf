// Fits a cross-validated lasso to synthetic data, in which y = 1 + 3 x0 − 2 x1 + noise.
#include <iostream>
#include <random>
#include <vector>

#include "riata/fit.hpp"
#include "riata/summary.hpp"

int main() {
  constexpr riata::Index rows = 200;
  constexpr riata::Index cols = 20;
  std::mt19937 generator(1);
  std::normal_distribution<double> normal;
  std::vector<double> x(rows * cols);
  for (double& value : x) value = normal(generator);
  std::vector<double> y(rows);
  for (riata::Index i = 0; i < rows; ++i) y[i] = 1 + 3 * x[i * cols] - 2 * x[i * cols + 1] + 0.1 * normal(generator);

  const riata::Dataset data({.x = riata::DenseMatrix::row_major(x.data(), rows, cols), .y = y});
  riata::Options options;
  options.validation.rule = riata::Rule::one_standard_error;
  std::cout << riata::summarize(riata::fit(data, options)).to_text();
}
