#include "console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"
#include "report/text.hpp"

namespace riata::cli {

namespace {

using Clock = std::chrono::steady_clock;

constexpr int widest_page = 100;                       // Longer lines are hard to read.
constexpr int narrowest_page = 60;                     // Narrower ones leave no room beside a label.
constexpr std::chrono::milliseconds quiet_start{300};  // Work that ends sooner needs no bar.
constexpr int bar_cells = 24;
constexpr std::string_view erase_line = "\r\x1b[K";

const Clock::time_point start = Clock::now();
std::atomic<bool> bar_drawn = false;
Notices shown_notices;

/// Safe in a signal handler. A failure here has nowhere to be reported.
void write_error(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void erase_bar() {
  if (bar_drawn.exchange(false)) write_error(erase_line);
}

/// Dying by the signal itself, and not by exit, tells a shell to stop its script too.
void end_by_signal(int number) {
  erase_bar();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

int terminal_width(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : widest_page;
}

}  // namespace

void print(std::string_view text) {
  erase_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

void show(Summary summary, bool json) {
  summary.notices = shown_notices;
  print(json ? summary.to_json() : summary.to_text(page_width()));
}

void tell(std::string_view kind, std::string_view message) {
  erase_bar();
  write_error(fmt::format("riata: {}: {}\n", kind, printable(message)));
}

void show_notices(const Notices& notices) {
  for (const std::string& notice : notices) tell("note", notice);
  shown_notices.append_range(notices);
}

bool show_progress(std::string_view stage, double done) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  if (!on_terminal || elapsed < quiet_start) return true;
  const std::string filled(static_cast<std::size_t>(std::clamp(done, 0.0, 1.0) * bar_cells), '#');
  const std::string line =
      fmt::format("[{:.<{}}] {:3.0f}% {:.1f} s  {}", filled, bar_cells, 100 * done, elapsed.count(), stage);
  bar_drawn = true;
  write_error(fmt::format("{}{:.{}}", erase_line, line, terminal_width(STDERR_FILENO) - 1));
  return true;
}

int page_width() { return std::clamp(terminal_width(STDOUT_FILENO), narrowest_page, widest_page); }

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A limit on file size then makes the write fail, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace riata::cli
