#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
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

void replace(const Destination& destination, std::string_view contents) {
  std::random_device random;
  const fs::path temporary = destination.file.parent_path() / fmt::format(".riata-{:08x}{:08x}", random(), random());
  const mode_t mode = destination.existing ? destination.existing->st_mode & permission_bits : new_file_mode;
  const Descriptor output(temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
  try {
    if (const auto& old = destination.existing) {
      // Only root may give a file away, and some file systems have no modes. Neither is a reason to lose the result.
      std::ignore = ::fchown(output.number(), ::geteuid() == 0 ? old->st_uid : ::geteuid(), old->st_gid);
      std::ignore = ::fchmod(output.number(), mode);
    }
    write_all(output.number(), contents);
    if (::fsync(output.number()) != 0) throw_errno();
    fs::rename(temporary, destination.file);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

[[noreturn]] void reject(std::string_view action, const fs::path& file, const std::system_error& error) {
  fail("cannot {} {}: {}", action, in_quotes(file.string()), error.code().message());
}

}  // namespace

void replace_file(const fs::path& file, std::string_view contents) {
  try {
    const Destination destination = writable_destination(file);
    if (destination.is_replaced()) {
      replace(destination, contents);
    } else if (destination.descriptor) {
      write_all(*destination.descriptor, contents);
    } else {
      write_all(Descriptor(destination.file, O_WRONLY).number(), contents);
    }
  } catch (const std::system_error& error) {
    reject("write", file, error);
  }
}

void check_replaceable(const fs::path& file) {
  try {
    writable_destination(file);
  } catch (const std::system_error& error) {
    reject("write", file, error);
  }
}

std::string read_file(const fs::path& file) {
  try {
    const Descriptor input(file, O_RDONLY);
    std::string contents;
    std::array<char, 1U << 16U> block{};
    while (const ssize_t count = ::read(input.number(), block.data(), block.size())) {
      if (count < 0 && errno != EINTR) throw_errno();
      if (count > 0) contents.append(block.data(), count);
    }
    return contents;
  } catch (const std::system_error& error) {
    reject("read", file, error);
  }
}

}  // namespace riata
