#include "io/text.hpp"

#include <arrow/util/utf8.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "base/names.hpp"

namespace riata::io {
namespace {

constexpr std::size_t detected_bytes = 8000;  // ICU takes its statistics from no more.
constexpr std::size_t most_growth = 2;        // A byte becomes at most a surrogate pair.

bool is_ascii(std::string_view bytes) {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

/// ICU's choice, from the stretch that holds the first byte that is not ASCII.
std::string detect_encoding(std::string_view bytes) {
  const std::size_t first = std::ranges::find_if(bytes, [](char byte) { return !U8_IS_SINGLE(byte); }) - bytes.begin();
  const std::string_view sample = bytes.substr(first - first % (detected_bytes / 2), detected_bytes);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
  const char* name = match == nullptr ? nullptr : ucsdet_getName(match, &status);
  // With nothing to go by it names UTF-16, which would swallow the rows: each line end of that has a NUL.
  return name == nullptr || (std::string_view(name).starts_with("UTF") && !sample.contains('\0')) ? "UTF-8" : name;
}

/// ISO-8859 has control codes, which no text holds, where Windows has the euro sign, dashes and curly quotes. A file
/// may bring its first one anywhere, so they are read as Windows means them, as the Encoding Standard has it for
/// Latin-1.
char16_t without_control_code(char16_t unit) {
  static const icu::UnicodeString windows((std::views::iota(0x80, 0xA0) | std::ranges::to<std::string>()).c_str(),
                                          "windows-1252");
  return unit >= 0x80 && unit < 0xA0 ? windows[unit - 0x80] : unit;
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

TextStream::TextStream(const Source& source) : source_(&source), bytes_(source.open()) {
  if (!source.encoding().empty()) convert_from(source.encoding());
}

void TextStream::convert_from(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  converter_ = {ucnv_open(encoding.c_str(), &status), ucnv_close};
  ucnv_setToUCallBack(converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (status > U_ZERO_ERROR) {
    fail("cannot read {} in the encoding {}, which is not known; give a name such as UTF-16LE or windows-1250",
         source_->name(), in_quotes(encoding));
  }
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
  if (!is_ascii(whole)) encoding_ = "UTF-8";
  unfinished_ = fresh.substr(length);
  text.resize(start + length);
  return true;
}

void TextStream::convert(std::string& text, std::size_t start) {
  std::u16string units(most_growth * (text.size() - start + 1), u'\0');
  const char* from = text.data() + start;
  char16_t* to = units.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.get(), &to, to + units.size(), &from, text.data() + text.size(), nullptr, ended_ ? 1 : 0,
                 &status);
  if (encoding_.starts_with("ISO-8859")) std::ranges::transform(units.data(), to, units.data(), without_control_code);
  text.resize(start);
  icu::UnicodeString(0, units.data(), static_cast<std::int32_t>(to - units.data())).toUTF8String(text);
  if (status <= U_ZERO_ERROR) return;
  fault_ = fmt::format("the text is not {}; {}", encoding_,
                       source_->encoding().empty()
                           ? "name the file's encoding, as in " + spell_option("encoding", "windows-1252")
                           : "correct it, or name another encoding");
}

}  // namespace riata::io
