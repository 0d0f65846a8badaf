# Reports carry plotly.min.js, which comes from the plotly package of the build's Python. The assembler copies it and
# the page's own files into the library, so they cost no compiling, and no memory until a report is written.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import plotly; print(plotly.__path__[0], end='')"
                OUTPUT_VARIABLE plotly_package ERROR_QUIET)
find_file(RIATA_PLOTLY_JS plotly.min.js HINTS "${plotly_package}/package_data" DOC "The script that reports embed")
if(NOT EXISTS "${RIATA_PLOTLY_JS}")
  message(FATAL_ERROR "Reports need plotly.min.js. Run '${Python_EXECUTABLE} -m pip install plotly', "
                      "or name the file with -DRIATA_PLOTLY_JS=FILE.")
endif()

set(page "${PROJECT_SOURCE_DIR}/src/report/page")
set_source_files_properties("${page}/assets.cpp" PROPERTIES
  COMPILE_DEFINITIONS "RIATA_PLOTLY_JS=\"${RIATA_PLOTLY_JS}\";RIATA_PAGE_FOLDER=\"${page}\""
  # Link-time optimisation can part assembly from the code that refers to it.
  COMPILE_OPTIONS -fno-lto
  OBJECT_DEPENDS "${RIATA_PLOTLY_JS};${page}/report.css;${page}/report.js")
