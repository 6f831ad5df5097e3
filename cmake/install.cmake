# What `cmake --install` copies: the headers and the CMake package. Nothing has to be built first.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(headers_destination ${CMAKE_INSTALL_INCLUDEDIR}/tilework)
set(package_destination ${CMAKE_INSTALL_DATADIR}/cmake/tilework)

configure_package_config_file(cmake/tilework-config.cmake.in package/tilework-config.cmake
  INSTALL_DESTINATION ${package_destination} PATH_VARS headers_destination NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(package/tilework-config-version.cmake
  VERSION ${PROJECT_VERSION} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ DESTINATION ${headers_destination} PATTERN link-extern-shared EXCLUDE)
install(PROGRAMS include/simulator/link-extern-shared DESTINATION ${headers_destination}/simulator)
install(DIRECTORY cmake/package/ ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_destination})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tilework)
