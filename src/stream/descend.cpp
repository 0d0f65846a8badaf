#include "stream/descend.hpp"

namespace riata {

CrossValidation descend_in_batches(const ArraySource&, const Digest::Contents&, std::optional<int>, const Options&) {
  throw TooManyTerms("streamed descent is not built yet");
}

}  // namespace riata
