// A Report as one HTML file.
#include <fmt/format.h>

#include "base/files.hpp"
#include "report/page/assets.hpp"
#include "report/text.hpp"
#include "riata/report.hpp"

namespace riata {

namespace {

/// The browser itself then refuses every request. Plotly's WebGL figures compile code, and it saves images as blobs.
constexpr std::string_view content_policy =
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:";

/// In JSON, '<' can stand only inside a string. Without it, no text can end the script element or open a comment.
std::string script_data(std::string_view json) {
  std::string result;
  result.reserve(json.size());
  for (const char letter : json) {
    if (letter == '<') {
      result += "\\u003c";
    } else {
      result += letter;
    }
  }
  return result;
}

std::string figure_html(const Figure& figure) {
  return fmt::format(
      "<figure class=\"{0}\">\n<h3>{1}</h3>\n"
      "<div class=\"plot\" role=\"img\" aria-label=\"{1}\" style=\"height:{2}px\"></div>"
      "<script type=\"application/json\">{3}</script>\n<figcaption>{4}</figcaption>\n</figure>\n",
      escape_html(figure.name), escape_html(figure.title), figure.height, script_data(figure.json),
      escape_html(figure.caption));
}

std::string finding_html(const Diagnosis::Finding& finding) {
  constexpr std::array severities{"serious", "warning", "note"};
  return fmt::format("<div class=\"finding {0}\"><span>{0}</span><p><strong>{1}</strong> {2}</p></div>\n",
                     severities.at(static_cast<std::size_t>(finding.severity)), escape_html(finding.problem),
                     escape_html(finding.remedy));
}

std::string part_html(const Report::Part& part, std::size_t number) {
  std::string html = fmt::format("<h2 id=\"part-{}\">{}</h2>\n<article>\n", number, escape_html(part.title));
  for (const Diagnosis::Finding& finding : part.findings) html += finding_html(finding);
  if (!part.sections.empty()) html += Summary{.sections = part.sections}.to_html();
  for (const Figure& figure : part.figures) html += figure_html(figure);
  return html + "</article>\n";
}

}  // namespace

std::string Report::to_html() const {
  std::string contents;
  std::string body;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    contents += fmt::format("<a href=\"#part-{}\">{}</a>\n", k + 1, escape_html(parts[k].title));
    body += part_html(parts[k], k + 1);
  }
  // The scripts come last, so that the text shows before they are read.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="generator" content="riata">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
</head>
<body>
<header>
<h1>{title}</h1>
<p>{subtitle}</p>
<nav>
{contents}</nav>
</header>
<main>
{body}</main>
<noscript>The figures need JavaScript.</noscript>
<script>{plotly}</script>
<script>
{script}</script>
</body>
</html>
)",
                     fmt::arg("policy", content_policy), fmt::arg("title", escape_html(title)),
                     fmt::arg("subtitle", escape_html(subtitle)), fmt::arg("style", page_style()),
                     fmt::arg("contents", contents), fmt::arg("body", body), fmt::arg("plotly", plotly_script()),
                     fmt::arg("script", page_script()));
}

void Report::save(const std::filesystem::path& file) const { replace_file(file, to_html()); }

}  // namespace riata
