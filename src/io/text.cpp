#include "io/text.hpp"

#include <arrow/util/utf8.h>
#include <iconv.h>
#include <unicode/normalizer2.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/names.hpp"

namespace riata::io {
namespace {

constexpr std::string_view utf8 = "UTF-8";
constexpr std::size_t detected_bytes = 8000;  // ICU takes its statistics from no more.
constexpr int no_evidence = 10;               // ICU's confidence in an encoding that the bytes merely do not rule out.
constexpr std::size_t most_growth = 4;        // One byte becomes at most one character.

bool is_ascii(std::string_view bytes) {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

/// ICU's choice, from the bytes around the first that is not ASCII. If it has none, reading on as UTF-8 gives the
/// error.
std::string detect_encoding(std::string_view bytes) {
  const std::size_t first = std::ranges::find_if(bytes, [](char byte) { return !U8_IS_SINGLE(byte); }) - bytes.begin();
  const std::string_view sample = bytes.substr(first - std::min(first, detected_bytes / 2), detected_bytes);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
  if (match == nullptr || ucsdet_getConfidence(match, &status) <= no_evidence) return std::string(utf8);
  const std::string name = ucsdet_getName(match, &status);
  // The two differ only where ISO-8859-1 has control codes, and the rest of the file may hold a euro sign there.
  return name == "ISO-8859-1" ? "windows-1252" : name;
}

}  // namespace

std::string canonical(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
  if (composer == nullptr) fail("ICU cannot load its tables: {}", u_errorName(status));
  std::string composed;
  return composer->normalize(icu::UnicodeString::fromUTF8(text), status)
      .findAndReplace(u"\u00A0", u" ")
      .toUTF8String(composed);
}

TextStream::TextStream(ByteStream bytes, std::string file, const std::string& encoding)
    : bytes_(std::move(bytes)), file_(std::move(file)) {
  if (!encoding.empty()) convert_from(encoding);
}

void TextStream::convert_from(const std::string& encoding) {
  iconv_t converter = ::iconv_open(std::string(utf8).c_str(), encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("cannot read {} in the encoding {}; give {} a name that 'iconv -l' lists", file_, in_quotes(encoding),
         option_name("encoding"));
  }
  converter_ = std::shared_ptr<void>(converter, ::iconv_close);
  encoding_ = encoding;
}

void TextStream::append_to(std::string& text, std::size_t bytes) {
  const std::size_t start = text.size();
  text += std::exchange(unfinished_, {});
  const std::size_t held = text.size();
  text.resize(held + bytes);
  const std::size_t count = bytes_.read(std::span(text).subspan(held));
  text.resize(held + count);
  ended_ = count < bytes;
  if (converter_ || !accept_utf8(text, start)) convert(text, start);
  if (!std::exchange(started_, true) && std::string_view(text).substr(start).starts_with(byte_order_mark)) {
    text.erase(start, byte_order_mark.size());
  }
}

bool TextStream::accept_utf8(std::string& text, std::size_t start) {
  const std::string_view fresh = std::string_view(text).substr(start);
  if (is_ascii(fresh)) return true;
  std::size_t length = fresh.size();
  if (!ended_) U8_TRUNCATE_IF_INCOMPLETE(fresh.data(), 0, length);
  const std::string_view whole = fresh.substr(0, length);
  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(whole)) {
    convert_from(encoding_.empty() ? detect_encoding(fresh) : encoding_);
    return false;
  }
  if (!is_ascii(whole)) encoding_ = utf8;
  unfinished_ = fresh.substr(length);
  text.resize(start + length);
  return true;
}

void TextStream::convert(std::string& text, std::size_t start) {
  std::string raw = text.substr(start);
  text.resize(start + most_growth * raw.size());
  char* from = raw.data();
  char* to = text.data() + start;
  std::size_t unread = raw.size();
  std::size_t room = text.size() - start;
  const bool stopped = ::iconv(converter_.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1);
  if (stopped && (errno != EINVAL || ended_)) {
    fault_ = fmt::format("the byte 0x{:02X} is not {} text; name the file's encoding, as in {}",
                         static_cast<unsigned char>(*from), encoding_, spell_option("encoding", "windows-1252"));
  }
  unfinished_.assign(from, unread);
  text.resize(text.size() - room);
}

}  // namespace riata::io
