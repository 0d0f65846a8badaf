#include "stream/archive.hpp"

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <cstdint>
#include <spanstream>
#include <sstream>

#include "base/error.hpp"
#include "stream/fields.hpp"

namespace riata {
namespace {

/// Says what the bytes hold and in which layout, so that another version of riata refuses them.
template <class T>
constexpr std::string_view mark = "riata sums 4\n";
template <>
constexpr std::string_view mark<Pass> = "riata pass 4\n";
template <>
constexpr std::string_view mark<Answers> = "riata answers 4\n";

[[noreturn]] void reject_bytes() { fail("the serialised data is cut short or damaged"); }

/// Knows how many bytes are left, so that a damaged size is refused before room is made for it.
class BoundedArchive final : public cereal::PortableBinaryInputArchive {
 public:
  explicit BoundedArchive(std::istream& stream) : PortableBinaryInputArchive(stream), stream_(stream) {}

  /// cereal hands its hooks the base class.
  static std::uint64_t bytes_left(PortableBinaryInputArchive& archive) {
    return dynamic_cast<BoundedArchive&>(archive).stream_.rdbuf()->in_avail();
  }

 private:
  std::istream& stream_;
};

}  // namespace
}  // namespace riata

namespace cereal {

/// Runs once a container's size is read. Each item takes a byte or more.
static void epilogue(PortableBinaryInputArchive& archive, const SizeTag<size_type&>& tag) {
  if (tag.size > riata::BoundedArchive::bytes_left(archive)) riata::reject_bytes();
}

template <class Archive, int Cols>
static void serialize(Archive& archive, Eigen::Matrix<double, Eigen::Dynamic, Cols>& matrix) {
  std::int64_t rows = matrix.rows();
  std::int64_t cols = matrix.cols();
  archive(rows, cols);
  if constexpr (Archive::is_loading::value) {
    const auto cells = static_cast<std::int64_t>(riata::BoundedArchive::bytes_left(archive) / sizeof(double));
    if (rows < 0 || cols < 0 || (Cols == 1 && cols != 1) || (cols > 0 && rows > cells / cols)) riata::reject_bytes();
    matrix.resize(rows, cols);
  }
  archive(binary_data(matrix.data(), matrix.size() * sizeof(double)));
}

}  // namespace cereal

namespace riata {

template <class T>
std::string to_bytes(const T& value) {
  std::ostringstream stream;
  stream << mark<T>;
  cereal::PortableBinaryOutputArchive archive(stream);
  archive(value);
  return std::move(stream).str();
}

template <class T>
T from_bytes(std::string_view bytes) {
  if (!bytes.starts_with(mark<T>)) fail("the serialised data was not written by this version of riata");
  std::ispanstream stream(bytes.substr(mark<T>.size()));
  T value;
  try {
    BoundedArchive archive(stream);
    archive(value);
    if (BoundedArchive::bytes_left(archive) > 0) reject_bytes();
  } catch (const cereal::Exception&) {
    reject_bytes();
  }
  return value;
}

template std::string to_bytes(const Pass&);
template std::string to_bytes(const Answers&);
template std::string to_bytes(const Accumulation&);
template Pass from_bytes(std::string_view);
template Answers from_bytes(std::string_view);
template Accumulation from_bytes(std::string_view);

}  // namespace riata
