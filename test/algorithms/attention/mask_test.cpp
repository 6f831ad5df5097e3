// The library's variants: the element that a `ScoreMask` reads for a place, and what a call refuses of them.
#include "support/target.hpp"
// After the simulator's keywords.
#include <gmock/gmock.h>

#include <numeric>

#include "algorithms/attention/checks.hpp"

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

TEST(AttentionVariant, IsRefusedWithoutItsArrayOrItsCap) {
  auto const refuses = [](auto const& variant, char const* cause) {
    AttentionArguments<half_t> a;
    a.queries = 1;
    require_usable(variant, checked_sizes<64>(a));
    a.keys = 1;
    EXPECT_THAT([&] { require_usable(variant, checked_sizes<64>(a)); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(cause)));
  };
  refuses(ScoreMask<bool>(HeadArray<bool const>{}), "ScoreMask is a null pointer");
  refuses(Alibi{}, "rates of Alibi are a null pointer");
  refuses(SoftCap{}, "the cap is 0.0");
}

}  // namespace
