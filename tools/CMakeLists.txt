find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(NvidiaCutlass QUIET)

add_executable(tilework-cli cli/main.cpp cli/atom.cpp cli/eval.cpp)
set_target_properties(tilework-cli PROPERTIES OUTPUT_NAME tilework)
target_link_libraries(tilework-cli PRIVATE tilework::tilework CLI11::CLI11)

add_executable(tilework-demo demo/main.cpp demo/gpu.cu)
target_link_libraries(tilework-demo PRIVATE tilework::simulator)

add_executable(tilework-bench bench/main.cpp bench/measure.cu bench/cublas_peer.cu)
target_link_libraries(tilework-bench PRIVATE tilework::tilework CLI11::CLI11 nlohmann_json::nlohmann_json CUDA::cublasLt)
if(NvidiaCutlass_FOUND)
  target_sources(tilework-bench PRIVATE bench/cutlass_peer.cu)
  set_source_files_properties(bench/cutlass_peer.cu PROPERTIES COMPILE_OPTIONS --expt-relaxed-constexpr)
  target_compile_definitions(tilework-bench PRIVATE TILEWORK_WITH_CUTLASS)
  target_link_libraries(tilework-bench PRIVATE nvidia::cutlass::cutlass)
endif()
