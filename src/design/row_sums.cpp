#include "design/row_sums.hpp"

#include <algorithm>
#include <cmath>

#include "base/run.hpp"

namespace riata {
namespace {

constexpr double value_cost = 8;  // Fetching a value from memory and using it twice, in multiply-adds.
constexpr double values_per_checkpoint = 1e6;

}  // namespace

std::vector<Visit> visits_of(Index size, Index length) {
  std::vector<Visit> visits;
  visits.reserve(size / length + 1);
  for (Index begin = 0; begin < size; begin += length) {
    visits.push_back({begin, static_cast<std::int32_t>(std::min(length, size - begin))});
  }
  return visits;
}

/// Turns one task's visits into chunks. Tasks take the visits in turn, so each can tell which rows it will want first
/// in the next batch.
class RowSums::Cursor {
 public:
  Cursor(const RowSums& rows, std::span<const Visit> visits, Index count, Index task, Index tasks)
      : rows_(rows), visits_(visits), count_(count), visit_(task), stride_(tasks) {}

  /// False when no rows are left.
  bool fill(Chunk& chunk, Index height, bool with_targets) {
    const Sample& sample = rows_.sample_;
    Index m = 0;
    while (visit_ < count_ && m < height) {
      const Visit& visit = visits_[visit_];
      for (; offset_ < visit.size && m < height; ++offset_, ++m) {
        const Index position = visit.begin + offset_;
        chunk.rows[m] = sample.row(position);
        chunk.weights[m] = visit.share * sample.weight(position);
        chunk.targets[m] = with_targets ? rows_.y_[chunk.rows[m]] - rows_.y_centre_ : 0;
      }
      if (offset_ == visit.size) {
        visit_ += stride_;
        offset_ = 0;
      }
    }
    chunk.count = m;
    if (m == 0) return false;
    look_ahead(chunk);
    if (unchecked_ += static_cast<double>(m) * rows_.width_; unchecked_ > values_per_checkpoint) {
      unchecked_ = 0;
      checkpoint();
    }
    return true;
  }

 private:
  void look_ahead(Chunk& chunk) const {
    Index m = chunk.count;
    const Index end = m + simd::rows_ahead;
    for (Index k = visit_, offset = offset_; k < std::ssize(visits_) && m < end; k += stride_, offset = 0) {
      for (; offset < visits_[k].size && m < end; ++offset)
        chunk.rows[m++] = rows_.sample_.row(visits_[k].begin + offset);
    }
    for (; m < end; ++m) chunk.rows[m] = chunk.rows[0];
  }

  const RowSums& rows_;
  std::span<const Visit> visits_;
  Index count_;
  Index visit_;
  Index stride_;
  Index offset_ = 0;
  double unchecked_ = 0;
};

RowSums::RowSums(const Design& design, const Sample& sample, const Vector& centre, const double* y, double y_centre,
                 const double* offset)
    : design_(design),
      sample_(sample),
      centre_(centre),
      y_(y),
      y_centre_(y_centre),
      offset_(offset),
      weight_(sample.total_weight()),
      width_(static_cast<double>(design.stored()) / static_cast<double>(design.rows())) {
  // Long visits read memory in order, and enough of them share the work evenly.
  constexpr Index longest = 4096;
  constexpr Index fewest = 16;
  constexpr Index cache_line = 8;
  in_order_ = visits_of(size(), std::min(longest, (size() / fewest / cache_line + 1) * cache_line));
}

/// The number of tasks for these visits, each with a worker. A worker's gradient must be worth its size.
Index RowSums::start_workers(Index visits, Index length) {
  const auto rows = static_cast<double>(visits * length);
  const double work = value_cost * rows * width_;
  const Index worthwhile = 1 + static_cast<Index>(rows * width_) / (terms() + 1);
  const Index tasks = visits == 1 ? 1 : std::min({task_count(work), worthwhile, visits});
  while (std::ssize(workers_) < tasks) workers_.push_back({.reader = design_.row_reader(centre_)});
  rows_read_ += std::min(rows, static_cast<double>(size()));
  return tasks;
}

template <class Add>
const Vector& RowSums::sum(std::span<const Visit> visits, Index count, const ConstMatrixRef& slopes, Index outputs,
                           bool with_targets, const Add& add) {
  const Index tasks = start_workers(count, std::max(visits[0].size, visits[count - 1].size));
  const auto work = [&](Index task) {
    Worker& worker = workers_[task];
    RowReader& reader = *worker.reader;
    Cursor cursor(*this, visits, count, task, tasks);
    worker.squares = 0;
    reader.begin(slopes, outputs);
    while (cursor.fill(worker.chunk, reader.height(), with_targets)) add(task, worker);
    worker.gradient = &reader.finish();
  };
  tasks == 1 ? work(0) : parallel_for(tasks, std::ref(work));
  squares_ = workers_[0].squares;
  const Vector* total = workers_[0].gradient;
  for (Index task = 1; task < tasks; ++task) {
    squares_ += workers_[task].squares;
    total_ = *total + *workers_[task].gradient;
    total = &total_;
  }
  return *total;
}

const Vector& RowSums::sum_squares(std::span<const Visit> visits, Index count, const Vector& beta, bool with_targets) {
  return sum(visits, count, beta, 1, with_targets,
             [](Index /*task*/, Worker& worker) { worker.squares += worker.reader->add(worker.chunk); });
}

const Vector& RowSums::gradient(std::span<const Visit> visits, Index count, const Vector& beta) {
  return sum_squares(visits, count, beta, true);
}

const Vector& RowSums::curve(std::span<const Visit> visits, Index count, const Vector& direction) {
  return sum_squares(visits, count, direction, false);
}

const Vector& RowSums::gradient(std::span<const Visit> visits, Index count, const Matrix& slopes, Index outputs,
                                const Derivatives& derivatives) {
  return sum(visits, count, slopes, outputs, false, [&](Index task, Worker& worker) {
    worker.products.setZero(worker.chunk.count, slopes.cols());
    worker.reader->multiply(worker.chunk, worker.products);
    derivatives(task, worker.chunk, worker.products);
    worker.reader->add_rows(worker.chunk, worker.products.leftCols(outputs));
  });
}

Matrix RowSums::multiply(const Matrix& slopes) {
  rows_read_ += static_cast<double>(size());
  return design_.multiply({sample_.size, sample_.rows, {}}, centre_, index_range(0, terms()), slopes);
}

EvaluatedPoint RowSums::evaluate(Vector beta) {
  Vector slope = gradient(in_order_, std::ssize(in_order_), beta) / weight_;
  return {std::move(beta), std::move(slope), std::isfinite(squares_) ? squares_ / (2 * weight_) : infinity};
}

Vector RowSums::norms(const Vector& scale, double constant) {
  const Index visits = std::ssize(in_order_);
  const double mean_weight = weight_ / static_cast<double>(size());
  Vector result(size());
  parallel_ranges(visits, start_workers(visits, in_order_[0].size), [&](Index task, Index first, Index last) {
    RowReader& reader = *workers_[task].reader;
    Chunk& chunk = workers_[task].chunk;
    Cursor cursor(*this, std::span(in_order_).subspan(first), last - first, 0, 1);
    reader.begin_norms(scale);
    for (double* out = &result[in_order_[first].begin]; cursor.fill(chunk, reader.height(), false);
         out += chunk.count) {
      reader.norms(chunk, out);
      for (Index i = 0; i < chunk.count; ++i) out[i] = (out[i] + constant) * (chunk.weights[i] / mean_weight);
    }
  });
  return result;
}

}  // namespace riata
