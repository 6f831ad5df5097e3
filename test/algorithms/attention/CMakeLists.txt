set(sources sweep_64_test.cpp sweep_128_test.cpp sweep_256_test.cpp)
tilework_add_test(test-attention CHECKS PREFIX simulated. SOURCES ${sources} mask_test.cpp order_test.cpp)
# The variant of the first is heavy on purpose, and spills.
tilework_add_gpu_test(test-attention-gpu HOPPER SOURCES ${sources} OPTIONS -Xptxas=-w)
tilework_add_gpu_test(test-attention-mma-gpu SOURCES ${sources} OPTIONS -Xptxas=-w)
tilework_add_refusals(attention variants.refusals)
