#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <memory>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/names.hpp"

namespace riata {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // Linux's own limit.
constexpr mode_t new_file_mode = 0666;
constexpr mode_t permission_bits = 0777;

[[noreturn]] void throw_errno(int code = errno) { throw std::system_error(code, std::generic_category()); }

class Descriptor {
 public:
  Descriptor(const fs::path& file, int flags, mode_t mode = 0)
      : number_(::open(file.c_str(), flags | O_CLOEXEC, mode)) {
    if (number_ < 0) throw_errno();
  }
  ~Descriptor() { ::close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

void write_all(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = ::write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) throw_errno();
    if (written > 0) contents.remove_prefix(written);
  }
}

/// Where a path leads once its links are followed.
struct Destination {
  fs::path file;
  std::optional<int> descriptor;        ///< The path names one that this process has open, as /dev/stdout does.
  std::optional<struct stat> existing;  ///< Empty for a new file.

  [[nodiscard]] bool is_replaced() const { return !descriptor && (!existing || S_ISREG(existing->st_mode)); }
};

std::optional<int> descriptor_named(const fs::path& file) {
  std::error_code no_such_folder;
  if (!fs::equivalent(file.parent_path(), "/dev/fd", no_such_folder)) return std::nullopt;
  const std::string name = file.filename().string();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

Destination writable_destination(const fs::path& file) {
  Destination found{.file = fs::absolute(file)};
  for (int links = 0;; ++links) {
    found.descriptor = descriptor_named(found.file);
    if (found.descriptor) return found;
    if (!fs::is_symlink(found.file)) break;
    if (links == most_links) throw_errno(ELOOP);
    found.file = found.file.parent_path() / fs::read_symlink(found.file);
  }
  if (struct stat status{}; ::stat(found.file.c_str(), &status) == 0) {
    found.existing = status;
    if (S_ISDIR(status.st_mode)) throw_errno(EISDIR);
    // Renaming over a read-only file would succeed, against its owner's wish.
    if (::access(found.file.c_str(), W_OK) != 0) throw_errno();
  }
  if (found.is_replaced() && ::access((found.file.parent_path() / ".").c_str(), W_OK) != 0) throw_errno();
  return found;
}

/// A new file beside the destination, which takes its place on `commit` and is otherwise removed.
class Replacement {
 public:
  explicit Replacement(const Destination& destination) : file_(destination.file) {
    std::random_device random;
    temporary_ = file_.parent_path() / fmt::format(".riata-{:08x}{:08x}", random(), random());
    const mode_t mode = destination.existing ? destination.existing->st_mode & permission_bits : new_file_mode;
    output_ = open_unnamed(file_.parent_path(), mode);
    unnamed_ = output_ != nullptr;
    if (!unnamed_) output_ = std::make_unique<Descriptor>(temporary_, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (const auto& old = destination.existing) {
      // Only root may give a file away, and some file systems have no modes. Neither is a reason to lose the result.
      std::ignore = ::fchown(descriptor(), ::geteuid() == 0 ? old->st_uid : ::geteuid(), old->st_gid);
      std::ignore = ::fchmod(descriptor(), mode);
    }
  }
  ~Replacement() { ::unlink(temporary_.c_str()); }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  [[nodiscard]] int descriptor() const { return output_->number(); }

  void commit() const {
    if (::fsync(descriptor()) != 0) throw_errno();
    const fs::path self = own_descriptors / std::to_string(descriptor());
    if (unnamed_ && ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw_errno();
    fs::rename(temporary_, file_);
  }

 private:
  /// A file without a name, of which a kill leaves nothing. Null where the system or the file system has none.
  static std::unique_ptr<Descriptor> open_unnamed([[maybe_unused]] const fs::path& folder,
                                                  [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
    try {
      if (fs::exists(own_descriptors)) return std::make_unique<Descriptor>(folder, O_WRONLY | O_TMPFILE, mode);
    } catch (const std::system_error&) {
      return nullptr;
    }
#endif
    return nullptr;
  }

  static inline const fs::path own_descriptors = "/proc/self/fd";

  fs::path file_;
  fs::path temporary_;
  std::unique_ptr<Descriptor> output_;
  bool unnamed_ = false;
};

/// Runs one step, and turns a failure of the system into an `Error` that names the file.
template <class Step>
auto attempt(std::string_view action, const fs::path& file, const Step& step) {
  try {
    return step();
  } catch (const std::system_error& error) {
    fail("cannot {} {}: {}", action, in_quotes(file.string()), error.code().message());
  }
}

}  // namespace

void replace_file(const fs::path& file, const std::function<void(const Write&)>& produce) {
  std::optional<Replacement> replacement;
  std::optional<Descriptor> device;
  const int descriptor = attempt("write", file, [&] {
    const Destination destination = writable_destination(file);
    if (destination.is_replaced()) return replacement.emplace(destination).descriptor();
    return destination.descriptor ? *destination.descriptor : device.emplace(destination.file, O_WRONLY).number();
  });
  produce([&](std::string_view piece) { attempt("write", file, [&] { write_all(descriptor, piece); }); });
  if (replacement) attempt("write", file, [&] { replacement->commit(); });
}

void replace_file(const fs::path& file, std::string_view contents) {
  replace_file(file, [contents](const Write& write) { write(contents); });
}

void check_replaceable(const fs::path& file) {
  attempt("write", file, [&] { writable_destination(file); });
}

std::string read_file(const fs::path& file) {
  return attempt("read", file, [&] {
    const Descriptor input(file, O_RDONLY);
    std::string contents;
    std::array<char, 1U << 16U> block{};
    while (const ssize_t count = ::read(input.number(), block.data(), block.size())) {
      if (count < 0 && errno != EINTR) throw_errno();
      if (count > 0) contents.append(block.data(), count);
    }
    return contents;
  });
}

}  // namespace riata
