// Injectivity, equality, vector widths, banks and sectors; and strides whose type knows a factor.
#include "support/oracle.hpp"
#include "support/text.hpp"

using namespace tilework;
using namespace oracle;

namespace {

static_assert(is_injective(Layout<Shape<_3, _2>, Stride<_2, _3>>{}));
static_assert(!is_injective(Layout<Shape<_4, _3>, Stride<_2, _3>>{}));
static_assert(same_function(Layout<Shape<_2, _4>>{}, Layout<_8>{}));
static_assert(!same_function(Layout<Shape<_2, _4>, Stride<_4, _1>>{}, Layout<_8>{}));
static_assert(vector_width<float>(Layout<Shape<_8, _4>, Stride<_1, _10>>{}) == 2);
static_assert(vector_width<std::uint8_t>(Layout<_64>{}) == 16);
static_assert(vector_width<std::uint16_t>(composition(Swizzle<2, 2, 3>{}, Layout<_256>{})) == 4);

static_assert(bank_conflicts<float>(Layout<_32, _1>{}) == 0);
static_assert(bank_conflicts<float>(Layout<_32, _0>{}) == 0);
static_assert(bank_conflicts<float>(Layout<_32, _2>{}) == 1);
static_assert(bank_conflicts<float>(Layout<Shape<_64, _3>, Stride<_32, _1>>{}) == 2 * 3 * 31);
static_assert(bank_conflicts<float>(Layout<_32, Int<33>>{}) == 0);
static_assert(bank_conflicts<std::uint8_t>(Layout<_32, _1>{}) == 0);
static_assert(bank_conflicts<double>(Layout<_32, _1>{}) == 0);
using RowsOfHalves = Layout<Shape<_32, _8>, Stride<_64, _1>>;
static_assert(bank_conflicts<std::uint16_t>(RowsOfHalves{}, _8{}) == 4 * 7);
static_assert(bank_conflicts<std::uint16_t>(composition(Swizzle<3, 3, 3>{}, RowsOfHalves{}), _8{}) == 0);

static_assert(sectors_touched<float>(Layout<_32, _1>{}) == 4);
static_assert(sectors_touched<float>(Layout<_32, _8>{}) == 32);
static_assert(sectors_touched<float>(Layout<Shape<_32, _4>, Stride<_4, _1>>{}) == 64);
static_assert(sectors_touched<float>(Layout<Shape<_32, _4>, Stride<_4, _1>>{}, _4{}) == 16);

TEST(Analysis, InjectivityAndEqualityAgreeWithEnumeration) {
  Random random(21);
  int one_to_one = 0;
  int equal = 0;
  for (int i = 0; i < 1500; ++i) {
    Term const a = random.layout(4, true);
    Term const b = i % 3 == 0 ? coalesce(a) : random.layout(2);
    ASSERT_EQ(is_injective(a).integer(), injective(offsets(a))) << a;
    ASSERT_EQ(same_function(a, b).integer(), offsets(a) == offsets(b)) << a << " " << b;
    one_to_one += int(injective(offsets(a)));
    equal += int(offsets(a) == offsets(b));
  }
  EXPECT_THAT(one_to_one, testing::AllOf(testing::Gt(200), testing::Lt(1300)));
  EXPECT_THAT(equal, testing::AllOf(testing::Gt(200), testing::Lt(1300)));
}

TEST(Analysis, ASwizzleThatMovesNothingIsTheSameFunction) {
  EXPECT_EQ(same_function(composition(Swizzle<3, 3, 3>{}, Layout<_64>{}), Layout<_64>{}), 1);
  EXPECT_EQ(same_function(composition(Swizzle<3, 3, 3>{}, Layout<_128>{}), Layout<_128>{}), 0);
}

TEST(Analysis, RefusesWhatIsNoAccess) {
  Term const access = Layout<Shape<_32, _4>, Stride<_1, _32>>{};
  EXPECT_REFUSED(bank_conflicts<float>(access, _4{}), "a thread's values are not aligned runs of 4");
  EXPECT_REFUSED(bank_conflicts<float>(access, _3{}), "3 values of 32 bits are no word");
  EXPECT_REFUSED(sectors_touched<float>(Term(make_layout(Shape<_2, _2, _2>{}))), "not 3 modes");
}

TEST(MultipleOf, AStrideKeepsItsFactorThroughTiling) {
  alignas(16) float data[8 * 12] = {};
  Tensor matrix = make_tensor(data, make_shape(8, 8), make_stride(multiple_of<4>(12), _1{}));
  Tensor tile = local_tile(matrix, Shape<_4, _4>{}, make_coord(1, 1));
  static_assert(is_multiple_of_v<4, decltype(stride<0>(tile))>);
  EXPECT_EQ(text(tile.layout()), "(_4,_4):(12,_1)");
  EXPECT_EQ(&tile(1, 2), &data[5 * 12 + 6]);

  auto const by_rows = make_layout(Shape<_4, _4>{}, make_stride(_1{}, stride<0>(tile)));
  static_assert(decltype(vector_width<float>(by_rows))::value == 4);
  static_assert(decltype(vector_width<float>(make_layout(Shape<_4, _4>{}, make_stride(_1{}, 12))))::value == 1);
  static_assert(std::is_same_v<decltype(by_rows(1, 1)), int>);
}

TEST(MultipleOf, ABrokenPromiseIsRefused) { EXPECT_REFUSED(multiple_of<8>(12), "no multiple of the promised factor"); }

}  // namespace
