#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "stream/digest.hpp"

namespace riata {

/// The passes that one call makes over a digest's rows. Fits that run side by side share them: each waits with its
/// request until all the others have one too, and one reading of the rows, on the caller's thread, answers them all.
class SharedPasses {
 public:
  explicit SharedPasses(const Digest::Contents& digest) : digest_(digest) {}

  [[nodiscard]] const Digest::Contents& digest() const { return digest_; }
  /// Those that made the digest included.
  [[nodiscard]] Index count() const { return digest_.passes + count_; }

  /// Calls fit(0) ... fit(fits − 1) side by side.
  void for_each(Index fits, const std::function<void(Index)>& fit);

  /// From any thread. Outside those fits it takes a pass of its own.
  Answer ask(Request request);
  const PartFactors& factors();

 private:
  struct Pending {
    Request request;
    std::optional<Answer> answer;
  };

  void serve();

  const Digest::Contents& digest_;
  std::atomic<Index> count_ = 0;
  std::atomic<bool> wants_factors_ = false;
  std::mutex mutex_;
  std::map<Index, Pending> pending_;  ///< By fit.
};

}  // namespace riata
