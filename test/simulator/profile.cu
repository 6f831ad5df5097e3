// Launches the profiled kernels on a GPU and prints their names, for scripts/record-counters.
#include <iostream>

#include "profiled.hpp"

int main() try {
  int* memory = nullptr;
  std::size_t const bytes = 2 * sizeof(int) * profiled::buffer_size;
  tilework::check_cuda(cudaMalloc(reinterpret_cast<void**>(&memory), bytes));
  tilework::check_cuda(cudaMemset(memory, 0, bytes));
  profiled::for_each_kernel(memory, memory + profiled::buffer_size, [](std::string const& name, auto run) {
    std::cout << name << '\n';
    run();
  });
  tilework::check_cuda(cudaDeviceSynchronize());
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
