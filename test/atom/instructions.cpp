#if defined(__CUDACC__)
#include "support/device.hpp"
#else
#include "simulator/simulator.hpp"
#endif

#include "instruction_kernels.hpp"
#include "support/architecture.hpp"

namespace {

struct Entry {
  char const* name;
  void (*kernel)(Lane*);
};

#define ENTRY(NAME, ...) {#NAME, run_##NAME},
constexpr Entry entries[] = {EACH_INSTRUCTION(ENTRY, ENTRY)};

auto kernel_of(std::string const& name) {
  for (Entry const& entry : entries) {
    if (name == entry.name) return entry.kernel;
  }
  throw std::invalid_argument(name + " has no kernel");
}

}  // namespace

#if defined(__CUDACC__)
bool has_target() { return has_gpu_for(TARGET_ARCHITECTURE); }

std::vector<Lane> run_instruction(std::string const& name, std::vector<Lane> lanes) {
  tools::DeviceArray<Lane> const on_gpu(lanes);
  tilework::launch(kernel_of(name), 1, 32, on_gpu.get());
  return on_gpu.to_host();
}
#else
bool has_target() { return true; }

std::vector<Lane> run_instruction(std::string const& name, std::vector<Lane> lanes) {
  tilework::launch(kernel_of(name), 1, 32, lanes.data());
  return lanes;
}
#endif
