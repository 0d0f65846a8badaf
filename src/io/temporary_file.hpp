#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace arrow::io {
class FileOutputStream;
class RandomAccessFile;
}  // namespace arrow::io

namespace riata::io {

/// A file that has no name, and so is gone when the process ends, however it ends.
class TemporaryFile {
 public:
  /// `source` names what it will hold, for messages.
  explicit TemporaryFile(std::string source);

  void write(std::string_view bytes);
  /// For a library that writes or opens files by itself.
  [[nodiscard]] const std::shared_ptr<arrow::io::FileOutputStream>& stream() const { return stream_; }
  [[nodiscard]] std::string path() const;
  /// It keeps the contents for as long as it lives.
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open() const;

 private:
  [[noreturn]] void fail_to_keep(std::string_view cause) const;

  std::string source_;
  std::shared_ptr<arrow::io::FileOutputStream> stream_;
};

}  // namespace riata::io
