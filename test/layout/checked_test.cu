// Run-time conditions on a GPU. The other GPU tests are built without TILEWORK_CHECKED.
#define TILEWORK_CHECKED
#include "support/target.hpp"
#include "tilework.hpp"

using namespace tilework;

namespace {

__global__ void compose(int stride, int* offset) {
  auto const result = composition(make_layout(make_shape(4, 6), make_stride(10, _1{})), make_layout(4, stride));
  if (thread0()) print(result);
  *offset = result(3);
}

/// A trap ends the CUDA context, so this runs in a process of its own. Death tests read the error stream.
void compose_and_exit(int stride) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Buffer<int> offset(std::vector<int>(1));
  launch(compose, 1, 1, stride, offset.get());
  bool const trapped = cudaDeviceSynchronize() != cudaSuccess;
  std::fflush(stdout);
  std::_Exit(trapped ? 100 : offset.to_host()[0]);
}

TEST(Checked, PrintsTheSentenceAndTraps) {
  REQUIRE_TARGET();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compose_and_exit(2), testing::ExitedWithCode(21), "\\(2,2\\):\\(20,1\\)");
  EXPECT_EXIT(compose_and_exit(3), testing::ExitedWithCode(100),
              "tilework: composition\\(\\(4,6\\):\\(10,1\\), 4:3\\): the steps add up");
}

}  // namespace
