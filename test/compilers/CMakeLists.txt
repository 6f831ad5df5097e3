add_executable(test-nvrtc nvrtc_test.cu)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
target_compile_definitions(test-nvrtc PRIVATE CUDA_INCLUDE_DIR="${cuda_include_dir}")
target_link_libraries(test-nvrtc PRIVATE test-support CUDA::nvrtc)
gtest_discover_tests(test-nvrtc TEST_PREFIX gpu.)

# This takes a minute to compile, so only `.ci/run` asks for it. A debug build spills, and nvcc warns of its size.
add_executable(test-debug-build EXCLUDE_FROM_ALL debug_test.cu multiply.cu)
set_source_files_properties(multiply.cu PROPERTIES COMPILE_OPTIONS "-G;-w;-Xptxas=-w")
target_link_libraries(test-debug-build PRIVATE test-support)
