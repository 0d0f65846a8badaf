#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "riata/io.hpp"

namespace riata::fuzz {

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// A file in memory with these bytes, until the next call.
inline DataFiles as_file(std::string_view bytes, ReadOptions options) {
  static const int file = ::memfd_create("input", 0);
  require(::ftruncate(file, 0) == 0 && ::pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "room");
  options.run.threads = 1;
  return DataFiles({"/proc/self/fd/" + std::to_string(file)}, options);
}

}  // namespace riata::fuzz
