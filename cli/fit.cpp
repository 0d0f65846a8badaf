#include "engine_flags.hpp"
namespace riata::cli {
std::unique_ptr<Command> fit_command() { return nullptr; }
}  // namespace riata::cli
