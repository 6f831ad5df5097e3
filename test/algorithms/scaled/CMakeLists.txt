tilework_add_test(test-scaled CHECKS PREFIX simulated. SOURCES scaled_test.cpp grouped_test.cpp)
tilework_add_gpu_test(test-scaled-gpu HOPPER SOURCES scaled_test.cpp grouped_test.cpp)
tilework_add_gpu_test(test-grouped-checked-gpu HOPPER SOURCES checked_test.cu OPTIONS -Xptxas=-w)
