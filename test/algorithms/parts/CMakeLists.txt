tilework_add_test(test-schedules SOURCES schedule_test.cpp)

# The first block of C++ on each of these pages is a whole kernel.
foreach(name kernels parts)
  set(page ${PROJECT_SOURCE_DIR}/docs/${name}.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(REGEX MATCH "```cpp\n(([^`]|`[^`])*)```" _ "${text}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/test/docs_${name}.inc CONTENT "${CMAKE_MATCH_1}")
endforeach()

set(sources block_test.cpp rows_test.cpp stretch_test.cpp)
tilework_add_test(test-parts CHECKS PREFIX simulated. SOURCES ${sources})
tilework_add_gpu_test(test-parts-gpu HOPPER SOURCES ${sources})
