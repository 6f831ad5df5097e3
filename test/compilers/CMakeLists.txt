add_executable(test-compilers nvrtc_test.cu debug_test.cu multiply.cu)
# A debug build spills, and nvcc warns of its size.
set_source_files_properties(multiply.cu PROPERTIES COMPILE_OPTIONS "-G;-w;-Xptxas=-w")
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
target_compile_definitions(test-compilers PRIVATE CUDA_INCLUDE_DIR="${cuda_include_dir}")
target_link_libraries(test-compilers PRIVATE test-support CUDA::nvrtc)
gtest_discover_tests(test-compilers TEST_PREFIX gpu.)
