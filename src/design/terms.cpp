#include "design/terms.hpp"

#include "base/names.hpp"
#include "table/encoding.hpp"

namespace riata {

std::string Terms::label(Index term) const {
  return names && !names->inputs.empty() ? in_quotes(names->term_name(term)) : std::to_string(term);
}

}  // namespace riata
