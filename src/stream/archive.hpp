#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "linalg/types.hpp"

/// Values to bytes and back, in the machine's own byte order. A struct lists its fields once, for both ways, in an
/// overload of `fields(Archive&, T&)`.
namespace riata {

class Archive {
 public:
  /// For writing.
  Archive() = default;
  /// For reading.
  explicit Archive(std::string_view bytes) : reading_(true), rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (transfer(values), ...);
  }

  [[nodiscard]] bool reading() const { return reading_; }
  [[nodiscard]] std::string written() && { return std::move(written_); }

 private:
  template <class T>
  static constexpr bool is_plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

  void require(Index bytes) const {
    if (reading_ && (bytes < 0 || bytes > std::ssize(rest_))) fail("the serialised data is cut short or damaged");
  }

  void transfer_bytes(void* data, std::size_t size) {
    if (size == 0) return;
    require(static_cast<Index>(size));
    if (reading_) {
      std::memcpy(data, rest_.data(), size);
      rest_.remove_prefix(size);
    } else {
      written_.append(static_cast<const char*>(data), size);
    }
  }

  /// The number of items that follow, each of a byte or more.
  Index transfer_count(Index count) {
    transfer(count);
    require(count);
    return count;
  }

  template <class T>
  void transfer(T& value) {
    if constexpr (is_plain<T>) {
      transfer_bytes(&value, sizeof value);
    } else {
      fields(*this, value);
    }
  }

  void transfer(std::string& text) {
    text.resize(transfer_count(std::ssize(text)));
    transfer_bytes(text.data(), text.size());
  }

  template <class T>
  void transfer(std::vector<T>& items) {
    items.resize(transfer_count(std::ssize(items)));
    if constexpr (is_plain<T>) {
      transfer_bytes(items.data(), items.size() * sizeof(T));
    } else {
      for (T& item : items) transfer(item);
    }
  }

  template <class T>
  void transfer(std::optional<T>& value) {
    bool present = value.has_value();
    transfer(present);
    if (present) transfer(value ? *value : value.emplace());
  }

  template <class Key, class T>
  void transfer(std::map<Key, T>& items) {
    std::vector<Key> keys;
    keys.reserve(items.size());
    for (const auto& item : items) keys.push_back(item.first);
    transfer(keys);
    for (const Key& key : keys) transfer(items[key]);
  }

  template <int Cols>
  void transfer(Eigen::Matrix<double, Eigen::Dynamic, Cols>& matrix) {
    Index rows = matrix.rows();
    Index cols = matrix.cols();
    (*this)(rows, cols);
    if (rows < 0 || cols < 0 || (reading_ && cols > 0 && rows > std::ssize(rest_) / cols)) require(-1);
    matrix.resize(rows, cols);
    transfer_bytes(matrix.data(), matrix.size() * sizeof(double));
  }

  bool reading_ = false;
  std::string_view rest_;
  std::string written_;
};

/// Says what the bytes hold and in which layout, so that another version of riata refuses them.
inline constexpr std::string_view archive_mark = "riata sums 2\n";

template <class T>
std::string to_bytes(const T& value) {
  Archive archive;
  std::string mark(archive_mark);
  archive(mark, const_cast<T&>(value));  // Writing changes nothing.
  return std::move(archive).written();
}

template <class T>
T from_bytes(std::string_view bytes) {
  if (!bytes.substr(std::min(sizeof(Index), bytes.size())).starts_with(archive_mark)) {
    fail("the serialised data was not written by this version of riata");
  }
  Archive archive(bytes);
  std::string mark;
  T value;
  archive(mark, value);
  return value;
}

}  // namespace riata
