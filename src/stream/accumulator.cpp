#include "riata/accumulator.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/run.hpp"
#include "stream/accumulation.hpp"
#include "stream/archive.hpp"

namespace riata {
namespace {

std::string checksum(std::string_view bytes) { return fmt::format("{:016x}", stable_hash(bytes)); }

}  // namespace

Accumulator::Accumulator(const Options& options, const Transforms& transforms, Index first_row)
    : state_(std::make_unique<Accumulation>(
          Accumulation{.transforms = transforms, .assignment = FoldAssignment(options), .next_position = first_row})) {
  if (!may_be_least_squares(options.family))
    throw Error(beyond_moments(spell_option("family", family_name(options.family))));
  if (first_row < 0) fail("first_row is {}; it must be 0 or more", first_row);
}

Accumulator::Accumulator(const Accumulator& other) : state_(std::make_unique<Accumulation>(*other.state_)) {}

Accumulator& Accumulator::operator=(const Accumulator& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

Accumulator::~Accumulator() = default;

void Accumulator::add(const Arrays& batch, const RunOptions& options) {
  const Run run(options);
  state_->add(batch);
}

void Accumulator::add(Table batch, const Roles& roles, const RunOptions& options) {
  const Run run(options);
  state_->add(std::move(batch), roles);
}

void Accumulator::merge(const Accumulator& other) { state_->merge(*other.state_); }

Index Accumulator::rows() const { return state_->survey.rows; }

Digest Accumulator::digest(const RunOptions& options) const {
  const Run run(options);
  return Digest(Accumulation(*state_).finish());
}

std::string Accumulator::serialize() const {
  std::string bytes = to_bytes(*state_);
  bytes += checksum(bytes);
  return bytes;
}

Accumulator Accumulator::deserialize(std::string_view bytes) {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), checksum("").size()));
  if (bytes.substr(body.size()) != checksum(body)) fail("these bytes are not an accumulator, or they are damaged");
  Accumulator accumulator;
  *accumulator.state_ = from_bytes<Accumulation>(body);
  return accumulator;
}

}  // namespace riata
