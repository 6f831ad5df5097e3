tilework_add_test(test-int4 CHECKS PREFIX simulated. SOURCES format_test.cpp mma_sync_test.cpp wgmma_test.cpp)
tilework_add_gpu_test(test-int4-gpu HOPPER SOURCES wgmma_test.cpp)
tilework_add_gpu_test(test-int4-mma-gpu SOURCES format_test.cpp mma_sync_test.cpp)
