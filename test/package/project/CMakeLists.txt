# Someone else's project. ../use.sh chooses the WAY in which it gets Tilework.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 14)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
if(EVERY_TARGET)
  set(CMAKE_CUDA_ARCHITECTURES 80)
  enable_language(CUDA)
endif()
enable_testing()
include(FetchContent)
include(promises.cmake)

record_settings(before)
if(WAY STREQUAL "find_package")
  find_package(tilework ${WANTED_VERSION} REQUIRED COMPONENTS pictures simulator simulator_checks)
  find_package(tilework REQUIRED)  # as a second dependency would
elseif(WAY STREQUAL "FetchContent")
  FetchContent_Declare(tilework GIT_REPOSITORY ${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(tilework)
else()
  add_subdirectory(${SOURCE} tilework)
endif()
record_settings(after)
if(NOT TILEWORK_INSTALL)  # which brings in GNUInstallDirs
  require_same_settings(before after)
endif()
require_only_libraries(${PROJECT_SOURCE_DIR})

add_executable(layouts layouts.cpp)
target_link_libraries(layouts PRIVATE tilework::tilework)
add_test(NAME outside.layouts COMMAND layouts)

# A target that does not link Tilework gets nothing from it, and one that asks for a later standard keeps that.
file(CONFIGURE OUTPUT sibling.cpp CONTENT
  "#if __cplusplus != 201402 || __has_include(<tilework.hpp>)\n#error Tilework reached a sibling\n#endif\n")
add_library(sibling OBJECT ${PROJECT_BINARY_DIR}/sibling.cpp)
file(CONFIGURE OUTPUT later.cpp CONTENT "static_assert(__cplusplus > 202002);")
add_library(later OBJECT ${PROJECT_BINARY_DIR}/later.cpp)
set_target_properties(later PROPERTIES CXX_STANDARD 23)
target_link_libraries(later PRIVATE tilework::tilework)

add_library(outside INTERFACE)
target_link_libraries(outside INTERFACE tilework::tilework)
install(TARGETS outside EXPORT outside)
install(EXPORT outside DESTINATION share/outside)

if(EVERY_TARGET)
  target_link_libraries(layouts PRIVATE tilework::pictures)

  add_library(for-a-gpu OBJECT transpose.cu)
  target_link_libraries(for-a-gpu PRIVATE tilework::tilework)

  file(CONFIGURE OUTPUT transpose.cpp CONTENT "#include <simulator/checks.hpp>\n#include \"@PROJECT_SOURCE_DIR@/transpose.cu\"\n")
  add_executable(simulated ${PROJECT_BINARY_DIR}/transpose.cpp)
  target_link_libraries(simulated PRIVATE tilework::simulator_checks)
  add_test(NAME outside.simulated COMMAND simulated)
endif()
