#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/convert/convert.hpp"

namespace riata::io {

/// A start tag. Names are without their namespaces.
struct XmlTag {
  std::string_view name;
  const char** attributes;

  /// Empty if there is no such attribute.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const;
};

struct XmlVisitor {
  std::function<void(const XmlTag&)> open = [](const XmlTag&) {};
  /// With the text since the last start tag.
  std::function<void(std::string_view name, std::string_view text)> close = [](std::string_view, std::string_view) {};
  std::function<bool()> wants_more = [] { return true; };
};

/// A zip archive of XML files, which are parsed as they are unpacked.
class XmlArchive {
 public:
  explicit XmlArchive(const Conversion& file);

  [[nodiscard]] bool has(const std::string& part) const;
  void parse(const std::string& part, const XmlVisitor& visitor) const;

 private:
  std::string name_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

}  // namespace riata::io
