# The benchmark's kernels are swept on a GPU, and compiled again for the simulator's checks. The 16-bit lists share
# their tilings, so it takes the two that have each operand in both orders.
get_target_property(kernels tilework-kernels SOURCES)
list(FILTER kernels EXCLUDE REGEX "f16_(nn|tt)|bf16")
list(APPEND kernels kernels/sm90.cu)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/tools/)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_executable(test-gemm-simulated sweep_test.cpp interface_test.cpp plan_test.cpp ${kernels})
target_compile_options(test-gemm-simulated PRIVATE -O1)
target_link_libraries(test-gemm-simulated PRIVATE test-support tilework::simulator_checks)
gtest_discover_tests(test-gemm-simulated TEST_PREFIX simulated. NO_PRETTY_VALUES)

add_executable(test-gemm-gpu limits_test.cu)
foreach(source sweep_test.cpp interface_test.cpp)
  file(CONFIGURE OUTPUT ${source}.cu CONTENT "#include \"algorithms/gemm/${source}\"\n")
  target_sources(test-gemm-gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${source}.cu)
endforeach()
target_link_libraries(test-gemm-gpu PRIVATE test-support tilework-kernels tilework-hopper-kernels)
gtest_discover_tests(test-gemm-gpu TEST_PREFIX gpu. NO_PRETTY_VALUES)
