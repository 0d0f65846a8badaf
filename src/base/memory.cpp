// Eigen has no hook for an allocator, so the linker sends this library's own calls of malloc here (--wrap=malloc).
// The rest of the process is not touched.
#include "base/memory.hpp"

#include <algorithm>
#include <cstdlib>

#ifdef RIATA_WRAP_MALLOC
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker sets these names.
extern "C" void* __real_malloc(std::size_t bytes);

extern "C" [[gnu::visibility("hidden")]] void* __wrap_malloc(std::size_t bytes) {
  using riata::huge_page;
  const std::size_t rounded = (bytes + huge_page / 2) / huge_page * huge_page;
  if (rounded == 0) return __real_malloc(bytes);
  void* memory = nullptr;
  if (::posix_memalign(&memory, huge_page, std::max(bytes, rounded)) != 0) return nullptr;
  riata::prefer_huge_pages(memory, rounded);
  return memory;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
