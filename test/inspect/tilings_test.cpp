// The calculator's TiledMMA and TiledCopy give what the typed ones give.
#include "inspect/pictures/subject.hpp"
#include "support/text.hpp"
#include "tilework/hopper.hpp"

using namespace tilework;
namespace calculator = detail::calculator;

namespace {

/// A value, and the source text that made it. The calculator reads the very same text.
#define BOTH(...) (__VA_ARGS__), #__VA_ARGS__

std::string answer(std::string const& expression) { return calculator::text_of(calculator::value_of(expression)); }

template <LayoutLike L>
auto offsets(L const& layout) {
  return make_tensor(counting_iterator<int>(), layout);
}

/// Whole periods of a swizzle may stand under it or in the pointer, and how many do depends on what is static.
Term placed(Term const& share) {
  Term const layout = share.at(0);
  if (!layout.is_composed()) return share;
  return Term::composed(layout.parts()[0], layout.parts()[1].integer() + share.at(1).integer(), layout.parts()[2]);
}

template <TensorLike Share>
Term placed(Share const& share) {
  return placed(Term::tuple({share.layout(), *share.data()}));
}

template <Describable T>
void expect_same_holders(T const& typed, std::string const& source) {
  AtomDescription const right = describe(typed);
  AtomDescription const found = calculator::description_of(calculator::value_of(source)).value();
  EXPECT_EQ(found.shape, right.shape);
  EXPECT_EQ(found.threads, right.threads);
  for (std::size_t i = 0; i < right.operands.size(); ++i) {
    EXPECT_EQ(found.operands[i].layout, right.operands[i].layout);
    EXPECT_EQ(found.operands[i].tile, right.operands[i].tile);
    EXPECT_EQ(found.operands[i].bits, right.operands[i].bits);
  }
}

/// `tile` serves as A, B and C.
template <TiledMmaLike Mma, LayoutLike L>
void expect_same(Mma const& mma, std::string const& source, L const& tile) {
  SCOPED_TRACE(source);
  auto const value = [&](std::string const& rest) {
    return evaluate("mma = " + source + "; tile = " + text(tile) + "; " + rest);
  };
  expect_same_holders(mma, source);
  EXPECT_EQ(value("(size(mma), size<2>(mma), tile_shape(mma), tile_size<1>(mma))"),
            Term(make_tuple(size(mma), size<2>(mma), tile_shape(mma), tile_size<1>(mma))));
  EXPECT_EQ(value("mma.get_thr_layout_vmnk()"), Term(mma.get_thr_layout_vmnk()));
  EXPECT_EQ(value("mma.get_layoutB_TV()"), Term(mma.get_layoutB_TV()));
  EXPECT_EQ(value("mma.thrfrg_C(tile)"), Term(mma.thrfrg_C(tile)));
  EXPECT_EQ(value("partition_shape_B(mma, (128,64))"), Term(partition_shape_B(mma, Shape<_128, _64>{})));
  EXPECT_EQ(value("partition_fragment_C(mma, (128,64))"), Term(partition_fragment_C(mma, Shape<_128, _64>{}).layout()));
  for (int thread = 0; thread < size(mma); thread += 7) {
    auto const mine = mma.get_slice(thread);
    std::string const slice = "mma.get_slice(" + text(thread) + ").";
    EXPECT_EQ(placed(value(slice + "partition_A(tile)")), placed(mine.partition_A(offsets(tile))));
    EXPECT_EQ(placed(value(slice + "partition_B(tile)")), placed(mine.partition_B(offsets(tile))));
    EXPECT_EQ(placed(value(slice + "partition_C(tile)")), placed(mine.partition_C(offsets(tile))));
    EXPECT_EQ(value(slice + "partition_fragment_A(tile)"), Term(mine.partition_fragment_A(offsets(tile)).layout()));
    EXPECT_EQ(value(slice + "partition_fragment_B(tile)"), Term(mine.partition_fragment_B(offsets(tile)).layout()));
    EXPECT_EQ(value(slice + "partition_fragment_C(tile)"), Term(mine.partition_fragment_C(offsets(tile)).layout()));
  }
}

template <TiledCopyLike Copy, LayoutLike L>
void expect_same(Copy const& copy, std::string const& source, L const& tile) {
  SCOPED_TRACE(source);
  auto const value = [&](std::string const& rest) {
    return evaluate("copy = " + source + "; tile = " + text(tile) + "; " + rest);
  };
  expect_same_holders(copy, source);
  EXPECT_EQ(value("(size(copy), bank_conflicts(copy, tile))"),
            Term(make_tuple(size(copy), bank_conflicts(copy, tile))));
  if constexpr (size_v<typename Copy::ThrID> == 1) {
    EXPECT_EQ(value("sectors_touched(copy, tile)"), Term(sectors_touched(copy, tile)));
  }
  for (int thread = 0; thread < size(copy); thread += 7) {
    std::string const slice = "copy.get_slice(" + text(thread) + ").";
    EXPECT_EQ(placed(value(slice + "partition_S(tile)")), placed(copy.get_slice(thread).partition_S(offsets(tile))));
    EXPECT_EQ(placed(value(slice + "partition_D(tile)")), placed(copy.get_slice(thread).partition_D(offsets(tile))));
  }
}

using Rows = Layout<Shape<_64, _64>, Stride<_64, _1>>;
using Columns = Layout<Shape<_64, _64>>;
using Staged = decltype(tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<_128, _64, _2>{}));
using Swizzled = decltype(composition(Swizzle<3, 3, 3>{}, Rows{}));

