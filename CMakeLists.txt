cmake_minimum_required(VERSION 3.25)
project(tilework VERSION 0.1.0 LANGUAGES CXX)

option(TILEWORK_BUILD_TOOLS "Build the command line, the demo and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TILEWORK_BUILD_TESTS "Build the tests, which need the tools" ${PROJECT_IS_TOP_LEVEL})

find_package(CUDAToolkit)

# The include path and the language level. Without a CUDA Toolkit, layout/ and inspect/ are usable.
add_library(tilework INTERFACE)
add_library(tilework::tilework ALIAS tilework)
target_include_directories(tilework INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(tilework SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_features(tilework INTERFACE cxx_std_20)
# CMake knows cuda_std_20 only from 3.25.2 on, and adds an older -std unless it is told of none.
target_compile_options(tilework INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)

# inspect/pictures.hpp with its functions compiled once. The header also works without it.
add_library(tilework-pictures STATIC EXCLUDE_FROM_ALL include/inspect/pictures/compiled.cpp)
add_library(tilework::pictures ALIAS tilework-pictures)
target_link_libraries(tilework-pictures PUBLIC tilework)
target_compile_definitions(tilework-pictures PUBLIC TILEWORK_PICTURES_LINKED)

# For kernels compiled by the host compiler. They read memory through recast pointers, as nvcc allows.
find_package(Boost QUIET CONFIG COMPONENTS context)
if(Boost_FOUND)
  add_library(tilework-simulator INTERFACE)
  add_library(tilework::simulator ALIAS tilework-simulator)
  target_link_libraries(tilework-simulator INTERFACE tilework Boost::context)
  target_compile_options(tilework-simulator INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)
  set(simulator_dir ${PROJECT_SOURCE_DIR}/include/simulator)
  target_link_options(tilework-simulator INTERFACE
    "$<$<LINK_LANG_AND_ID:CXX,GNU>:SHELL:-wrapper \"${simulator_dir}/link-extern-shared\">")
endif()

# The same with simulator::Checks. The thread sanitizer's instrumentation reports each access to our hooks; its library
# is not linked. The Python package hands these options to its cells.
set(instrumentation
  -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1 -Wno-tsan
  # g++ does not instrument a struct that a call takes or returns in place, nor memcpy and its kin.
  -fno-elide-constructors -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -U_FORTIFY_SOURCE
  # An access keeps its width and its place, and two places stay two.
  -fno-tree-sra -fno-ipa-sra -fno-tree-loop-im -fno-tree-pre -fno-code-hoisting -fno-tree-sink -fno-tree-cselim
  -fno-tree-tail-merge -fno-crossjumping -fno-ipa-icf
  # Call stacks with source lines. On DWARF 5, addr2line 2.40 names the wrong file for a first function from a header.
  -fno-omit-frame-pointer -fno-optimize-sibling-calls -gdwarf-4 $<IF:$<CONFIG:Debug,RelWithDebInfo>,-g,-g1>)
set(checks_library -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls)
# Shared arrays are aligned to 64 KB. With smaller pages, ld leaves a hole that the loader then fails to protect.
set(checks_linking -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset,-z,max-page-size=65536)
if(Boost_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_library(tilework-simulator-checks STATIC EXCLUDE_FROM_ALL ${simulator_dir}/checker/hooks.cpp)
  add_library(tilework::simulator_checks ALIAS tilework-simulator-checks)
  target_link_libraries(tilework-simulator-checks PUBLIC tilework-simulator)
  target_compile_definitions(tilework-simulator-checks PUBLIC $<$<COMPILE_LANGUAGE:CXX>:TILEWORK_SIMULATOR_CHECKS>)
  target_compile_options(tilework-simulator-checks PRIVATE ${checks_library})
  target_compile_options(tilework-simulator-checks INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${instrumentation}>")
  target_link_options(tilework-simulator-checks INTERFACE ${checks_linking})
endif()

if(TILEWORK_BUILD_TOOLS OR TILEWORK_BUILD_TESTS)
  find_package(Boost REQUIRED CONFIG COMPONENTS context)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "GPUs to compile for; later ones run the PTX")
  enable_language(CUDA)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-Xptxas=-warn-spills>")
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

if(SKBUILD)
  add_subdirectory(python)
endif()
