set(sources copy_misaligned_test.cpp operations_test.cpp own_operation_test.cpp)
tilework_add_test(test-rows CHECKS PREFIX simulated. SOURCES ${sources})
tilework_add_gpu_test(test-rows-gpu HOPPER SOURCES ${sources})
tilework_add_gpu_test(test-rows-sm80-gpu SOURCES ${sources})
tilework_add_refusals(rows rows.refusals)
# The misaligned norms use every register that they may have.
add_test(NAME compilers.rows.sm90a COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -Werror all-warnings
  -Xptxas=-warn-spills,-Werror -gencode=arch=compute_90a,code=sm_90a -cubin -o /dev/null ${CMAKE_CURRENT_SOURCE_DIR}/spills.cu)
