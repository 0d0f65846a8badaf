#include "base/files.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/names.hpp"
#include "riata/error.hpp"

namespace riata {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ReplaceFile : public testing::Test {
 protected:
  ReplaceFile() {
    fs::create_directories(folder);
    replace_file(file, "old");
  }
  ~ReplaceFile() override { fs::remove_all(folder); }

  /// The wait status of a child that may write 100 bytes and tries to write more. It exits with 1 on an `Error`.
  int write_too_much(void (*on_limit)(int)) {
    const pid_t child = ::fork();
    if (child == 0) {
      const rlimit limit{.rlim_cur = 100, .rlim_max = 100};
      ::setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, on_limit);
      try {
        replace_file(file, std::string(1000, 'x'));
      } catch (const Error&) {
        ::_exit(1);
      }
      ::_exit(0);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    return status;
  }

  fs::path folder = fs::path(testing::TempDir()) / ("riata-files-" + std::to_string(::getpid()));
  fs::path file = folder / "model.json";
};

TEST_F(ReplaceFile, KeepsLinksAndPermissions) {
  const fs::perms permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(file, permissions);
  fs::create_symlink("model.json", folder / "link");
  replace_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(file), "new");
  EXPECT_EQ(fs::status(file).permissions(), permissions);
}

TEST_F(ReplaceFile, AFailedWriteLeavesOnlyTheOldFile) {
  EXPECT_EQ(WEXITSTATUS(write_too_much(SIG_IGN)), 1);
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ReplaceFile, AKillLeavesTheOldFile) {
  EXPECT_EQ(WTERMSIG(write_too_much([](int) { std::raise(SIGKILL); })), SIGKILL);
  EXPECT_EQ(read_file(file), "old");
}

TEST_F(ReplaceFile, WritesThroughAnOpenDescriptor) {
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_APPEND);
  replace_file("/dev/fd/" + std::to_string(descriptor), " and new");
  ::close(descriptor);
  EXPECT_EQ(read_file(file), "old and new");
}

TEST_F(ReplaceFile, NamesTheCause) {
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT([&] { check_replaceable(folder); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { check_replaceable(folder / "no" / "file"); }, ThrowsMessage<Error>(HasSubstr("No such file")));
  EXPECT_THAT([&] { replace_file(folder / "loop", ""); }, ThrowsMessage<Error>(HasSubstr("symbolic links")));
  EXPECT_THAT([&] { read_file(folder / "absent"); }, ThrowsMessage<Error>(HasSubstr("cannot read")));
}

TEST(Names, MatchAnotherCaseOnlyWhereItIsUnambiguous) {
  const std::vector<std::string> names{"Age", "AGE", "Weight", "height"};
  EXPECT_EQ(find_name("AGE", names), 1);
  EXPECT_EQ(find_name("weight", names), 2);
  EXPECT_EQ(find_name("age", names), std::nullopt);
  EXPECT_EQ(nearest_name("hieght", names), "height");
}

TEST(Names, ControlCharactersDoNotReachTheTerminal) { EXPECT_EQ(in_quotes("é\x1b[2J\u009b"), "'é\\x1b[2J\\x9b'"); }

}  // namespace
}  // namespace riata
