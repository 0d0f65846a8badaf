#pragma once

#include <memory>
#include <string>
#include <vector>

#include "console.hpp"
#include "flags.hpp"

namespace riata::cli {

enum class Exit : std::uint8_t { success = 0, failure = 1, usage = 2, not_converged = 3 };

/// A subcommand. Its constructor fills in the help and the flags, which point at its own members.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// Called once the flags are set. Bad input throws `Error`. Write files before printing: a closed pipe ends the run.
  virtual Exit run() = 0;

  std::string name;
  std::string purpose;      ///< One line, for the list of commands.
  std::string description;  ///< A paragraph, for its own help.
  std::vector<std::string> examples;
  Flags flags;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// Sets the flags of the command that the arguments name. Returns null if they asked for help or the version.
Command* parse_arguments(const Commands& commands, int count, const char* const* arguments);

std::string help_text(const Commands& commands);
std::string help_text(const Command& command);

/// Refuses an input that cannot be read, and an output that cannot be written or is another file of the command.
void check_files(const Flags& flags);

}  // namespace riata::cli
