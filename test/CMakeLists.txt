find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)
include(layout/typed_cases.cmake)

add_library(test-support INTERFACE)
target_include_directories(test-support INTERFACE . ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(test-support INTERFACE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test-support INTERFACE tilework::tilework GTest::gmock GTest::gtest_main)

include(${PROJECT_SOURCE_DIR}/cmake/tests.cmake)

tilework_add_test(test-host LIBRARIES nlohmann_json::nlohmann_json SOURCES
  layout/tuple_test.cpp layout/layout_test.cpp layout/tensor_test.cpp layout/static_cases_test.cpp
  layout/mixed_cases_test.cpp layout/analysis_test.cpp algorithms/staging_test.cpp
  inspect/cases_test.cpp inspect/expression_test.cpp inspect/docs_test.cpp
  algorithms/mdspan_test.cpp porting/names_test.cpp porting/beside_std_test.cpp
  algorithms/tensor_algorithms_test.cpp simulator/simulator_test.cpp)

add_executable(test-laws layout/laws_test.cpp layout/mixed_laws_test.cpp)
target_compile_options(test-laws PRIVATE -O1)
target_link_libraries(test-laws PRIVATE test-support)
gtest_discover_tests(test-laws)

tilework_add_gpu_test(test-layout-gpu SOURCES layout/checked_test.cu algorithms/launch_test.cu)

add_subdirectory(algorithms/attention)
add_subdirectory(algorithms/gemm)
add_subdirectory(algorithms/int4)
add_subdirectory(algorithms/parts)
add_subdirectory(algorithms/rows)
add_subdirectory(algorithms/scaled)
add_subdirectory(atom)
add_subdirectory(compilers)
add_subdirectory(docs)
add_subdirectory(examples)
add_subdirectory(inspect)
add_subdirectory(package)
add_subdirectory(programs)
add_subdirectory(release)
add_subdirectory(simulator)
add_subdirectory(simulator/planted)
add_subdirectory(simulator/arithmetic)

foreach(topic accumulator copy hopper mdspan vectors)
  tilework_add_refusals(${topic} algorithms/${topic}.refusals)
endforeach()
tilework_add_refusals(porting porting/names.refusals)
add_test(NAME tools.command_line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/command_line.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  $<BOOL:${TILEWORK_FULL_TESTS}>)
add_test(NAME headers.rooms COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/rooms.py ${PROJECT_SOURCE_DIR}/include)
add_test(NAME tools.demo COMMAND tilework-demo)
