#pragma once

#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <new>
#include <string_view>

#include "base/error.hpp"

namespace riata::io {

inline void check(const arrow::Status& status, std::string_view file) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) fail("cannot read {}: {}", file, status.message());
}

template <class T>
T checked(arrow::Result<T> result, std::string_view file) {
  check(result.status(), file);
  return std::move(result).ValueUnsafe();
}

}  // namespace riata::io
