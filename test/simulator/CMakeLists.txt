add_library(test-uninstrumented OBJECT memory_map_test.cpp uninstrumented.cpp)
target_compile_options(test-uninstrumented PRIVATE -O0)
target_link_libraries(test-uninstrumented PRIVATE test-support tilework::simulator)

tilework_add_test(test-checks CHECKS PREFIX checks. LIBRARIES test-uninstrumented
  SOURCES builtins_test.cpp checks_test.cpp costs_test.cpp hopper_checks_test.cpp order_checks_test.cpp placement_checks_test.cpp reduction_checks_test.cpp)
set_source_files_properties(hopper_checks_test.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
tilework_add_gpu_test(test-builtins-gpu SOURCES builtins_test.cpp)

add_executable(test-debugged debugged.cpp)
target_compile_options(test-debugged PRIVATE -O0 -g -fsanitize=address)
target_link_options(test-debugged PRIVATE -fsanitize=address)
target_link_libraries(test-debugged PRIVATE tilework::simulator)
add_test(NAME simulator.debuggers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/debuggers.sh $<TARGET_FILE:test-debugged>)

foreach(library simulator simulator_checks)
  add_executable(bench-${library} EXCLUDE_FROM_ALL benchmark.cpp)
  target_link_libraries(bench-${library} PRIVATE tilework::${library})
endforeach()

set(device_code_tests cuda_atomic_test.cpp device_math_test.cpp groups_test.cpp)
tilework_add_test(test-device-code CHECKS PREFIX checks. SOURCES ${device_code_tests})
tilework_add_gpu_test(test-device-code-gpu HOPPER SOURCES ${device_code_tests})

add_executable(test-contraction contraction_test.cpp)
target_compile_options(test-contraction PRIVATE -O2 -march=native -ffp-contract=fast)
target_link_libraries(test-contraction PRIVATE test-support tilework::simulator)
gtest_discover_tests(test-contraction)

# With the command of docs/install.md, which has no stand-ins on its include path.
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
add_test(NAME simulator.toolkit_functions COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/toolkit_functions.py
  ${CMAKE_CUDA_COMPILER} ${CMAKE_CXX_COMPILER} -std=c++20 -w -I${PROJECT_SOURCE_DIR}/include ${cuda_includes} -lboost_context)
add_executable(bench-scaling EXCLUDE_FROM_ALL scaling.cpp)
target_link_libraries(bench-scaling PRIVATE tilework::simulator_checks)
