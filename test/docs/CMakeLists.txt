list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
add_test(NAME docs.examples COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compile_examples.py ${PROJECT_SOURCE_DIR}
  ${CMAKE_CXX_COMPILER} -std=c++20 -Wall -Werror -I${PROJECT_SOURCE_DIR}/include ${cuda_includes}
  -DTILEWORK_SIMULATOR_CHECKS -DTILEWORK_PICTURES_LINKED)
