# A Python wheel holds the module, the engine and the OpenBLAS that it was linked with, all in one folder.
if(SKBUILD)
  set_target_properties(riata riata_python PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS riata riata_python LIBRARY DESTINATION riata)
  install(FILES "${PROJECT_BINARY_DIR}/python/riata/_core.pyi" DESTINATION riata)
  if(RIATA_OPENBLAS)
    install(FILES "${RIATA_OPENBLAS}" DESTINATION riata)
  endif()
  if(RIATA_LICENCES)
    install(DIRECTORY "${RIATA_LICENCES}/" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/bundled")
  endif()
  return()
endif()

# Any other installation can be moved: what it needs beyond the C and C++ run-times goes into a folder of its own.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries riata)
if(RIATA_COMMAND)
  list(APPEND libraries riata_io)
  set_target_properties(riata_io PROPERTIES EXPORT_NAME io)
  file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(riata_command PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries};$ORIGIN/${to_libraries}/riata")
  install(TARGETS riata_command)
endif()
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/riata")
# An RPATH, unlike a RUNPATH, also serves the bundled libraries when they look for each other.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set_property(TARGET ${libraries} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
endif()
install(TARGETS ${libraries} EXPORT riata RUNTIME_DEPENDENCY_SET bundled
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION "${CMAKE_INSTALL_LIBDIR}/riata"
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
install(DIRECTORY include/riata TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/riata")
install(EXPORT riata NAMESPACE riata:: FILE riataConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(riataConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/riataConfigVersion.cmake" DESTINATION "${package_folder}")
