#pragma once

#include <stdexcept>

namespace riata {

/// Bad input. The message names the field, its value and the rule that it breaks.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The progress callback asked to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace riata
