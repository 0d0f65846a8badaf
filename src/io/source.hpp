#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "io/convert/convert.hpp"
#include "riata/io.hpp"

namespace arrow::io {
class RandomAccessFile;
}

namespace riata::io {

/// A pass over a file's bytes, decompressed.
struct ByteStream {
  std::function<std::size_t(std::span<char>)> read;  ///< Fills the span, unless the file ends first.
  std::function<Index()> position;                   ///< In the bytes as stored.
};

/// One file, or what comes through one pipe.
class Source {
 public:
  Source(const std::filesystem::path& path, const ReadOptions& options);

  /// For messages, in quotes.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] FileFormat format() const { return format_; }
  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] bool repeatable() const { return !pipe_; }
  /// As the options or a conversion have set them.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] std::optional<char> separator() const { return separator_; }
  /// What a conversion has found.
  [[nodiscard]] const std::vector<ValueLabels>& labels() const { return labels_; }
  [[nodiscard]] const Notices& notices() const { return notices_; }

  [[nodiscard]] ByteStream open() const;
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open_stored() const;

  struct Pipe;

 private:
  void take_pipe(const std::shared_ptr<Pipe>& pipe, bool spool);
  void find_format(const ReadOptions& options);
  void convert(void (*converter)(Conversion&), FileFormat format, const ReadOptions& options);

  std::filesystem::path path_;
  std::string name_;
  FileFormat format_ = FileFormat::automatic;
  std::string encoding_;
  std::optional<char> separator_;
  std::vector<ValueLabels> labels_;
  Notices notices_;
  Index bytes_ = 0;
  std::shared_ptr<arrow::io::RandomAccessFile> held_;  ///< What has no path by which to open it again.
  std::shared_ptr<Pipe> pipe_;
};

/// How many items to make room for, when this share of the bytes has given `count` of them.
Index expected_total(Index count, double share);

/// Bad input at a line of the file with this name.
template <class... Args>
[[noreturn]] void fail_at(std::string_view file, Index line, fmt::format_string<Args...> message, Args&&... args) {
  fail("{}, line {}: {}", file, line, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace riata::io

namespace riata {

struct DataFiles::Contents {
  std::vector<io::Source> sources;
  ReadOptions options;
  std::vector<Column> partitions;   ///< Of text, with a row for each file.
  std::vector<Index> starts = {0};  ///< The bytes before each file, then those of all.

  /// The share of all bytes that lies before this position in this file.
  [[nodiscard]] double share(std::size_t file, Index position) const;
};

}  // namespace riata
