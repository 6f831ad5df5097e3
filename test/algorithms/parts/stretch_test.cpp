// Equal shares of uneven work, and the memory that a call allocates under checks.
#include "support/target.hpp"
// After the simulator's keywords.
#include <random>

#include "tilework/parts.hpp"

using namespace tilework;

namespace {

constexpr int units = 3;
constexpr int most_steps = 40;

/// Writes the block's number at each of its steps, and each unit's parts.
__global__ void mark(int const* steps, int batches, int* owners, int* parts) {
  Stretch mine(int(blockIdx.x), int(gridDim.x), batches, units, [steps](int batch) { return steps[batch]; });
  while (threadIdx.x == 0 && !mine.done()) {
    Stretch::Piece const piece = mine.take(steps[mine.batch()]);
    int const unit = piece.batch * units + piece.unit;
    for (int i = 0; i < piece.steps; ++i) owners[unit * most_steps + piece.first_step + i] = int(blockIdx.x);
    if (piece.parts > 0) parts[unit] = piece.parts;
  }
}

TEST(Stretch, GivesEachWorkerAsManyStepsInARow) {
  REQUIRE_TARGET();
  std::mt19937 random;
  for (auto const& [batches, workers] : {std::pair{1, 132}, {2, 1}, {32, 7}, {33, 40}, {100, 13}}) {
    std::vector<int> steps(batches);
    int total = 0;
    for (int& each : steps) total += units * (each = 1 + int(random() % most_steps));
    std::vector<int> owners(batches * units * most_steps, -1);
    std::vector<int> parts(batches * units);
    Buffer<int> given(steps);
    Buffer<int> found_owners(owners);
    Buffer<int> found_parts(parts);
    launch(mark, workers, warp_size, given.get(), batches, found_owners.get(), found_parts.get());

    for (int unit = 0, place = 0; unit < batches * units; ++unit) {
      int* const own = &owners[unit * most_steps];
      for (int i = 0; i < steps[unit / units]; ++i) own[i] = place++ / ceil_div(total, workers);
      parts[unit] = own[steps[unit / units] - 1] - own[0] + 1;
    }
    EXPECT_EQ(found_owners.to_host(), owners) << batches << " batches";
    EXPECT_EQ(found_parts.to_host(), parts) << batches << " batches";
  }
}

#if defined(TILEWORK_SIMULATOR_CHECKS)
__global__ void set(int* to, int index) { to[index] = 1; }

TEST(StreamMemory, NamesItselfBesideOtherBuffers) {
  std::vector<int> const other(4);
  simulator::Checks checks;
  checks.add_buffer("other", other);
  StreamMemory memory(8, nullptr);
  launch(set, 1, 1, static_cast<int*>(memory.get()), 1);
  EXPECT_TRUE(checks.findings().empty());
  EXPECT_ANY_THROW(launch(set, 1, 1, static_cast<int*>(memory.get()), 2));
  ASSERT_EQ(checks.findings().size(), 1U);
  EXPECT_NE(checks.findings()[0].message.find("a StreamMemory has 8 bytes"), std::string::npos);
}
#endif

}  // namespace
