# Not part of `all`, so only those who ask for it need Doxygen.
add_custom_target(reference
  COMMAND ${CMAKE_COMMAND} -E rm -rf html xml
  COMMAND ${CMAKE_COMMAND} -E chdir ${PROJECT_SOURCE_DIR} ${CMAKE_COMMAND} -E env
    REFERENCE_DIR=${CMAKE_CURRENT_BINARY_DIR} TILEWORK_VERSION=${PROJECT_VERSION} doxygen docs/reference/Doxyfile
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_comments.py xml
  COMMENT "Writing ${CMAKE_CURRENT_BINARY_DIR}/html/index.html"
  VERBATIM)
