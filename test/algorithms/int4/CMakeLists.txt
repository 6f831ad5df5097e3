tilework_add_test(test-int4 CHECKS PREFIX simulated. SOURCES format_test.cpp mma_sync_test.cpp wgmma_test.cpp)
set_source_files_properties(wgmma_test.cpp PROPERTIES COMPILE_DEFINITIONS $<$<BOOL:${TILEWORK_FULL_TESTS}>:FULL_TESTS>)
tilework_add_gpu_test(test-int4-gpu HOPPER SOURCES wgmma_test.cpp)
tilework_add_gpu_test(test-int4-mma-gpu SOURCES format_test.cpp mma_sync_test.cpp)
