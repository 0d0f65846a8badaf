#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace riata {

struct RunOptions {
  int threads = 0;         ///< 0 means OpenMP's limit, by default all cores.
  std::uint64_t seed = 0;  ///< For folds and for descent.
  /// Called now and then on the calling thread, with the share done. Returning false throws `Cancelled`.
  std::function<bool(std::string_view stage, double done)> progress;
};

}  // namespace riata
