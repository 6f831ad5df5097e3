add_executable(tutorial-first first.cu)
target_link_libraries(tutorial-first PRIVATE tilework::tilework)
add_test(NAME tutorials.first COMMAND tutorial-first)
set_tests_properties(tutorials.first PROPERTIES PASS_REGULAR_EXPRESSION "row 2, column 3 is at offset 15")

# Each of these is built twice: by nvcc for a GPU, and by the host compiler for the simulator.
include_directories(. ${PROJECT_SOURCE_DIR}/tools)
foreach(name simt ladder)
  add_executable(tutorial-${name} ${name}.cu)
  target_link_libraries(tutorial-${name} PRIVATE tilework::tilework)
  add_test(NAME gpu.tutorials.${name} COMMAND tutorial-${name})
  set_tests_properties(gpu.tutorials.${name} PROPERTIES SKIP_RETURN_CODE 77)

  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"${name}.cu\"\n")
  add_executable(tutorial-${name}-simulated ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(tutorial-${name}-simulated PRIVATE -O0)
  target_link_libraries(tutorial-${name}-simulated PRIVATE tilework::simulator_checks)
  add_test(NAME simulated.tutorials.${name} COMMAND tutorial-${name}-simulated)
endforeach()
