add_executable(test-pictures pictures_test.cpp)
target_compile_options(test-pictures PRIVATE -O0)
target_link_libraries(test-pictures PRIVATE test-support tilework::pictures tilework::simulator_checks)
gtest_discover_tests(test-pictures)

tilework_add_test(test-tilings SOURCES tilings_test.cpp LIBRARIES tilework::pictures)
