// A kernel for debuggers.sh to run under AddressSanitizer and gdb. The argument picks the array to overrun: 0 for none.
#include <vector>

#include "simulator/simulator.hpp"

extern __shared__ int staged[];

__device__ void store(int* array, unsigned index) { array[index] = 1; }

__global__ void overrun(int* data, int which, bool traps) {
  int registers[40] = {};
  __syncthreads();
  if (traps && threadIdx.x == 20) __trap();
  int* const arrays[] = {nullptr, data, staged, registers};
  for (int i = 1; i < 4; ++i) store(arrays[i], threadIdx.x + (i == which ? 1 : 0));
  __syncthreads();
}

int main(int /*count*/, char** arguments) try {
  std::vector<int> data(40);
  tilework::LaunchOptions const options{40 * sizeof(int)};
  try {
    tilework::launch(overrun, 1, 40, options, data.data(), 0, true);
  } catch (tilework::simulator::KernelError const&) {
    // The stacks that this launch left behind must be fit for the next.
    tilework::launch(overrun, 2, 40, options, data.data(), std::atoi(arguments[1]), false);
    return 0;
  }
  return 1;
} catch (std::exception const& error) {
  std::puts(error.what());
  return 1;
}