#define FOUR_WARPS make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{})
#define EXPANDED(...) BOTH(__VA_ARGS__)

TEST(Tilings, MultiplyAsTheTypedOnesDo) {
  expect_same(EXPANDED(FOUR_WARPS), Staged{});
  expect_same(BOTH(make_tiled_mma(MMA_Atom<SM80_16x8x32_S32S8S8S32_TN>{})), Columns{});
  expect_same(BOTH(make_tiled_mma(SM70_8x8x4_F32F16F16F32_NT{}, Layout<Shape<_2, _2>, Stride<_2, _1>>{},
                                  Tile<Layout<Shape<_4, _4, _2>, Stride<_1, _8, _4>>, _32, X>{})),
              Rows{});
  expect_same(BOTH(TiledMMA<MMA_Atom<UniversalFMA<float, half_t>>, Layout<Shape<_8, _4, _2>>>{}), Rows{});
  expect_same(BOTH(make_tiled_mma(SM90_64xNxK_RS<32, float, half_t>{}, Layout<Shape<_2, _1>>{})), Staged{});
}

TEST(Tilings, CopyAsTheTypedOnesDo) {
  expect_same(EXPANDED(make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, FOUR_WARPS)), Swizzled{});
  expect_same(EXPANDED(make_tiled_copy_B(Copy_Atom<SM75_U16x4_LDSM_T, half_t>{}, FOUR_WARPS)), Columns{});
  expect_same(BOTH(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, std::int8_t>{},
                                   Layout<Shape<_16, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _16>>{})),
              Rows{});
  expect_same(BOTH(make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, Layout<Shape<_32, _2>>{})), Rows{});
  expect_same(BOTH(make_tiled_copy_D(Copy_Atom<UniversalCopy<std::uint32_t>, half_t>{},
                                     make_tiled_copy(Copy_Atom<SM50_LOAD_READONLY<std::uint64_t>, half_t>{},
                                                     Layout<Shape<_4, _8>>{}, Layout<Shape<_4, _1>>{}))),
              Columns{});
}

TEST(Tilings, AStoreCountsTheConflictsOfItsDestination) {
  auto const store = make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, half_t>{}, FOUR_WARPS);
  std::string const source =
      "make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, half_t>, "
      "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN, (2,2), <32,32,16>))";
  expect_same(store, source, Rows{});
  EXPECT_EQ(evaluate("conflict_free((64,64):(64,1), " + source + ")"), Term(conflict_free(Rows{}, store)));
}

TEST(Tilings, RetileAsTheTypedOnesDo) {
  auto const mma = FOUR_WARPS;
  std::string const start = R"(
      // As a kernel has it.
      auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{});
      using Shared = decltype(composition(Swizzle<3, 3, 3>{}, Layout<Shape<_64, _64>, Stride<_64, _1>>{}));
      constexpr int thread = 37;
      auto const mine = mma.get_thread_slice(thread);)";
  auto b = mma.get_slice(37).partition_fragment_B(offsets(Swizzled{}));
  EXPECT_EQ(evaluate(start + "make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma).get_slice(thread)"
                             ".retile_D(mine.partition_fragment_B(Shared{}))"),
            Term(make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma).get_slice(37).retile_D(b).layout()));
  auto c = partition_fragment_C(mma, Shape<_64, _64>{});
  EXPECT_EQ(evaluate(start + "make_tiled_copy_C(Copy_Atom<SM90_U32x2_STSM_N, half_t>{}, mma).get_slice(thread)"
                             ".retile_S(mine.partition_fragment_C(Shared{}));"),
            Term(make_tiled_copy_C(Copy_Atom<SM90_U32x2_STSM_N, half_t>{}, mma).get_slice(37).retile_S(c).layout()));
}

