cmake_minimum_required(VERSION 3.25)
project(tilework LANGUAGES CXX)
# Not in project(), which would make it the version of a parent project that has none.
set(PROJECT_VERSION 0.1.0)

option(TILEWORK_BUILD_TOOLS "Build the command line, the demo and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TILEWORK_BUILD_TESTS "Build the tests, which need the tools" ${PROJECT_IS_TOP_LEVEL})
option(TILEWORK_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(cmake/package/targets.cmake)
tilework_add_targets(${PROJECT_SOURCE_DIR}/include)

if(TILEWORK_INSTALL)
  include(cmake/install.cmake)
endif()

if(TILEWORK_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/archive.cmake)
endif()

if(TILEWORK_BUILD_TOOLS OR TILEWORK_BUILD_TESTS)
  include(cmake/programs.cmake)
  add_subdirectory(tools)
endif()

if(TILEWORK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(tutorials)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(docs/reference reference)
endif()

if(PROJECT_IS_TOP_LEVEL AND SKBUILD)
  add_subdirectory(python)
endif()
