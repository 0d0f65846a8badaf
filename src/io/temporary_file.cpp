#include "io/temporary_file.hpp"

#include <arrow/io/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "io/arrow_status.hpp"

namespace riata::io {

TemporaryFile::TemporaryFile(std::string source) : source_(std::move(source)) {
  const char* folder = std::getenv("TMPDIR");
  std::string path = fmt::format("{}/riata-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) fail_to_keep(std::generic_category().message(errno));
  ::unlink(path.c_str());
  stream_ = checked(arrow::io::FileOutputStream::Open(descriptor), source_);
}

void TemporaryFile::write(std::string_view bytes) {
  if (const arrow::Status status = stream_->Write(bytes); !status.ok()) fail_to_keep(status.ToString());
}

std::string TemporaryFile::path() const { return fmt::format("/dev/fd/{}", stream_->file_descriptor()); }

std::shared_ptr<arrow::io::RandomAccessFile> TemporaryFile::open() const {
  return checked(arrow::io::ReadableFile::Open(::dup(stream_->file_descriptor()), arrow::system_memory_pool()),
                 source_);
}

void TemporaryFile::fail_to_keep(std::string_view cause) const {
  fail("cannot keep {} in a temporary file: {}; set TMPDIR to a folder with room", source_, cause);
}

}  // namespace riata::io