TEST(Tilings, EveryAtomOfTheCatalogueTiles) {
  for (AtomDescription const& atom : atom_catalogue()) {
    if (atom.kind == AtomDescription::Kind::mma) {
      std::string const name = atom.name + (atom.parameters == "<N,Sum,A,B>" ? "<16,float,half_t>" : "");
      EXPECT_EQ(evaluate("size(make_tiled_mma(" + name + ", (2,2)))"), Term(4 * size(atom.threads).integer())) << name;
    } else {
      std::string const name =
          atom.name + (atom.parameters.empty() || atom.parameters == "<Bits>" ? "" : "<uint128_t>");
      EXPECT_EQ(evaluate("tile_shape(make_tiled_copy(Copy_Atom<" + name + ",half_t>, (32,1), (1,8)))"),
                evaluate("(32,8)"))
          << name;
    }
  }
}

TEST(Tilings, ARefusalNamesItsCause) {
  std::string const mma = "mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN, (2,2)); ";
  for (auto const& refusal : std::initializer_list<std::pair<std::string, char const*>>{
           {mma + "mma.get_slice(128)", "thread 128 is not one of the tiling's 128 threads"},
           {mma + "mma.partition_A((32,16))", "write get_slice(thread).partition_A"},
           {mma + "mma.get_slice(0).partition_C((16,16))", "smaller than the 32x16 that the TiledMMA covers"},
           {mma + "mma.retile_D((32,16))", "a TiledMMA has no member `retile_D`"},
           {mma + "make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>, mma)",
            "4 values for each thread, which is no multiple of the atom's 8"},
           {mma + "make_tiled_copy_A(SM75_U32x4_LDSM_N, mma)", "is not a Copy_Atom; write one with its element"},
           {mma + "size(mma.get_slice(5).partition_A((32,16)))", "is a layout and its offset; get<0>(...) gives"},
           {mma + "tile = local_tile((64,64):(64,1), (32,16), (1,1)); mma.get_slice(5).partition_A(tile)",
            "partition_A: <(32,16):(64,1),2064> is a layout and its offset"},
           {mma + "coalesce(mma)", "is not an integer, a tuple or a layout"},
           {"make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN, (2,2), <48,_,_>)", "48 is no multiple of the 32 elements"},
           {"make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN, (2,0))", "the arrangement (2,0) is empty"},
           {"make_tiled_mma(SM75_U32x4_LDSM_N)", "copies, and is not an MMA atom"},
           {"Copy_Atom<SM75_U16x8_LDSM_T, float>",
            "Copy_Atom<SM75_U16x8_LDSM_T,float>: the instruction deals out pieces of 16 bits"},
           {"Copy_Atom<UniversalCopy<half_t>, float>", "no whole number of 32-bit elements"}}) {
    EXPECT_REFUSED(answer(refusal.first), refusal.second);
  }
  EXPECT_ERROR(SyntaxError, answer("make_tiled_mma(SM61_DP4)"),
               "column 16: no atom is named `SM61_DP4`; the nearest are SM61_DP4A");
  EXPECT_ERROR(SyntaxError, answer(mma + "make_tiled_cpy_A(mma)"), "the nearest is `make_tiled_copy_A`");
  EXPECT_ERROR(SyntaxError, answer("Copy_Atom<DefaultCopy, Element>"), "the width of the type `Element` is unknown");
  EXPECT_ERROR(SyntaxError, answer("Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<float>, float>"), "cp.async moves 16 bytes");
  EXPECT_ERROR(SyntaxError, answer("a = 4:1 size(a)"), "column 9: expected `;`");
  EXPECT_ERROR(SyntaxError, answer("X = 4; X"), "column 1: `X` has another meaning");
}

TEST(Tilings, APartitionIsDrawnOnItsTile) {
  std::string const copy =
      "make_tiled_copy(Copy_Atom<UniversalCopy<uint64_t>, float>, (2,2):(2,1), (1,2)).get_slice(3)";
  Picture const drawn = subject_picture(copy + ".partition_S((3,8):(8,1))");
  std::vector<std::string> held;
  for (Picture::Cell const& cell : drawn.panels.at(0).cells) {
    if (cell.colour != Colour{}) held.push_back(cell.label);
  }
  EXPECT_THAT(held, testing::ElementsAre("10\nV0", "11\nV1", "14\nV4", "15\nV5"));
  EXPECT_THAT(drawn.notes.back(), testing::StartsWith("4 of its values lie outside the tile"));
}

}  // namespace
