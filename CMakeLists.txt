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

# For kernels compiled by the host compiler. They read memory through recast pointers, as nvcc allows.
find_package(Boost QUIET CONFIG COMPONENTS context)
if(Boost_FOUND)
  add_library(tilework-simulator INTERFACE)
  add_library(tilework::simulator ALIAS tilework-simulator)
  target_link_libraries(tilework-simulator INTERFACE tilework Boost::context)
  target_compile_options(tilework-simulator INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)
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
endif()
