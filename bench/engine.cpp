// The engine's passes against the limits of the machine: its read bandwidth and its matrix-product rate.
#include <benchmark/benchmark.h>

#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/run.hpp"
#include "design/design.hpp"
#include "riata/path.hpp"
#include "simd/vectors.hpp"

#ifdef RIATA_SCIPY_OPENBLAS
#define dgemm_ scipy_dgemm_
extern "C" void scipy_openblas_set_num_threads(int);
#endif
extern "C" void dgemm_(const char*, const char*, const int& m, const int& n, const int& k, const double& alpha,
                       const double* a, const int& lda, const double* b, const int& ldb, const double& beta, double* c,
                       const int& ldc);

namespace riata {
namespace {

constexpr Index cells = 40'000'000;  // 320 MB, far more than any cache.

const std::vector<double>& noise() {
  static const std::vector<double> values = [] {
    std::vector<double> drawn;
    resize_large(drawn, cells);
    for (Index k = 0; k < cells; ++k) drawn[k] = static_cast<double>(stable_hash(k + 1) >> 11U) * 0x1p-52 - 1;
    return drawn;
  }();
  return values;
}

benchmark::Counter rate(double amount) { return {amount, benchmark::Counter::kIsIterationInvariantRate}; }

void read_bandwidth(benchmark::State& state) {
  const double* values = noise().data();
  for (auto _ : state) {
    parallel_ranges(cells, thread_count(), [&](Index, Index begin, Index end) {
      const Index half = (end - begin) / 2;
      benchmark::DoNotOptimize(simd::dot(values + begin, values + begin + half, half));
    });
  }
  state.counters["bytes"] = rate(8.0 * cells);
}

/// The BLAS library's dgemm, one product on each thread.
void matrix_product_rate(benchmark::State& state) {
#ifdef RIATA_SCIPY_OPENBLAS
  scipy_openblas_set_num_threads(1);
#endif
  static constexpr int side = 1200;
  const double* values = noise().data();
  std::vector<Matrix> products(thread_count(), Matrix::Zero(side, side));
  for (auto _ : state) {
    parallel_for(thread_count(), [&](Index task) {
      dgemm_("N", "N", side, side, side, 1, values, side, values + side * side, side, 0, products[task].data(), side);
    });
  }
  state.counters["flops"] = rate(2.0 * side * side * side * thread_count());
}

/// Counts only the flops that the lower triangle of [X y] needs.
void moments(benchmark::State& state) {
  const Index p = state.range(0);
  const Index n = std::min(cells / p, 2'000'000'000 / (p * p) * 4);
  const double* values = noise().data();
  const auto design =
      make_design(state.range(1) != 0 ? DenseMatrix::row_major(values, n, p) : DenseMatrix::column_major(values, n, p));
  const Matrix y = Eigen::Map<const Vector>(values + 1, n);
  const Sample all{.size = n};
  for (auto _ : state) benchmark::DoNotOptimize(design->moments({&all, 1}, y));
  state.counters["flops"] = rate(static_cast<double>(n * (p + 1) * (p + 2)));
  state.counters["bytes"] = rate(8.0 * static_cast<double>(n * (p + 1)));
}

void correlate(benchmark::State& state) {
  constexpr Index n = 500;
  constexpr Index p = 50'000;
  const double* values = noise().data();
  const auto design =
      make_design(state.range(1) != 0 ? DenseMatrix::row_major(values, n, p) : DenseMatrix::column_major(values, n, p));
  const Matrix r = Eigen::Map<const Matrix>(values, n, state.range(0));
  const Vector centre = Vector::Zero(p);
  for (auto _ : state) benchmark::DoNotOptimize(design->correlate({.size = n}, centre, r));
  state.counters["flops"] = rate(2.0 * static_cast<double>(n * p * r.cols()));
  state.counters["bytes"] = rate(8.0 * n * p);
}

void wide_path(benchmark::State& state) {
  constexpr Index n = 500;
  constexpr Index p = 50'000;
  const Eigen::Map<const Matrix> x(noise().data(), n, p);
  const Vector y = x.leftCols(50).rowwise().sum() + 4 * Eigen::Map<const Vector>(noise().data() + n * p, n);
  const Dataset data({.x = DenseMatrix::column_major(x.data(), n, p), .y = {y.data(), n}});
  Path path;
  for (auto _ : state) path = fit_path(data);
  state.counters["reads_of_X"] = static_cast<double>(path.passes);
  state.counters["terms_at_end"] = static_cast<double>(path.solutions.back().support.size());
}

void by_the_clock(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(read_bandwidth)->Apply(by_the_clock);
BENCHMARK(matrix_product_rate)->Apply(by_the_clock);
BENCHMARK(moments)->ArgNames({"p", "row_major"})->ArgsProduct({{2, 6, 20, 200, 1000}, {1, 0}})->Apply(by_the_clock);
BENCHMARK(correlate)->ArgNames({"residuals", "row_major"})->ArgsProduct({{1, 3, 6, 12}, {1, 0}})->Apply(by_the_clock);
BENCHMARK(wide_path)->Apply(by_the_clock);

}  // namespace
}  // namespace riata

BENCHMARK_MAIN();
