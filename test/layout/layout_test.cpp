#include "support/text.hpp"

using namespace tilework;

namespace {

using Nest = Layout<Shape<_4, Shape<_2, _3>>, Stride<_2, Stride<_1, _8>>>;

static_assert(std::is_empty_v<Nest> && sizeof(Layout<Shape<_8, int>, Stride<_1, _8>>) == sizeof(int));
static_assert(cosize_v<Nest> == 24 && make_layout(make_shape(4, 6))(1, 2) == 9);

TEST(Layout, IsMadeInEveryOrder) {
  EXPECT_EQ(text(make_layout(make_shape(_2{}, 3, _1{}, 4))), "(_2,3,_1,4):(_1,_2,_0,6)");
  EXPECT_EQ(text(make_layout(Shape<_2, Shape<_3, _4>>{}, GenRowMajor{})), "(_2,(_3,_4)):(_12,(_4,_1))");
  EXPECT_EQ(text(make_ordered_layout(Shape<_2, _3, _4>{}, Step<_2, _0, _1>{})), "(_2,_3,_4):(_12,_1,_3)");
  auto const strided = make_layout(Shape<_2, _3, _4>{}, make_stride(100, _0{}, _5{}));
  EXPECT_EQ(text(make_layout_like(strided)), "(_2,_3,_4):(_4,_0,_1)");
  EXPECT_EQ(text(make_fragment_like(Layout<Shape<_2, _3, _4>, Stride<_64, _8, _1>>{})), "(_2,_3,_4):(_1,_8,_2)");
}

TEST(Layout, RearrangesItsModes) {
  EXPECT_EQ(text(layout<1, 1>(Nest{})), "_3:_8");
  EXPECT_EQ(text(make_tuple(size<1>(Nest{}), stride<1, 0>(Nest{}), rank<1>(Nest{}), depth<1>(Nest{}))),
            "(_6,_1,_2,_1)");
  EXPECT_EQ(text(take<1, 3>(flatten(Nest{}))), "(_2,_3):(_1,_8)");
  EXPECT_EQ(text(append<3>(Layout<_4>{})), "(_4,_1,_1):(_1,_0,_0)");
  EXPECT_EQ(text(replace<1>(prepend(Layout<_4>{}, Layout<_2, _9>{}), Layout<_3, _5>{})), "(_2,_3):(_9,_5)");
  EXPECT_EQ(text(coalesce(Layout<Shape<Shape<_2, _3>, _4>>{}, Step<_1, _1>{})), "(_6,_4):(_1,_6)");
  EXPECT_EQ(text(slice_and_offset(make_coord(_, make_coord(1, _)), Nest{})), "((_4,_3):(_2,_8),1)");
  EXPECT_TRUE(make_layout(4, 2) == (Layout<_4, _2>{}));
  EXPECT_TRUE(make_layout(4, 3) != (Layout<_4, _2>{}));
}

TEST(Layout, KeepsTileLeavesStatic) {
  auto const matrix = make_layout(make_shape(100, 40), make_stride(48, _1{}));
  EXPECT_EQ(text(flat_divide(matrix, Shape<_32, _8>{})), "(_32,_8,4,5):(48,_1,1536,_8)");
  EXPECT_EQ(text(logical_divide(make_layout(make_shape(_4{}, 5), make_stride(_1{}, 10)), _2{})),
            "(_2,(_2,5)):(_1,(_2,10))");
  EXPECT_EQ(text(complement(make_layout(3, _2{}), 24)), "(_2,4):(_1,6)");
  EXPECT_EQ(text(coalesce(make_layout(make_shape(_192{}, 256)))), "49152:_1");
  EXPECT_EQ(text(right_inverse(make_layout(make_shape(_16{}, 8)))), "128:_1");
  EXPECT_EQ(text(filter_zeros(make_layout(make_shape(4, _2{}), make_stride(0, 3)))), "(1,_2):(0,3)");
  EXPECT_EQ(text(upcast<2>(make_layout(_16{}, 1))), "8:1");
  EXPECT_EQ(text(tile_to_shape(Layout<Shape<_2, _2>>{}, Shape<_4, _6>{}, LayoutRight{})),
            "((_2,_2),(_2,_3)):((_1,_12),(_2,_4))");
}

TEST(Layout, RefusesRunTimeValuesWithTheirOperands) {
  EXPECT_REFUSED(composition(make_layout(make_shape(4, 6), make_stride(10, _1{})), make_layout(4, 3)),
                 "composition((4,6):(10,1), 4:3): ");
  EXPECT_REFUSED(make_layout(make_shape(4, -6)), "the extent -6 is negative");
  EXPECT_REFUSED(complement(make_layout(4, -1), 8), "complement(4:-1, 8): the stride -1 is negative");
  EXPECT_REFUSED(upcast<2>(make_layout(3, _1{})), "upcast(3:1, 2): ");
  EXPECT_REFUSED(tile_to_shape(Layout<_8>{}, make_shape(12)), "is no multiple of the block's 8");
  EXPECT_REFUSED(right_inverse(make_layout(make_shape(_4{}, 3), make_stride(_1{}, 4))), "make that stride static");
  EXPECT_REFUSED(filter(make_layout(_4{}, 0)), "make the 0 static");
  EXPECT_REFUSED(nullspace(make_layout(4, 0)), "make the 0 static");
  EXPECT_REFUSED(Nest{}(-1), "the index -1 is negative");
}

TEST(Layout, NeverWraps) {
  using Huge = Layout<Shape<_65536, _65536>>;
  EXPECT_EQ(text(make_tuple(size(Huge{}), cosize(Huge{}))), "(_4294967296,_4294967296)");
  EXPECT_EQ(Huge{}(65535, 65535), 4294967295);
  auto const narrow = make_layout(make_shape(65536, 65536));
  EXPECT_REFUSED(size(narrow), "does not fit its integer type");
  EXPECT_REFUSED(narrow(0, 65535), "does not fit its integer type");
  EXPECT_EQ(make_layout(make_shape(int64_t(65536), 65536))(1, 65535U), 4294901761);
  EXPECT_EQ(size(make_layout(3000000000U)), 3000000000);
  EXPECT_EQ(make_layout(4, -2)(3U), -6);
}

TEST(Layout, MayBeEmpty) {
  auto const empty = make_layout(make_shape(0, 5), make_stride(_1{}, 8));
  EXPECT_EQ(cosize(empty), 0);
  EXPECT_EQ(text(zipped_divide(empty, Shape<_4, _2>{})), "((_4,_2),(0,3)):((_1,8),(_4,16))");
  EXPECT_EQ(text(coalesce(Layout<Shape<_3, _0>>{})), "_0:_0");
  EXPECT_REFUSED(empty(0), "an empty layout has no element 0");
}

TEST(Layout, GivesCoordinatesWithBasisStrides) {
  auto const identity = make_identity_layout(make_shape(_2{}, make_shape(3, _2{})));
  EXPECT_EQ(text(identity), "(_2,(3,_2)):(_1@0,(_1@0@1,_1@1@1))");
  EXPECT_EQ(text(identity(9)), "(1,(1,1))");
  EXPECT_EQ(text(make_layout(_4{}, _2{} * E<1>{})(3)), "(_0,6)");
}

TEST(Swizzle, ComposesAndInverts) {
  EXPECT_EQ(text(Swizzle<3, 3, 3>{}(_64{})), "_72");
  auto const tile = composition(Swizzle<2, 0, 2>{}, Layout<Shape<_4, _4>, Stride<_4, _1>>{});
  EXPECT_EQ(listed(tile(_, 1)), "1 4 11 14");
  EXPECT_EQ(listed(composition(tile, right_inverse(tile))), listed(Layout<_16>{}));
  EXPECT_EQ(text(get_nonswizzle_portion(tile)), "(_4,_4):(_4,_1)");
  EXPECT_EQ(text(upcast<8>(composition(Swizzle<3, 3, 3>{}, Layout<_512>{}))), "Sw<3,0,3> o _0 o _64:_1");
  EXPECT_EQ(text(max_common_vector(composition(Swizzle<3, 2, 3>{}, Layout<_512>{}), Layout<_512>{})), "_4");
}

TEST(Print, DrawsATable) {
  testing::internal::CaptureStdout();
  print_layout(Layout<Shape<_2, _2>, Stride<_9, _1>>{});
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "(_2,_2):(_9,_1)\n"
            "       0    1 \n"
            "    +----+----+\n"
            " 0  |  0 |  1 |\n"
            "    +----+----+\n"
            " 1  |  9 | 10 |\n"
            "    +----+----+\n");
}

}  // namespace
