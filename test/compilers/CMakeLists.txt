# Without a GPU it still compiles its kernels, so `.ci/run` asks for it.
tilework_add_gpu_test(test-nvrtc-gpu SOURCES nvrtc_test.cu LIBRARIES CUDA::nvrtc)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
target_compile_definitions(test-nvrtc-gpu PRIVATE CUDA_INCLUDE_DIR="${cuda_include_dir}")

# What nvcc compiles even without a GPU: one small kernel for each part, with spills as errors. Only the device's pass
# runs here. The demo has both passes for sm_80, and `.ci/run` for the fitted kernels.
set(compile ${CMAKE_CUDA_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -Werror all-warnings
  -Xptxas=-warn-spills,-Werror -cubin -o /dev/null)
set(compile_parts ${compile} ${CMAKE_CURRENT_SOURCE_DIR}/parts.cu)
add_test(NAME compilers.parts.sm90a COMMAND ${compile_parts} -gencode=arch=compute_90a,code=sm_90a)
add_test(NAME compilers.parts.sm75 COMMAND ${compile_parts} -arch=sm_75 -DBEFORE_AMPERE)
add_test(NAME compilers.attention.sm90a COMMAND ${compile} ${CMAKE_CURRENT_SOURCE_DIR}/attention.cu
  -gencode=arch=compute_90a,code=sm_90a)

# This takes a minute to compile, so only `.ci/run` asks for it. A debug build spills, and nvcc warns of its size.
add_executable(test-debug-build EXCLUDE_FROM_ALL debug_test.cu multiply.cu)
set_source_files_properties(multiply.cu PROPERTIES COMPILE_OPTIONS "-G;-w;-Xptxas=-w")
target_link_libraries(test-debug-build PRIVATE test-support)

add_test(NAME compilers.rdc COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rdc.sh)
