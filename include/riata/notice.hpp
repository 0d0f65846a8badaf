#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace riata {

/// Something that a user should know of a result, such as a column that was left out. It is the sentence itself, and
/// carries a code and facts for programs, since the sentence may change between releases.
class Notice : public std::string {
 public:
  using Value = std::variant<std::int64_t, double, std::string, std::vector<std::string>>;
  using Facts = std::vector<std::pair<std::string, Value>>;

  Notice(std::string kind, std::string sentence, Facts details = {})
      : std::string(std::move(sentence)), code(std::move(kind)), facts(std::move(details)) {}

  /// The fact of this name, or null.
  [[nodiscard]] const Value* fact(std::string_view name) const;

  std::string code;  ///< Such as "filled_cells". docs/notices.md lists them.
  Facts facts;
};

using Notices = std::vector<Notice>;

/// The ways into the engine. Each spells an option in its own way.
enum class Door : std::uint8_t {
  library,  ///< Roles::keep
  command,  ///< --keep
  python,   ///< keep=
};

/// Sets how errors, notices and advice name options from now on, in the whole process, as a locale would.
/// The command and the Python module call it as they start.
void spell_options_for(Door door);
Door option_door();

/// For advice: "--date-order", "date_order=" or the field. `name` is that of the table of options.
std::string spell_option(std::string_view name);
/// With a value, ready to paste: --drop 'lot size', or drop=["lot size"].
std::string spell_option(std::string_view name, std::string_view value);
std::string spell_option(std::string_view name, std::int64_t value);
/// As the subject of a sentence: "--folds", "folds" or the field.
std::string option_name(std::string_view name);

}  // namespace riata
