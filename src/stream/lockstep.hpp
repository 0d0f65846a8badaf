#pragma once

#include <functional>

#include "riata/matrix.hpp"

namespace riata {

/// Runs job(0) ... job(count − 1), each on a thread of its own so that it can wait in mid-course. Whenever all that
/// have begun are waiting, `serve` runs on the caller's thread, and then they go on. At most `abreast` are unfinished
/// at one time, and no more compute at once than the run has threads. Rethrows the failure of the lowest job.
void in_lockstep(Index count, Index abreast, const std::function<void(Index job)>& job,
                 const std::function<void()>& serve);

/// The job that this thread runs, or −1.
Index current_job();

/// From a job: returns when `serve` has run once more. Throws `Cancelled` if it never will.
void wait_to_be_served();

}  // namespace riata
