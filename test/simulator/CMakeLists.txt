add_library(test-uninstrumented OBJECT uninstrumented.cpp)
target_compile_options(test-uninstrumented PRIVATE -O0)
target_link_libraries(test-uninstrumented PRIVATE tilework::simulator)

add_executable(test-checks
  builtins_test.cpp checks_test.cpp costs_test.cpp hopper_checks_test.cpp $<TARGET_OBJECTS:test-uninstrumented>)
target_compile_options(test-checks PRIVATE -O1)
set_source_files_properties(hopper_checks_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(test-checks PRIVATE test-support tilework::simulator_checks)
gtest_discover_tests(test-checks TEST_PREFIX checks.)

file(CONFIGURE OUTPUT builtins_test.cu CONTENT "#include \"simulator/builtins_test.cpp\"\n")
add_executable(test-builtins-gpu ${CMAKE_CURRENT_BINARY_DIR}/builtins_test.cu)
target_link_libraries(test-builtins-gpu PRIVATE test-support)
gtest_discover_tests(test-builtins-gpu TEST_PREFIX gpu.)

add_executable(test-debugged debugged.cpp)
target_compile_options(test-debugged PRIVATE -O0 -g -fsanitize=address)
target_link_options(test-debugged PRIVATE -fsanitize=address)
target_link_libraries(test-debugged PRIVATE tilework::simulator)
add_test(NAME simulator.debuggers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debuggers.sh $<TARGET_FILE:test-debugged>)

foreach(library simulator simulator_checks)
  add_executable(bench-${library} EXCLUDE_FROM_ALL benchmark.cpp)
  target_link_libraries(bench-${library} PRIVATE tilework::${library})
endforeach()
