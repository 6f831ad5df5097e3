find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(NvidiaCutlass QUIET)

add_executable(tilework-cli cli/atom.cpp cli/eval.cpp cli/main.cpp cli/banks.cpp cli/draw.cpp)
# The first only reads options, and the others' work is done in functions that the pictures and eval.cpp compile.
set_source_files_properties(cli/main.cpp cli/atom.cpp cli/banks.cpp cli/draw.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(tilework-cli PROPERTIES OUTPUT_NAME tilework)
target_link_libraries(tilework-cli PRIVATE tilework::pictures CLI11::CLI11)

add_executable(tilework-demo demo/main.cpp demo/gpu.cu)
set_source_files_properties(demo/main.cpp PROPERTIES COMPILE_OPTIONS -Og)
set_source_files_properties(demo/gpu.cu PROPERTIES COMPILE_OPTIONS -Xcompiler=-O0)
target_link_libraries(tilework-demo PRIVATE tilework::simulator)

add_executable(tilework-fit EXCLUDE_FROM_ALL fit/main.cpp)
target_link_libraries(tilework-fit PRIVATE tilework::simulator CLI11::CLI11 nlohmann_json::nlohmann_json)

add_library(tilework-kernels OBJECT
  kernels/sm80_f16_tn.cu kernels/sm80_f16_nt.cu kernels/sm80_f16_nn.cu kernels/sm80_f16_tt.cu kernels/sm80_types.cu
  kernels/sm80_bf16.cu kernels/sm70_sm75.cu kernels/simt.cu kernels/variants.cu)
target_link_libraries(tilework-kernels PUBLIC tilework::tilework)
# Whether a kernel at the limit of its registers spills a few bytes differs from target to target, so that stays a warning.
set_target_properties(tilework-kernels PROPERTIES COMPILE_WARNING_AS_ERROR OFF)

add_library(tilework-hopper-kernels OBJECT kernels/sm90.cu kernels/sm90_others.cu kernels/sm90_variants.cu
  kernels/fitted_f16_tn.cu kernels/fitted_f16_others.cu kernels/fitted_bf16_tn.cu kernels/fitted_bf16_others.cu)
tilework_target_hopper(tilework-hopper-kernels)
target_link_libraries(tilework-hopper-kernels PUBLIC tilework::tilework)

add_executable(tilework-bench bench/main.cpp bench/measure.cu bench/cublas_peer.cu)
target_link_libraries(tilework-bench PRIVATE tilework-kernels tilework-hopper-kernels
  CLI11::CLI11 nlohmann_json::nlohmann_json CUDA::cublasLt)
foreach(fusion bias bias_gelu bias_residual swiglu)
  add_library(tilework-${fusion}-kernels OBJECT EXCLUDE_FROM_ALL kernels/fused.cu)
  tilework_target_hopper(tilework-${fusion}-kernels)
  target_compile_definitions(tilework-${fusion}-kernels PRIVATE FUSION=${fusion})
  target_link_libraries(tilework-${fusion}-kernels PUBLIC tilework::tilework)
  target_link_libraries(tilework-bench PRIVATE tilework-${fusion}-kernels)
endforeach()
if(NvidiaCutlass_FOUND)
  set(peers bench/cutlass/f16_tn.cu bench/cutlass/bf16_tn.cu bench/cutlass/f16_others.cu bench/cutlass/families.cu)
  target_sources(tilework-bench PRIVATE ${peers})
  set_source_files_properties(${peers} PROPERTIES COMPILE_OPTIONS --expt-relaxed-constexpr)
  set_property(SOURCE bench/cutlass/families.cu APPEND PROPERTY COMPILE_OPTIONS -Xptxas=-w)  # its SIMT kernel spills
  target_compile_definitions(tilework-bench PRIVATE TILEWORK_WITH_CUTLASS)
  target_link_libraries(tilework-bench PRIVATE nvidia::cutlass::cutlass)
endif()

# These take longer to compile than all the tests that need no GPU.
if(TILEWORK_BUILD_TESTS AND NOT TILEWORK_FULL_TESTS)
  set_target_properties(tilework-kernels tilework-hopper-kernels tilework-bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
