#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace riata {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// First touching memory in 4 KB pages takes several times as long as writing it. The engine's matrices and vectors get
/// this by themselves.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    ::madvise(memory, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
}

template <class T>
void reserve_large(std::vector<T>& values, std::size_t size) {
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(T));
}

template <class T>
void resize_large(std::vector<T>& values, std::size_t size) {
  reserve_large(values, size);
  values.resize(size);
}

}  // namespace riata
