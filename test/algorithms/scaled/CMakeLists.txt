tilework_add_test(test-scaled CHECKS PREFIX simulated. SOURCES scaled_test.cpp grouped_test.cpp)
# Hopper widens the operands of an fp8 mma.sync, and so spills in a kernel that is meant for other GPUs.
tilework_add_gpu_test(test-scaled-gpu HOPPER SOURCES scaled_test.cpp grouped_test.cpp OPTIONS -Xptxas=-w)
tilework_add_gpu_test(test-grouped-checked-gpu HOPPER SOURCES checked_test.cu OPTIONS -Xptxas=-w)
