#pragma once

#include <functional>
#include <string_view>

#include "riata/matrix.hpp"
#include "riata/run.hpp"

namespace riata {

/// The thread limit, progress and cancellation of one call into the library. Every entry point opens one; an inner
/// one joins the outer. `parallel_for` carries it to the worker threads.
class Run {
 public:
  explicit Run(const RunOptions& options);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  struct State;

 private:
  State* owned_ = nullptr;
};

/// A stretch of work with a known number of steps. Only the outermost stage of a run is reported.
class Stage {
 public:
  Stage(std::string_view name, double steps);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// From any thread. Throws `Cancelled` like `checkpoint`.
  void advance(double steps = 1) const;

 private:
  Run::State* reported_to_ = nullptr;
};

/// Throws `Cancelled` if the caller has asked to stop. Long loops call it every few milliseconds of work.
void checkpoint();

int thread_count();
/// The same, but 1 inside a parallel loop, where the other threads have work of their own.
int free_thread_count();

/// How many tasks a job of this many multiply-adds deserves: 1 where threads would cost more than they save.
Index task_count(double work);

/// Runs body(0) ... body(count − 1) on the run's threads, and rethrows the first failure. Calls may nest.
void parallel_for(Index count, const std::function<void(Index task)>& body);

/// Cuts [0, size) into `parts` even ranges and runs them in parallel.
void parallel_ranges(Index size, Index parts, const std::function<void(Index part, Index begin, Index end)>& body);

}  // namespace riata
