#include "stream/lockstep.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <list>
#include <semaphore>
#include <thread>

#include "base/run.hpp"
#include "riata/error.hpp"

namespace riata {
namespace {

constexpr std::chrono::milliseconds report_interval{25};  // Only the caller's thread hears of a cancellation.

class Lockstep;

struct Job {
  Lockstep& owner;
  Index index = 0;
  std::counting_semaphore<> turn{0};
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
  std::jthread thread;
};

thread_local Job* running = nullptr;

/// A job computes only while it holds one of the slots, which the caller's thread hands out.
class Lockstep {
 public:
  explicit Lockstep(Index width)
      : slot_count_(std::min<Index>(width, thread_count())),
        slots_(slot_count_),
        options_{.threads = static_cast<int>(thread_count() / slot_count_),
                 .progress = [this](std::string_view, double) { return !stopped_; }} {}
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;

  ~Lockstep() {
    stopped_ = true;
    for (Job& job : jobs_) job.turn.release();
    jobs_.clear();
  }

  [[nodiscard]] Index unfinished() const { return std::ssize(jobs_); }

  void start(Index index, const std::function<void(Index)>& body) {
    take_slot();
    forget_finished();
    Job& job = jobs_.emplace_back(*this, index);
    job.thread = std::jthread([this, &job, &body] {
      running = &job;
      try {
        const Run run(options_);
        body(job.index);
      } catch (...) {
        job.failure = std::current_exception();
      }
      job.finished = true;
      slots_.release();
    });
  }

  void resume_all() {
    for (Job& job : jobs_) {
      take_slot();
      job.turn.release();
    }
  }

  /// Returns when every job has finished or is waiting.
  void settle() {
    for (Index slot = 0; slot < slot_count_; ++slot) take_slot();
    slots_.release(slot_count_);
    for (const Job& job : jobs_) {
      if (job.failure) std::rethrow_exception(job.failure);
    }
    forget_finished();
  }

  void suspend(Job& job) {
    if (stopped_) throw Cancelled();
    slots_.release();
    job.turn.acquire();
    if (stopped_) throw Cancelled();
  }

 private:
  void take_slot() {
    while (!slots_.try_acquire_for(report_interval)) checkpoint();
  }

  void forget_finished() {
    jobs_.remove_if([](const Job& job) { return job.finished && !job.failure; });
  }

  Index slot_count_;
  std::counting_semaphore<> slots_;
  std::atomic<bool> stopped_ = false;
  RunOptions options_;
  std::list<Job> jobs_;
};

}  // namespace

void in_lockstep(Index count, Index abreast, const std::function<void(Index)>& job,
                 const std::function<void()>& serve) {
  Lockstep jobs(std::clamp<Index>(count, 1, abreast));
  for (Index next = 0;;) {
    while (next < count && jobs.unfinished() < abreast) jobs.start(next++, job);
    jobs.settle();
    if (next < count && jobs.unfinished() < abreast) continue;
    if (jobs.unfinished() == 0) return;
    serve();
    checkpoint();
    jobs.resume_all();
  }
}

Index current_job() { return running != nullptr ? running->index : -1; }

void wait_to_be_served() { running->owner.suspend(*running); }

}  // namespace riata
