#include <exception>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "command.hpp"

namespace riata::cli {

// Each is defined in the file of its name.
std::unique_ptr<Command> fit_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> diagnose_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> export_command();

namespace {

Commands all_commands() {
  Commands commands;
  commands.push_back(fit_command());
  commands.push_back(predict_command());
  commands.push_back(diagnose_command());
  commands.push_back(compare_command());
  commands.push_back(export_command());
  return commands;
}

/// Each batch of a file takes a few tens of megabytes and frees them. glibc would give them back to the kernel, which
/// must then clear them again. These are the limits that it reaches by itself once it has seen large blocks.
void reuse_freed_memory() {
#ifdef __GLIBC__
  constexpr int largest_reused_block = 32 << 20;
  ::mallopt(M_MMAP_THRESHOLD, largest_reused_block);
  ::mallopt(M_TRIM_THRESHOLD, 2 * largest_reused_block);
#endif
}

Exit run(int count, const char* const* arguments) {
  try {
    spell_options_for(Door::command);
    handle_signals();
    reuse_freed_memory();
    const Commands commands = all_commands();
    Command* command = parse_arguments(commands, count, arguments);
    if (command == nullptr) return Exit::success;
    check_files(command->flags);
    return command->run();
  } catch (const UsageError& error) {
    tell("error", error.what());
    return Exit::usage;
  } catch (const std::bad_alloc&) {
    tell("error", "out of memory; use fewer columns (--drop) or --threads, or allow the process more memory");
  } catch (const std::exception& error) {
    tell("error", error.what());
  }
  return Exit::failure;
}

}  // namespace

}  // namespace riata::cli

int main(int count, char** arguments) { return static_cast<int>(riata::cli::run(count, arguments)); }
