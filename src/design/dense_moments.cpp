#include <algorithm>
#include <cmath>

#include "base/run.hpp"
#include "design/dense_design.hpp"

namespace riata {
namespace {

/// Rows are summed about one of their own number for this many tiles, and then merged. Its distance from the mean is
/// bounded by the spread, so little cancels, and a constant column sums to exactly zero.
constexpr Index tiles_per_segment = 48;

/// The tile's lines that the kernel reads most should fit the first-level cache.
Index tile_height(const Operand& x) { return x.by_columns ? 384 : 128; }

Index padded(Index columns) { return (columns + 3) / 4 * 4; }

/// Sums one thread's share of one sample, a tile at a time.
class Summer {
 public:
  Summer(const Operand& x, const Matrix& y, const Sample& sample, Range share)
      : x_(x),
        y_(y),
        sample_(sample),
        next_(share.begin),
        end_(share.begin + share.size),
        width_(x.cols.size + y.cols() + 1),
        shift_(width_ - 1),
        roots_(Vector::Ones(tile_height(x))),
        sums_(padded(width_), width_),
        total_(width_ - 1) {}

  [[nodiscard]] bool done() const { return next_ == end_; }
  [[nodiscard]] Moments& total() { return total_; }

  void add_tile(const Tile& tile) {
    if (next_ >= segment_.begin + segment_.size) open_segment();
    const Index height = std::min(tile_height(x_), end_ - next_);
    load(tile, height);
    next_ += height;
    const simd::Sum sum{.data = sums_.data(),
                        .stride = sums_.rows(),
                        .m = x_.by_columns ? width_ : padded(width_),
                        .n = width_,
                        .depth = height,
                        .lower = true,
                        .upcoming = remaining_rows().locate({0, std::min(height, end_ - next_)}, {0, x_.cols.size})};
    if (x_.by_columns) {
      simd::add_inner_products(tile.block(), tile.block(), sum);
    } else {
      simd::add_outer_products(tile.block(), tile.data(), tile.stride(), 1, sum);
    }
    if (next_ == segment_.begin + segment_.size) total_ += Moments::from_shifted(segment_.size, shift_, sums_);
  }

 private:
  [[nodiscard]] Operand remaining_rows() const {
    Operand rest = x_;
    if (!sample_.rows.empty()) {
      rest.rows.pick = sample_.rows.data() + next_;
    } else if (!done()) {
      std::visit([&](auto& values) { values += x_.rows.offset(next_); }, rest.values);
    }
    return rest;
  }

  void open_segment() {
    segment_ = {next_, std::min(tiles_per_segment * tile_height(x_), end_ - next_)};
    const Index anchor = sample_.row(sample_.heaviest(segment_.begin, segment_.begin + segment_.size));
    x_.load({anchor, 1}, {0, x_.cols.size}, shift_.data(), 1);
    shift_.tail(y_.cols()) = y_.row(anchor);
    sums_.setZero();
  }

  /// √w·[x − shift, y − shift, 1] for the next rows.
  void load(const Tile& tile, Index height) {
    const Index p = x_.cols.size;
    Operand x = remaining_rows();
    x.cols.shift = shift_.data();
    if (sample_.weights.size() > 0) {
      roots_.head(height) = sample_.weights.segment(next_, height).cwiseSqrt();
      x.rows.scale = roots_.data();
    }
    x.load({0, height}, {0, p}, tile.data(), tile.stride());

    const Index down = x.by_columns ? 1 : tile.stride();
    const Index across = x.by_columns ? tile.stride() : 1;
    for (Index t = 0; t < y_.cols(); ++t) {
      double* out = tile.data() + (p + t) * across;
      const double* y = y_.col(t).data();
      const double shift = shift_[p + t];
      for (Index i = 0; i < height; ++i) out[i * down] = (y[sample_.row(next_ + i)] - shift) * roots_[i];
    }
    double* ones = tile.data() + (width_ - 1) * across;
    for (Index i = 0; i < height; ++i) ones[i * down] = roots_[i];
  }

  const Operand& x_;
  const Matrix& y_;
  const Sample& sample_;
  Index next_;
  Index end_;
  Index width_;
  Range segment_;
  Vector shift_;
  Vector roots_;
  Matrix sums_;
  Moments total_;
};

/// One thread's share of every sample. Where folds interleave within the columns, they advance together, so that
/// each cache line of X is fetched from memory once.
std::vector<Moments> sum_share(const Operand& x, std::span<const Sample> samples, const Matrix& y, Index task,
                               Index tasks) {
  const Index width = padded(x.cols.size + y.cols() + 1);
  const Tile tile = x.by_columns ? Tile(width, tile_height(x)) : Tile(tile_height(x), width);
  const Index together = x.by_columns ? 16 : 1;
  std::vector<Moments> result;
  for (Index first = 0; first < std::ssize(samples); first += together) {
    std::vector<Summer> summers;
    for (const Sample& sample : samples.subspan(first, std::min(together, std::ssize(samples) - first))) {
      const Index begin = sample.size * task / tasks;
      summers.emplace_back(x, y, sample, Range{begin, sample.size * (task + 1) / tasks - begin});
    }
    while (!std::ranges::all_of(summers, &Summer::done)) {
      checkpoint();
      for (Summer& summer : summers) {
        if (!summer.done()) summer.add_tile(tile);
      }
    }
    for (Summer& summer : summers) result.push_back(std::move(summer.total()));
  }
  return result;
}

}  // namespace

std::vector<Moments> narrow_moments(const Operand& x, std::span<const Sample> samples, const Matrix& y) {
  double rows = 0;
  for (const Sample& sample : samples) rows += static_cast<double>(sample.size);
  const auto width = static_cast<double>(x.cols.size + y.cols());
  // Several shares for each thread even out their speeds, where the rows far outnumber the sums.
  const bool plenty = rows > 100 * width * thread_count() * static_cast<double>(samples.size());
  const Index threads = task_count(rows * width * (1 + width / 16));
  const Index tasks = plenty && threads > 1 ? 6 * threads : threads;
  std::vector<std::vector<Moments>> shares(tasks);
  parallel_for(tasks, [&](Index task) { shares[task] = sum_share(x, samples, y, task, tasks); });
  for (Index task = 1; task < tasks; ++task) {
    for (std::size_t s = 0; s < samples.size(); ++s) shares[0][s] += shares[task][s];
  }
  return std::move(shares[0]);
}

}  // namespace riata
