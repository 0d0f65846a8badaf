#include "design/terms.hpp"

#include "base/names.hpp"

namespace riata {

std::string Terms::label(Index term) const { return name ? in_quotes(name(term)) : std::to_string(term); }

}  // namespace riata
