#pragma once

#include <memory>

#include "io/builder.hpp"
#include "io/source.hpp"

namespace riata::io {

/// Each reads as far as the names of the columns. The arguments must outlive the result.
std::unique_ptr<TableFile> open_csv(const Source& source, const ReadOptions& options);
std::unique_ptr<TableFile> open_columnar(const Source& source, const ReadOptions& options);

}  // namespace riata::io
