#include "report/page/assets.hpp"

#ifdef __APPLE__
#define RIATA_READ_ONLY_SECTION "__TEXT,__const"
#else
#define RIATA_READ_ONLY_SECTION ".rodata"
#endif

// Defines `name` as a file's bytes followed by a zero.
#define RIATA_EMBED(name, file)                                                                              \
  asm(".pushsection " RIATA_READ_ONLY_SECTION "\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection\n"); \
  extern const char name[] asm(#name) __attribute__((visibility("hidden")))

RIATA_EMBED(riata_plotly_script, RIATA_PLOTLY_JS);
RIATA_EMBED(riata_page_script, RIATA_PAGE_FOLDER "/report.js");
RIATA_EMBED(riata_page_style, RIATA_PAGE_FOLDER "/report.css");

namespace riata {

std::string_view plotly_script() { return riata_plotly_script; }

std::string_view page_script() { return riata_page_script; }

std::string_view page_style() { return riata_page_style; }

}  // namespace riata
