#include "io/convert/xml_archive.hpp"

#include <expat.h>
#include <minizip/unzip.h>

#include <new>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/run.hpp"

namespace riata::io {
namespace {

constexpr unsigned unpacked_at_once = 1U << 16U;
constexpr int any_letter_case = 2;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

struct Parsing {
  const XmlVisitor& visitor;
  std::string text;
  CallbackGuard guard;
};

void on_start(void* data, const char* name, const char** attributes) {
  Parsing& parsing = *static_cast<Parsing*>(data);
  parsing.text.clear();
  parsing.guard.run([&] { parsing.visitor.open({.name = local_name(name), .attributes = attributes}); });
}

void on_end(void* data, const char* name) {
  Parsing& parsing = *static_cast<Parsing*>(data);
  parsing.guard.run([&] { parsing.visitor.close(local_name(name), parsing.text); });
}

void on_text(void* data, const char* text, int size) {
  Parsing& parsing = *static_cast<Parsing*>(data);
  parsing.guard.run([&] { parsing.text.append(text, size); });
}

}  // namespace

std::string_view XmlTag::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) return pair[1];
  }
  return {};
}

XmlArchive::XmlArchive(const Conversion& file) : name_(file.name), zip_(unzOpen64(file.path.c_str()), unzClose) {
  if (!zip_) fail("{} starts as an Excel workbook or another zip archive does, but is cut short or damaged", name_);
}

bool XmlArchive::has(const std::string& part) const {
  return unzLocateFile(zip_.get(), part.c_str(), any_letter_case) == UNZ_OK;
}

void XmlArchive::parse(const std::string& part, const XmlVisitor& visitor) const {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) fail("{} is damaged: in its part {}, {}", name_, in_quotes(part), fault);
  };
  require(has(part) && unzOpenCurrentFile(zip_.get()) == UNZ_OK, "there is nothing to unpack");
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  Parsing parsing{.visitor = visitor};
  XML_SetUserData(parser.get(), &parsing);
  XML_SetElementHandler(parser.get(), on_start, on_end);
  XML_SetCharacterDataHandler(parser.get(), on_text);
  std::vector<char> bytes(unpacked_at_once);
  for (int count = 1; count > 0 && visitor.wants_more(); checkpoint()) {
    count = unzReadCurrentFile(zip_.get(), bytes.data(), unpacked_at_once);
    require(count >= 0, "the bytes cannot be unpacked");
    const XML_Status status = XML_Parse(parser.get(), bytes.data(), count, count == 0 ? 1 : 0);
    parsing.guard.rethrow();
    if (status != XML_STATUS_OK) require(false, XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
  require(unzCloseCurrentFile(zip_.get()) == UNZ_OK, "the checksum is wrong");
}

}  // namespace riata::io
