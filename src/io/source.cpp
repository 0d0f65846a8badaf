#include "io/source.hpp"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/names.hpp"
#include "base/run.hpp"
#include "io/arrow_status.hpp"
#include "io/svmlight.hpp"
#include "io/text.hpp"

namespace riata::io {

using namespace std::string_view_literals;

struct Source::Pipe {
  std::string name;
  int descriptor = -1;
  std::string head;   ///< The first bytes, which every pass may read.
  Index drained = 0;  ///< How many bytes have left the pipe.

  Pipe(std::string file, int number) : name(std::move(file)), descriptor(number) {}
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { ::close(descriptor); }

  std::size_t drain(std::span<char> into);
};

namespace {

// A pipe that ends within this is held in memory. It also covers what a decompressor takes to give its first text.
constexpr std::size_t pipe_head_bytes = 2U << 20U;
constexpr std::size_t signature_bytes = 10;
constexpr std::size_t head_bytes = 64;  // The furthest signature, that of portable SPSS, ends within them.
constexpr std::size_t sniffed_bytes = 1U << 16U;

[[noreturn]] void fail_to_read(std::string_view file, int code = errno) {
  fail("cannot read {}: {}", file, std::generic_category().message(code));
}

class PipeStream : public arrow::io::InputStream {
 public:
  explicit PipeStream(std::shared_ptr<Source::Pipe> pipe) : pipe_(std::move(pipe)) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    const std::span into(static_cast<char*>(out), size);
    std::size_t count = position_ < std::ssize(pipe_->head) ? pipe_->head.copy(into.data(), size, position_) : 0;
    if (count < into.size()) {
      if (position_ + std::ssize(into.first(count)) != pipe_->drained)
        return arrow::Status::IOError("it was read once");
      count += pipe_->drain(into.subspan(count));
    }
    position_ += static_cast<Index>(count);
    return static_cast<std::int64_t>(count);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    std::string bytes(size, '\0');
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(size, bytes.data()));
    bytes.resize(count);
    return arrow::Buffer::FromString(std::move(bytes));
  }

 private:
  std::shared_ptr<Source::Pipe> pipe_;
  Index position_ = 0;
};

TemporaryFile copy_to_disk(const std::string& name, std::string chunk,
                           const std::function<std::size_t(std::span<char>)>& read) {
  TemporaryFile file(name);
  do {
    file.write(chunk);
    chunk.resize(pipe_head_bytes);
    chunk.resize(read(chunk));
  } while (!chunk.empty());
  return file;
}

std::optional<FileFormat> columnar_format(std::string_view head) {
  // Parquet's first page header follows its signature, which tells it from a CSV file with a column named PAR1.
  if (head.starts_with("PAR1\x15")) return FileFormat::parquet;
  if (head.starts_with("ARROW1\0\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF")) return FileFormat::feather;
  return std::nullopt;
}

std::optional<arrow::Compression::type> compression(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return arrow::Compression::GZIP;
  if (head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("\x50\x2A\x4D\x18")) return arrow::Compression::ZSTD;
  if (head.starts_with("\x04\x22\x4D\x18")) return arrow::Compression::LZ4_FRAME;
  if (head.starts_with("BZh") && head.ends_with("1AY&SY")) return arrow::Compression::BZ2;
  return std::nullopt;
}

struct Convertible {
  std::string_view signature;
  void (*converter)(Conversion&);
  FileFormat format = FileFormat::feather;
};

std::optional<Convertible> convertible(std::string_view head) {
  static constexpr auto formats = std::to_array<Convertible>({
      {"PK\x03\x04", convert_xlsx, FileFormat::csv},
      {"\xD0\xCF\x11\xE0", convert_xls, FileFormat::csv},
      {"<stata_dta>", convert_stata},
      {"$FL2@(#)", convert_spss},
      {"$FL3@(#)", convert_spss},
      {"\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"sv, convert_sas},
      {"HEADER RECORD*******LIB", convert_sas_transport},
  });
  const auto* found = std::ranges::find_if(formats, [&](const auto& kind) { return head.starts_with(kind.signature); });
  if (found != formats.end()) return *found;
  // Before version 13 a Stata file starts with its release, its byte order and a 1.
  if (head.size() > 3 && (head.substr(1, 2) == "\1\1" || head.substr(1, 2) == "\2\1") && head[0] >= 'h' &&
      head[0] <= 's')
    return Convertible{.converter = convert_stata};
  if (head.contains("ASCII SPSS PORT FILE")) return Convertible{.converter = convert_spss_portable};
  return std::nullopt;
}

void refuse_other_formats(const std::string& file, std::string_view head) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> others = {{
      {"\xFD\x37zXZ", "compressed by xz; unpack it, or pipe it in from xzcat"},
      {"\x93NUMPY", "a NumPy array; use riata from Python, or save it as CSV"},
      {"\x89HDF", "an HDF5 file; save the table as CSV or Parquet"},
      {"SQLite format 3", "an SQLite database; save the table as CSV"},
      {"RDX3\n", "an R workspace; save the table with write.csv"},
      {"FEA1\0"sv, "in the first version of Feather; save it again with Arrow"},
      {"%PDF-", "a PDF document, not a table"},
  }};
  for (const auto& [signature, what] : others) {
    if (head.starts_with(signature)) fail("{} is {}", file, what);
  }
  if (columnar_format(head)) fail("{} is a compressed Parquet or Feather file; unpack it first", file);
}

}  // namespace

