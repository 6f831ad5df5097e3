// Built without the checks' instrumentation, since the hooks share these inline functions.
#include <gtest/gtest.h>

#include "tilework/simulator.hpp"
// After the simulator's keywords.
#include "simulator/checker/memory_map.hpp"

TEST(MemoryMap, TakesNothingBehindTheThreadLocalVariablesForSharedMemory) {
  std::uintptr_t end = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* result) {
        for (auto const& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
          if (segment.p_type == PT_TLS)
            *static_cast<std::uintptr_t*>(result) = std::uintptr_t(program->dlpi_tls_data) + segment.p_memsz;
        }
        return 1;
      },
      &end);
  auto const& map = tilework::simulator::detail::MemoryMap::of_this_thread();
  EXPECT_TRUE(map.among_shared(end - 1));
  EXPECT_FALSE(map.among_shared(end));
}
