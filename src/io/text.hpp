#pragma once

#include <memory>
#include <string>

#include "io/source.hpp"

struct UConverter;

namespace riata::io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A file's bytes as UTF-8. Unless the encoding is given, the first bytes that are not ASCII decide it.
class TextStream {
 public:
  /// The source must outlive it.
  explicit TextStream(const Source& source);

  /// Appends the text of about this many more bytes. Where they are not text, it stops short and sets `fault`.
  void append_to(std::string& text, std::size_t bytes);

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] const std::string& fault() const { return fault_; }
  /// Empty while the text is ASCII.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] Index position() const { return bytes_.position(); }

 private:
  void convert_from(const std::string& encoding);
  bool accept_utf8(std::string& text, std::size_t start);
  void convert(std::string& text, std::size_t start);

  const Source* source_;
  ByteStream bytes_;
  std::string encoding_;
  std::shared_ptr<UConverter> converter_;
  std::string unfinished_;  ///< The first bytes of a character that the last read cut in two.
  std::string fault_;
  bool started_ = false;
  bool ended_ = false;
};

/// One spelling for texts that look the same: accents composed (NFC), and no-break spaces plain.
std::string canonical(std::string_view text);

}  // namespace riata::io
