# Tilework as a dependency of project/, in each way that docs/install.md gives.
foreach(way archive fetch subdirectory include)
  add_test(NAME package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/use.sh ${way} ${PROJECT_VERSION})
  set_tests_properties(package.${way} PROPERTIES
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CUDACXX=${CMAKE_CUDA_COMPILER}")
endforeach()
