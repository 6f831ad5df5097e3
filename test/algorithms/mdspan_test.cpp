// The standard's own assertions test every mdspan that is made here.
#define CCCL_ENABLE_ASSERTIONS
#include "algorithms/mdspan.hpp"

#include "support/text.hpp"

using namespace tilework;
using cuda::std::dextents;
using cuda::std::extents;
using cuda::std::layout_left;
using cuda::std::layout_right;
using cuda::std::layout_stride;
using cuda::std::mdspan;

namespace {

constexpr std::size_t dynamic = cuda::std::dynamic_extent;
int data[128];

template <class Expected, class Actual>
constexpr bool is(Actual const&) {
  return std::is_same_v<Expected, Actual>;
}

template <class Span, class T>
bool same_elements(Span const& span, T const& tensor) {
  bool same = int(span.extent(0)) == size<0>(tensor) && int(span.extent(1)) == size<1>(tensor);
  for (int i = 0; same && i < size(tensor); ++i) same = &span(i % span.extent(0), i / span.extent(0)) == &tensor(i);
  return same;
}

/// Counts down from the last element: strided, but not from offset 0.
struct Reversed {
  template <class Extents>
  struct mapping : layout_right::mapping<Extents> {
    using layout_type = Reversed;
    using layout_right::mapping<Extents>::mapping;
    TILEWORK_HOST_DEVICE int operator()(int i) const { return this->extents().extent(0) - 1 - i; }
    TILEWORK_HOST_DEVICE int stride(std::size_t) const { return -1; }
  };
};

TEST(Mdspan, BecomesATensorWithWhatIsStatic) {
  mdspan<int, extents<std::size_t, 4, 6>> const fixed(data);
  EXPECT_EQ(text(make_tensor(fixed).layout()), "(_4,_6):(_6,_1)");
  mdspan<int const, extents<short, dynamic, 6>, layout_left> const left(data, 4);
  Tensor tensor = make_tensor<Space::global>(left);
  EXPECT_EQ(text(tensor.layout()), "(4,_6):(_1,4)");
  EXPECT_TRUE(same_elements(left, tensor) && is<gmem_ptr<int const*>>(tensor.data()));
  mdspan<int, dextents<int, 2>, layout_stride> const strided(data + 1,
                                                             {dextents<int, 2>(4, 6), cuda::std::array{20, 3}});
  EXPECT_TRUE(same_elements(strided, make_tensor(strided)));
  EXPECT_EQ(&make_tensor(mdspan<int, extents<int>>(data + 3))(0), data + 3);

  using Backwards = mdspan<int, dextents<int, 1>, Reversed>;
  EXPECT_EQ(&make_tensor(Backwards(data, 5))(1), data + 3);
  EXPECT_EQ(make_tensor(Backwards(data, 0)).data(), data);
}

TEST(Mdspan, IsMadeWithThePolicyThatTheTypeProves) {
  Tensor columns = make_tensor(make_smem_ptr(data), make_shape(Shape<_2, _2>{}, 6));
  EXPECT_TRUE((is<mdspan<int, extents<int, 4, dynamic>, layout_left>>(make_mdspan(columns))));
  EXPECT_TRUE(same_elements(make_mdspan(columns), columns));
  Tensor const owner = make_tensor<int>(Shape<_4, _6>{}, LayoutRight{});
  EXPECT_TRUE((is<mdspan<int const, extents<int, 4, 6>, layout_right>>(make_mdspan(owner))));
  EXPECT_EQ(&make_mdspan(owner)(2, 3), &owner(2, 3));
  Tensor padded = make_tensor(data, Layout<Shape<_4, _1, _6>, Stride<_1, _0, _8>>{});
  EXPECT_TRUE((is<mdspan<int, extents<int, 4, 1, 6>, layout_stride>>(make_mdspan(padded))));
  EXPECT_EQ(&make_mdspan(padded)(2, 0, 3), data + 26);
}

auto matrix(int m, int n, int down, int across) {
  return make_tensor(data + 32, make_shape(m, n), make_stride(down, across));
}

template <class Policy>
bool serves(decltype(matrix(0, 0, 0, 0)) const& tensor) try {
  EXPECT_TRUE(same_elements(make_mdspan<Policy>(tensor), tensor)) << tensor.layout();
  return true;
} catch (LayoutError const&) {
  return false;
}

TEST(Mdspan, HasTheSameElementsOrIsRefused) {
  for (int i = 0; i < 4 * 4 * 8 * 8; ++i) {
    int const m = i % 4, n = i / 4 % 4, down = i / 16 % 8 - 1, across = i / 128 - 1;
    Tensor tensor = matrix(m, n, down, across);
    bool left = true, right = true, rising = true, rising_across = true;
    for (int j = 1; j < m * n; ++j) {
      left &= &tensor(j) == &tensor(0) + j;
      right &= &tensor(j / n, j % n) == &tensor(0) + j;
      rising &= &tensor(j) >= &tensor(j - 1) + std::max(1, m > 1 ? down : 1);
      rising_across &= &tensor(j / n, j % n) >= &tensor((j - 1) / n, (j - 1) % n) + std::max(1, n > 1 ? across : 1);
    }
    EXPECT_EQ(serves<layout_left>(tensor), left) << tensor.layout();
    EXPECT_EQ(serves<layout_right>(tensor), right) << tensor.layout();
    EXPECT_EQ(serves<void>(tensor), rising || rising_across) << tensor.layout();
  }
  EXPECT_REFUSED(make_mdspan(matrix(4, 6, -1, 4)),
                 "make_mdspan((4,6):(-1,4)): an mdspan's strides are positive, but a mode is 4:-1");
  EXPECT_REFUSED(make_mdspan(matrix(4, 6, 1, 2)), "the modes 4:1 and 6:2 overlap or interleave");
  EXPECT_REFUSED(make_mdspan<layout_left>(matrix(4, 6, 1, 8)), "layout_left is column-major without gaps");
}

TEST(Mdspan, IndicesNeverWrap) {
  EXPECT_REFUSED(make_mdspan(matrix(65536, 32768, 1, 65536)), "more elements than an int can count");
  auto const huge = make_mdspan(make_tensor(data, Shape<Int<65536>, Int<32768>>{}));
  EXPECT_EQ(huge.mapping().required_span_size(), int64_t(1) << 31);
  Tensor wide = make_tensor(mdspan<int, dextents<unsigned, 2>>(data, 60000, 60000));
  EXPECT_EQ(wide.layout()(59999, 59999), 3599999999);
  EXPECT_EQ(make_mdspan(wide).mapping()(59999, 59999), 3599999999);
}

}  // namespace
