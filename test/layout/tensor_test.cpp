#include <array>
#include <cstring>
#include <numeric>

#include "support/text.hpp"

using namespace tilework;

namespace {

class Tensors : public testing::Test {
 protected:
  Tensors() { std::iota(storage.begin(), storage.end(), 0); }
  std::array<int, 256> storage{};
};

TEST_F(Tensors, ViewsShareAndOwnersCopy) {
  Tensor view = make_tensor(make_gmem_ptr(storage.data()), make_shape(4, _3{}), LayoutRight{});
  Tensor column = view(_, 1);
  column(2) = -1;
  EXPECT_EQ(listed(view(2, _)), "6 -1 8");
  static_assert(is_gmem_v<decltype(column)> && sizeof(make_tensor(storage.data(), Layout<_4>{})) == sizeof(int*));

  Tensor owner = make_tensor<int>(Shape<_2>{});
  owner(0) = 1, owner(1) = 2;
  Tensor other = owner;
  other[0] = 5;
  EXPECT_EQ(listed(owner) + ", " + listed(other), "1 2, 5 2");
}

TEST_F(Tensors, AssigningToAnAccessorTakesEffect) {
  Tensor window = make_tensor(make_gmem_ptr(storage.data()), Shape<_5>{});
  window.data() = window.data() + 15;
  EXPECT_EQ(window(2), 17);
  Tensor plain = make_tensor(storage.data(), 5);
  plain.data() += 3;
  EXPECT_EQ(plain(0), 3);

  auto layout = make_layout(make_shape(4, make_shape(2, _3{})), make_stride(1, make_stride(4, 8)));
  layout.shape() = make_shape(5, make_shape(6, _3{}));
  get<0>(layout.stride()) = 2;
  stride<1, 0>(layout) = 10;
  layout.stride<1, 1>() = 60;
  shape<0>(layout) += 1;
  EXPECT_EQ(text(layout), "(6,(6,_3)):(2,(10,60))");
  auto line = make_layout(4, 2 * E<1>{});
  line.layout() = make_layout(5, 3 * E<1>{});
  get<0>(shape(line)) = 7;
  line.stride().value() += 1;
  EXPECT_EQ(text(line), "7:4@1");
}

template <class Place>
constexpr bool takes_assignment = std::is_assignable_v<Place, std::remove_cvref_t<Place>>;

TEST_F(Tensors, AssigningToACopyDoesNotCompile) {
  auto plain = make_layout(make_shape(4, make_shape(2, 3)));
  auto swizzled = composition(Swizzle<1, 1, 1>{}, plain);
  Tensor view = make_tensor(make_gmem_ptr(storage.data()), plain);
  Tensor owner = make_tensor<int>(_4{});
  static_assert(takes_assignment<decltype(view.data())> && takes_assignment<decltype(shape<1>(plain))>);
  static_assert(!takes_assignment<decltype(std::as_const(view).data())> && !takes_assignment<decltype(owner.data())>);
  static_assert(!takes_assignment<decltype(view.layout())> && !takes_assignment<decltype(view.stride())>);
  static_assert(!takes_assignment<decltype(shape(view))> && !takes_assignment<decltype(get<1>(plain))>);
  static_assert(!takes_assignment<decltype(swizzled.layout_b())> && !takes_assignment<decltype(layout<1>(swizzled))>);
  static_assert(std::is_trivially_copyable_v<decltype(view)> && std::is_trivially_copyable_v<decltype(swizzled)>);
}

TEST(OwningTensor, StartsAsZeros) {
  using Sums = decltype(make_tensor<int>(_4{}));
  alignas(Sums) unsigned char room[sizeof(Sums)];
  std::memset(room, 0x5a, sizeof room);
  EXPECT_EQ(listed(*new (room) Sums(make_tensor<int>(_4{}))), "0 0 0 0");
  static_assert(std::is_trivially_default_constructible_v<ArrayEngine<int, 4>>, "as `__shared__` needs");
}

TEST_F(Tensors, AreTiledAndPartitioned) {
  Tensor matrix = make_tensor(storage.data(), make_shape(8, 6));
  EXPECT_EQ(listed(local_tile(matrix, Shape<_2, _3>{}, make_coord(1, 1))), "26 27 34 35 42 43");
  EXPECT_EQ(text(local_tile(matrix, Shape<_2, _3>{}, make_coord(1)).layout()), "(_2,_3,2):(_1,8,24)");
  using Threads = Layout<Shape<_4, _2>, Stride<_2, _1>>;
  EXPECT_EQ(listed(local_partition(matrix, Threads{}, 3)), "9 13 25 29 41 45");
  EXPECT_EQ(listed(local_partition(matrix, Threads{}, 3, Step<_1, X>{})(_, 0)), "1 5");
  EXPECT_REFUSED(local_partition(matrix, Threads{}, 8), "thread 8 is not one of the tiling's 8 threads");
  EXPECT_EQ(domain_offset(make_coord(1, 2), matrix)(1, 1), 26);
  EXPECT_EQ(text(group_modes<0, 2>(matrix).layout()), "((8,6)):((_1,8))");
}

TEST_F(Tensors, SliceThroughASwizzleOnAPaddedLayout) {
  auto const layout = composition(Swizzle<2, 1, 3>{}, Layout<Shape<_6, _5, _2>, Stride<_10, _1, _64>>{});
  Tensor whole = make_tensor(make_smem_ptr(storage.data()), layout);
  for (int thread = 0; thread < 3; ++thread) {
    Tensor mine = local_partition(whole, Layout<Shape<_3, _1>>{}, thread);
    for (int i = 0; i < 10; ++i) {
      EXPECT_EQ(mine(_, _, 1)(i), layout(thread + i % 2 * 3, i / 2, 1));
    }
  }
  EXPECT_EQ(domain_offset(make_coord(1, 2, 0), whole)(2, 1, 1), layout(3, 3, 1));
}

TEST_F(Tensors, OfCoordinatesGivePredicates) {
  Tensor edge = local_tile(make_identity_tensor(make_shape(3, 3)), Shape<_2, _2>{}, make_coord(1, 0));
  EXPECT_EQ(listed(edge), "(2,0) (3,0) (2,1) (3,1)");
  EXPECT_EQ(listed(lazy::transform(edge, [](auto at) { return elem_less(at, make_shape(3, 3)); })), "1 0 1 0");
}

TEST(Coordinates, NeverWrap) {
  auto const last = [](auto rows) {
    return local_tile(make_identity_tensor(make_shape(rows, 1)), Shape<_96, _1>{}, make_coord(rows / 96, 0))(95, 0);
  };
  EXPECT_REFUSED(last(INT32_MAX), "give the identity tensor an int64_t extent");
  EXPECT_FALSE(elem_less(last(int64_t(INT32_MAX)), make_shape(INT32_MAX, 1)));
}

TEST(Sizes, AWideStrideIsEnough) {
  EXPECT_EQ(size(make_layout(make_shape(65536, 65536), make_stride(int64_t(65536), _1{}))), 4294967296);
  EXPECT_EQ(cosize(make_layout(make_shape(65536, 65536), make_stride(65536, int64_t(1)))), 4294967296);
  static_assert(std::is_same_v<decltype(size<0>(make_layout(make_shape(2, 2), make_stride(int64_t(2), 1)))), int>);
}

TEST_F(Tensors, ShareVectorsOnlyAsOneStoredType) {
  Tensor ints = make_tensor(storage.data(), _12{});
  EXPECT_EQ(max_common_vector(ints, make_tensor(std::as_const(storage).data(), _12{})), 12);
  EXPECT_EQ(max_common_vector(make_tensor<int4_t>(_8{}), make_tensor<int4_t>(_8{})), 8);
  EXPECT_EQ(max_common_vector(ints, make_tensor<short>(_12{})), 0);
  EXPECT_EQ(max_common_vector(ints, lazy::transform(ints, [](int x) { return -x; })), 0);
}

TEST_F(Tensors, WidenWhenReversed) {
  auto* const bytes = reinterpret_cast<std::int8_t*>(storage.data());
  EXPECT_EQ(listed(recast<int>(make_tensor(bytes + 7, make_layout(8, -1)))), "1 0");
  EXPECT_EQ(listed(recast<int>(make_tensor(bytes + 3, Shape<_4, _3>{}, Stride<_m1, _8>{}))), "0 2 4");
  EXPECT_EQ(listed(recast<int>(make_tensor(bytes, composition(Swizzle<1, 2, 1>{}, 15, Layout<_16, _m1>{})))),
            "2 3 1 0");
}

TEST(Complement, OfACompletedLayoutIsOneElement) {
  Layout<_5, _3> const comb;
  EXPECT_EQ(size(complement(make_layout(comb, complement(comb, 9)))), 1);
}

TEST_F(Tensors, RecastToTheSameBytes) {
  Tensor matrix = make_tensor(storage.data(), Shape<_4, _2>{}, Stride<_1, _8>{});
  EXPECT_EQ(text(recast<int64_t>(matrix).layout()), "(_2,_2):(_1,_4)");
  EXPECT_EQ(text(recast<short>(matrix).layout()), "(_8,_2):(_1,_16)");
  EXPECT_EQ(text(recast<short>(matrix(0, _)).layout()), "((_2,_2)):((_1,_16))");
  EXPECT_REFUSED(recast<int64_t>(make_tensor(storage.data(), 4, 2)), "do not lie in whole groups of 2");
}

TEST_F(Tensors, AGlobalTensorIsWhatMakeTensorGives) {
  auto const first = make_gmem_ptr(storage.data());
  using T = decltype(first)::element_type;
  GlobalTensor<T, Shape<int, _2>> const rows = make_tensor(first, make_shape(2, _2{}), make_stride(int64_t(4), _1{}));
  GlobalTensor<T, int> const vector = make_tensor(first, 6);
  GlobalTensor<T, Shape<_3>, Stride<_2>> const strided = make_tensor(first, Shape<_3>{}, Stride<_2>{});
  EXPECT_EQ(&rows(1, 1), &vector(5));
  EXPECT_EQ(&rows(1, 0), &strided(2));
}

TEST(Subbyte, ElementsArePacked) {
  Tensor nibbles = make_tensor<int4_t>(Shape<_2, _2>{});
  recast<std::uint8_t>(nibbles)(0) = 0, recast<std::uint8_t>(nibbles)(1) = 0;
  for (int i = 0; i < 4; ++i) nibbles(i) = i - 2;
  EXPECT_EQ(int(nibbles(_, 0)(1)), -1);
  EXPECT_EQ(recast<std::uint8_t>(nibbles)(0), 0xfe);
  EXPECT_EQ(int(recast<uint1_t>(nibbles(1, _))(0)), 1);
  EXPECT_REFUSED(raw_pointer_cast(nibbles(1, _).data()), "does not start a byte");
}

TEST_F(Tensors, ArePrinted) {
  testing::internal::CaptureStdout();
  print_tensor(make_tensor(make_smem_ptr(storage.data()), Shape<_2, _2>{}));
  print_tensor(make_identity_tensor(Shape<_1, _2>{}));
  std::string const output = testing::internal::GetCapturedStdout();
  EXPECT_THAT(output, testing::StartsWith("smem_ptr[32b](0x"));
  EXPECT_THAT(output, testing::EndsWith(" o (_2,_2):(_1,_2):\n     0     2\n     1     3\nArithTuple(_0,_0) o "
                                        "(_1,_2):(_1@0,_1@1):\n  (_0,0)  (_0,1)\n"));
}

}  // namespace