std::size_t Source::Pipe::drain(std::span<char> into) {
  std::size_t count = 0;
  while (count < into.size()) {
    checkpoint();
    const ssize_t more = ::read(descriptor, into.data() + count, into.size() - count);
    if (more == 0) break;
    if (more < 0 && errno != EINTR) fail_to_read(name);
    if (more > 0) count += more;
  }
  drained += static_cast<Index>(count);
  return count;
}

Source::Source(const std::filesystem::path& path, const ReadOptions& options)
    : path_(path),
      name_(path == "-" ? "standard input" : in_quotes(path.string())),
      format_(options.format),
      encoding_(options.encoding),
      separator_(options.separator) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(name_);
  const auto opened = std::make_shared<Pipe>(name_, descriptor);
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) fail_to_read(name_);
  if (!S_ISREG(status.st_mode) || ::lseek(descriptor, 0, SEEK_CUR) != 0) {
    take_pipe(opened, options.spool);
  } else if (path == "-") {
    held_ = checked(arrow::io::ReadableFile::Open(::dup(descriptor), arrow::system_memory_pool()), name_);
  }
  if (repeatable()) bytes_ = checked(open_stored()->GetSize(), name_);
  if (format_ == FileFormat::automatic) find_format(options);
}

void Source::find_format(const ReadOptions& options) {
  if (repeatable()) {
    const auto stored = checked(open_stored()->ReadAt(0, signature_bytes), name_);
    format_ = columnar_format(std::string_view(*stored)).value_or(format_);
    if (format_ != FileFormat::automatic) return;
  }
  std::string head(head_bytes, '\0');
  head.resize(open().read(head));
  if (const auto kind = convertible(head)) {
    convert(kind->converter, kind->format, options);
    return;
  }
  refuse_other_formats(name_, head);
  std::string text;
  TextStream(*this).append_to(text, sniffed_bytes);
  format_ = looks_like_svmlight(text) ? FileFormat::svmlight : FileFormat::csv;
}

void Source::convert(void (*converter)(Conversion&), FileFormat format, const ReadOptions& options) {
  std::optional<TemporaryFile> copy;
  if (pipe_ || held_ || compression(std::string_view(*checked(open_stored()->ReadAt(0, signature_bytes), name_))))
    copy = copy_to_disk(name_, {}, open().read);
  Conversion file{
      .path = copy ? copy->path() : path_.string(), .name = name_, .options = options, .output = TemporaryFile(name_)};
  converter(file);
  pipe_.reset();
  held_ = file.output.open();
  bytes_ = checked(held_->GetSize(), name_);
  format_ = format;
  encoding_.clear();
  separator_ = sheet_separator;
  labels_ = std::move(file.labels);
  notices_ = std::move(file.notices);
}

void Source::take_pipe(const std::shared_ptr<Pipe>& pipe, bool spool) {
  pipe->head.resize(pipe_head_bytes);
  pipe->head.resize(pipe->drain(pipe->head));
  if (pipe->head.size() < pipe_head_bytes) {
    held_ = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(pipe->head)));
  } else if (spool || columnar_format(pipe->head)) {
    held_ = copy_to_disk(name_, pipe->head, [&](std::span<char> into) { return pipe->drain(into); }).open();
  } else {
    pipe_ = pipe;
  }
}

// Arrow's default allocator reserves a gigabyte of address space, which a memory cap may not allow.
std::shared_ptr<arrow::io::RandomAccessFile> Source::open_stored() const {
  if (pipe_) fail("{} is not a Parquet or Feather file", name_);
  if (held_) return held_;
  return checked(arrow::io::ReadableFile::Open(path_.string(), arrow::system_memory_pool()), name_);
}

ByteStream Source::open() const {
  const auto open_raw = [&]() -> std::shared_ptr<arrow::io::InputStream> {
    if (pipe_) return std::make_shared<PipeStream>(pipe_);
    return checked(arrow::io::RandomAccessFile::GetStream(open_stored(), 0, bytes_), name_);
  };
  const std::shared_ptr<arrow::io::InputStream> raw = open_raw();
  std::shared_ptr<arrow::io::InputStream> plain = raw;
  std::shared_ptr<arrow::util::Codec> codec;
  if (const auto type = compression(std::string_view(*checked(open_raw()->Read(signature_bytes), name_)))) {
    codec = checked(arrow::util::Codec::Create(*type), name_);
    plain = checked(arrow::io::CompressedInputStream::Make(codec.get(), raw, arrow::system_memory_pool()), name_);
  }
  // The stream borrows the codec.
  const auto read = [codec, plain, name = name_](std::span<char> into) {
    return static_cast<std::size_t>(checked(plain->Read(std::ssize(into), into.data()), name));
  };
  return {.read = read, .position = [raw] { return raw->Tell().ValueOr(0); }};
}

}  // namespace riata::io
