# The wheel: the extension, and what cells are built from. `pip install .` runs this.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE core.cpp)
target_link_libraries(_core PRIVATE tilework::pictures)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

include(${PROJECT_SOURCE_DIR}/cmake/package/checks-options.cmake)
file(GENERATE OUTPUT options.json CONTENT
  "{\"checked\": \"${instrumentation}\", \"library\": \"${checks_library}\", \"linking\": \"${checks_linking}\"}")

install(TARGETS _core tilework-pictures DESTINATION tilework)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/options.json DESTINATION tilework)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION tilework USE_SOURCE_PERMISSIONS)
