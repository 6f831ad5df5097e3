// The element that a `ScoreMask` reads for a place.
#include "support/target.hpp"
// After the simulator's keywords.
#include <numeric>

#include "algorithms/attention/variants.hpp"

namespace {

using namespace tilework;
using namespace tilework::detail::attention;

static_assert(ChangesScores<ScoreMask<half_t>> && !MasksScores<ScoreMask<half_t>>);
static_assert(MasksScores<ScoreMask<bool>> && !ChangesScores<ScoreMask<bool>>);

TEST(ScoreMask, AddsThePlacesElementWhateverItsStep) {
  std::vector<float> numbers(2000);
  std::iota(numbers.begin(), numbers.end(), 0.F);
  AttentionPlace const at{.batch = 1, .head = 2, .query = 3, .key = 9, .distance = 6};
  ScoreMask<float> const adjacent{{numbers.data(), 1000, 100, 10}};
  ScoreMask<float, int64_t> const transposed{{numbers.data(), 0, 100, 1}, 10};
  EXPECT_EQ(adjacent.score(0.5F, at), 1239.5F);
  EXPECT_EQ(adjacent.score(0.5F, SteppedPlace{at, 8}), 1239.5F);
  EXPECT_EQ(transposed.score(0.5F, SteppedPlace{at, 8}), 293.5F);
}

TEST(ScoreMask, HidesKeysByBoolsThatAllQueriesMayShare) {
  bool const keys[] = {true, false, true};
  ScoreMask<bool> const padding{{keys}};
  for (int key = 0; key < 3; ++key) EXPECT_EQ(padding.sees(AttentionPlace{1, 2, 3, key, key - 3}), key != 1);
}

}  // namespace
