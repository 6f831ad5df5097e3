// Pictures of typed tilings and of traces say what partitioning and running give. python/tests has the other kinds.
#include <numeric>

#include "simulator/checks.hpp"
// After the simulator's keywords.
#include "inspect/pictures.hpp"
#include "support/text.hpp"
#include "tilework.hpp"

using namespace tilework;
using testing::Contains;
using testing::HasSubstr;

namespace {

/// `share(thread)` has the coordinates of a thread's values. Each cell names the first to hold it, and is in the groups
/// of all.
template <class Share>
void expect_holders(Picture::Panel const& panel, std::vector<int> const& threads, Share share,
                    bool transposed = false) {
  Picture::Panel expected = panel;
  std::fill(expected.cells.begin(), expected.cells.end(), Picture::Cell{});
  for (int const thread : threads) {
    auto const mine = share(thread);
    for (int value = 0; value < size(mine); ++value) {
      auto const [i, j] = mine(value);
      Picture::Cell& cell = transposed ? expected.at(j, i) : expected.at(i, j);
      if (cell.groups.empty()) cell.label = "T" + text(thread) + "\nV" + text(value);
      cell.groups.push_back(thread);
    }
  }
  for (std::size_t i = 0; i < panel.cells.size(); ++i) {
    ASSERT_EQ(panel.cells[i].label, expected.cells[i].label) << panel.heading << ", cell " << i;
    ASSERT_EQ(panel.cells[i].groups, expected.cells[i].groups) << panel.heading << ", cell " << i;
  }
}

std::vector<int> first(int count) {
  std::vector<int> threads(count);
  std::iota(threads.begin(), threads.end(), 0);
  return threads;
}

template <int Rows, int Columns>
auto coordinates() {
  return make_identity_tensor(Shape<Int<Rows>, Int<Columns>>{});
}

using Permuted = TiledMMA<MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>, Layout<Shape<_2, _2>, Stride<_2, _1>>,
                          Tile<_32, Layout<Shape<_2, _4, _4>, Stride<_1, _8, _2>>, _16>>;

TEST(Pictures, ATiledMmaShowsWhatEachThreadPartitions) {
  Picture const drawn = picture(Permuted{});
  auto const slice = [](int thread) { return Permuted{}.get_slice(thread); };
  auto const b = [&](int thread) { return slice(thread).partition_B(coordinates<32, 16>()); };
  expect_holders(drawn.panels[0], first(128), b, true);
  expect_holders(drawn.panels[1], first(128), [&](int t) { return slice(t).partition_A(coordinates<32, 16>()); });
  expect_holders(drawn.panels[2], first(128), [&](int t) { return slice(t).partition_C(coordinates<32, 32>()); });
}

TEST(Pictures, AQuadpairLeavesOutTheLanesThatItDoesNotUse) {
  auto const mma = make_tiled_mma(SM70_8x8x4_F32F16F16F32_NT{});
  for (Picture const& drawn : {picture(mma), picture(MMA_Atom<SM70_8x8x4_F32F16F16F32_NT>{})}) {
    expect_holders(drawn.panels[2], {0, 1, 2, 3, 16, 17, 18, 19},
                   [&](int thread) { return mma.get_slice(thread).partition_C(coordinates<8, 8>()); });
  }
}

TEST(Pictures, ACopyShowsItsSourceBesideItsDestination) {
  using Atom = Copy_Atom<SM75_U16x8_LDSM_T, half_t>;
  auto const copy = make_tiled_copy_A(Atom{}, Permuted{});
  Picture const drawn = picture(copy);
  Tensor const tile = coordinates<32, 16>();
  expect_holders(drawn.panels[0], first(128), [&](int thread) { return copy.get_slice(thread).partition_S(tile); });
  expect_holders(drawn.panels[1], first(128), [&](int thread) { return copy.get_slice(thread).partition_D(tile); });
  EXPECT_EQ(drawn.panels[1].grid_column, 1);

  Picture const alone = picture(Atom{});
  EXPECT_EQ(alone.panels[0].at(9, 2).label, "T9\nV2");
  EXPECT_EQ(alone.panels[1].at(9, 2).label, "T8\nV3");
}

TEST(Pictures, AGemmsWarpsAndThreadsAreThoseOfItsTiledMma) {
  Picture const drawn = gemm_picture(Shape<_128, _96, _64>{}, Shape<_64, _32, _16>{}, Permuted{});
  EXPECT_EQ(drawn.panels[0].at(2, 3).label, "#5");
  // The last piece that starts at or before an element.
  auto const label = [](Picture::Panel const& panel, int row, int column) {
    auto const piece = [](std::vector<Picture::Tick> const& ticks, int element) {
      std::size_t i = ticks.size() - 1;
      while (std::stoi(ticks[i].label) > element) --i;
      return i;
    };
    return panel.at(piece(panel.rows, row), piece(panel.columns, column)).label;
  };
  for (int const thread : first(128)) {
    Tensor const mine = Permuted{}.get_slice(thread).partition_C(coordinates<64, 32>());
    for (int value = 0; value < size(mine); ++value) {
      auto const [row, column] = mine(value);
      ASSERT_EQ(label(drawn.panels[1], row, column), "W" + text(thread / 32));
      ASSERT_TRUE(thread >= 32 || label(drawn.panels[2], row % 32, column) == "T" + text(thread)) << thread;
    }
  }
}

__global__ void spread(float* out) {
  __shared__ float tile[8 * 32];
  for (unsigned i = 0; i < 2; ++i) tile[threadIdx.x % 8 * 32 + threadIdx.x / 8 + 4 * i] = 1;
  out[32 * blockIdx.x + threadIdx.x] = tile[threadIdx.x % 8 * 32 + threadIdx.x / 8];
}

TEST(Pictures, ATraceShowsWhoTouchedEachWord) {
  std::vector<float> out(64);
  simulator::Checks checks({.trace = true});
  EXPECT_ERROR(std::invalid_argument, trace_picture(checks), "the trace is empty");
  checks.add_buffer("out", out);
  launch(spread, 2, 32, out.data());

  Picture const drawn = trace_picture(checks);
  ASSERT_EQ(drawn.panels.size(), 3U);
  EXPECT_THAT(drawn.panels[0].heading, HasSubstr("shared store of 4 bytes: 4 requests, 32 wavefronts, 28 conflicts"));
  for (int const thread : first(32)) {
    for (int i = 0; i < 2; ++i)
      EXPECT_EQ(drawn.panels[0].at(thread % 8, thread / 8 + 4 * i).label, "T" + text(thread) + "\n#" + text(i));
  }
  EXPECT_EQ(drawn.panels[0].at(0, 8).label, "");

  Picture const part =
      trace_picture(checks, [](auto const& record) { return record.block == 1 && record.region == "out"; });
  EXPECT_THAT(part.panels.at(0).heading, HasSubstr("out, block 1"));
  EXPECT_EQ(part.panels[0].rows.at(0).label, "128");
  EXPECT_THAT(part.panels[0].at(0, 5).groups, Contains(5));
}

TEST(Pictures, ArePrintedUnderCutesNames) {
  Layout<Shape<_2, _2>, Stride<_9, _1>> const layout;
  testing::internal::CaptureStdout();
  print_svg(layout, "One");
  print_latex(layout);
  print_layout(layout, "Three");
  print_layout(Swizzle<1, 0, 1>{});
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            to_svg(picture(layout).titled("One")) + to_tikz(picture(layout)) +
                "Three\n\n     0   1\n  +--------+\n0 |  0   1 |\n1 |  9  10 |\n  +--------+\n" +
                to_table(bank_picture(Swizzle<1, 0, 1>{}, 16)));
}

}  // namespace
