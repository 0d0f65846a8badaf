#include "base/run.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace riata {

struct Run::State {
  const RunOptions* options = nullptr;
  int threads = 1;
  std::thread::id caller = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_report = std::chrono::steady_clock::now();
  std::atomic<bool> cancelled = false;
  std::atomic<bool> in_stage = false;
  std::string_view stage = "working";
  double steps = 1;
  std::atomic<double> done = 0;
};

namespace {

constexpr std::chrono::milliseconds report_interval{25};
constexpr double least_work_per_task = 1e5;  // Waking a thread costs about as much.
constexpr int most_threads = 1024;

thread_local Run::State* current = nullptr;
thread_local bool in_team = false;

/// libgomp's workers do not survive a fork, and the child would wait for them for ever.
void release_threads_before_fork() {
  static const int registered = pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  static_cast<void>(registered);
}

/// Keeps the exception of the lowest task that threw, which is the one that a serial loop would have met.
class FirstFailure {
 public:
  explicit FirstFailure(Index tasks) : task_(tasks) {}

  template <class Body>
  void guard(Index task, const Body& body) noexcept {
    if (task > task_) return;
    try {
      body();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (task > task_) return;
      task_ = task;
      failure_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic<Index> task_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace

Run::Run(const RunOptions& options) {
  if (options.threads < 0 || options.threads > most_threads) {
    fail("{} is {}; it must be from 1 to {}, or unset for all cores", option_name("threads"), options.threads,
         most_threads);
  }
  if (current != nullptr) return;
  current = owned_ = new State{.options = &options, .threads = options.threads > 0 ? options.threads : thread_count()};
}

Run::~Run() {
  if (owned_ != nullptr) current = nullptr;
  delete owned_;
}

Stage::Stage(std::string_view name, double steps) {
  if (current == nullptr || in_team || current->in_stage.exchange(true)) return;
  reported_to_ = current;
  current->stage = name;
  current->steps = std::max(steps, 1.0);
  current->done = 0;
}

Stage::~Stage() {
  if (reported_to_ == nullptr) return;
  reported_to_->stage = "working";
  reported_to_->in_stage = false;
}

void Stage::advance(double steps) const {
  if (reported_to_ != nullptr) reported_to_->done += steps;
  checkpoint();
}

void checkpoint() {
  Run::State* run = current;
  if (run == nullptr || !run->options->progress) return;
  if (!run->cancelled && std::this_thread::get_id() == run->caller) {
    const auto now = std::chrono::steady_clock::now();
    if (now - run->last_report >= report_interval) {
      run->last_report = now;
      run->cancelled = !run->options->progress(run->stage, std::min(run->done / run->steps, 1.0));
    }
  }
  if (run->cancelled) throw Cancelled();
}

int thread_count() { return current != nullptr ? current->threads : omp_get_max_threads(); }

int free_thread_count() { return in_team ? 1 : thread_count(); }

Index task_count(double work) {
  return static_cast<Index>(std::clamp(work / least_work_per_task, 1.0, static_cast<double>(thread_count())));
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
  const int threads = thread_count();
  if (count <= 1 || threads == 1) {
    for (Index task = 0; task < count; ++task) body(task);
    return;
  }
  Run::State* run = current;
  FirstFailure failure(count);
  std::atomic<Index> next = 0;
  const auto work = [&] {
    Run::State* outer_run = std::exchange(current, run);
    const bool outer_team = std::exchange(in_team, true);
    for (Index task = next++; task < count; task = next++) failure.guard(task, [&] { body(task); });
    current = outer_run;
    in_team = outer_team;
  };
  if (in_team) {
    // Threads that have run out of outer tasks pick these up.
#pragma omp taskgroup
    {
      for (Index helper = 1; helper < std::min<Index>(count, threads); ++helper) {
#pragma omp task default(shared)
        work();
      }
      work();
    }
  } else {
    release_threads_before_fork();
#pragma omp parallel num_threads(threads)
    work();
  }
  failure.rethrow();
}

void parallel_ranges(Index size, Index parts, const std::function<void(Index, Index, Index)>& body) {
  parallel_for(parts, [&](Index part) { body(part, size * part / parts, size * (part + 1) / parts); });
}

}  // namespace riata
