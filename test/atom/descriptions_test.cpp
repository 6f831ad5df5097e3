// What the host can see of atoms: traits, the catalogue, printed forms, tilings and number types.
#include <bit>
#include <cmath>
#include <fstream>

#include "atom/hopper/stmatrix.hpp"
#include "inspect/atoms.hpp"
#include "support/text.hpp"
#include "tilework.hpp"

using namespace tilework;

namespace {

/// A line of atoms.tsv.
std::string recorded_form(AtomDescription const& atom) {
  std::string line = atom.name + "\t" + text(atom.shape) + "\t" + text(atom.threads);
  for (AtomOperand const& operand : atom.operands) line += "\t" + text(operand.layout);
  return line;
}

/// The types as a name spells them, D first.
std::string spelled_types(AtomDescription const& atom) {
  std::map<std::string, std::string> const words = {
      {"double", "F64"},      {"float", "F32"},         {"tfloat32_t", "TF32"},   {"half_t", "F16"},
      {"bfloat16_t", "BF16"}, {"float_e4m3_t", "E4M3"}, {"float_e5m2_t", "E5M2"}, {"int32_t", "S32"},
      {"int8_t", "S8"},       {"uint8_t", "U8"},        {"int4_t", "S4"},         {"uint4_t", "U4"},
      {"uint1_t", "U1"}};
  std::string spelled = "_";
  for (int const operand : {2, 0, 1, 2}) spelled += words.at(atom.operands[operand].type);
  return spelled;
}

TEST(AtomTraits, AreTheRecordedOnes) {
#define DESCRIBE(NAME, ...) {#NAME, NAME::architecture, describe_mma<MMA_Traits<NAME>>},
  static constexpr struct {
    char const* name;
    int architecture;
    AtomDescription (*describe)(char const*, int, char const*);
  } operations[] = {TILEWORK_DETAIL_MMA_TABLE(DESCRIBE)};
  std::map<std::string, std::string> lines;
  for (auto const& operation : operations) {
    AtomDescription const atom = operation.describe(operation.name, operation.architecture, "");
    EXPECT_EQ(recorded_form(find_atom(atom.name)), lines[atom.name] = recorded_form(atom));
    EXPECT_THAT(atom.name, testing::StartsWith("SM" + text(atom.architecture)));
    if (atom.architecture != 61) {
      EXPECT_THAT(atom.name, testing::HasSubstr(spelled_types(atom)));
    }
  }
  std::ifstream file(SOURCE_DIR "/test/cases/atoms.tsv");
  std::string line;
  std::getline(file, line);
  int rows = 0;
  for (; std::getline(file, line); ++rows) EXPECT_EQ(lines[line.substr(0, line.find('\t'))], line);
  EXPECT_EQ(rows, 87);
}

static_assert(std::is_same_v<MMA_Traits<SM61_DP4A>::ValTypeA, std::int8_t>);
static_assert(std::is_same_v<MMA_Traits<SM61_DP4A>::ValTypeB, std::int8_t>);
static_assert(std::is_same_v<MMA_Traits<SM61_DP2A>::ValTypeA, std::int16_t>);
static_assert(std::is_same_v<MMA_Traits<SM61_DP2A>::ValTypeB, std::int8_t>);

TEST(AtomCatalogue, HasTheLayoutsOfTheRealCopies) {
#define COMPARE(NAME, ...) \
  EXPECT_EQ(recorded_form(describe_copy<Copy_Traits<NAME>>(#NAME, 0, "")), recorded_form(find_atom(#NAME)));
  TILEWORK_DETAIL_MATRIX_COPY_TABLE(COMPARE)
  TILEWORK_DETAIL_STMATRIX_TABLE(COMPARE)
}

TEST(AtomCatalogue, SaysWhoHoldsAnElement) {
  AtomDescription const& volta = find_atom("SM70_8x8x4_F32F16F16F32_TN");
  EXPECT_THAT(holders(volta, volta.operands[2])[6][3], testing::ElementsAre(Holder{18, 3}));
  AtomDescription const& narrow = find_atom("SM75_U32x2_LDSM_N");
  EXPECT_THAT(holders(narrow, narrow.operands[0])[9][2], testing::ElementsAre(Holder{9, 2}, Holder{25, 2}));
}

TEST(AtomCatalogue, OffersNearMatches) {
  EXPECT_ERROR(std::invalid_argument, find_atom("sm61_dp4"), "`sm61_dp4`; the nearest are\n  SM61_DP4A");
  EXPECT_ERROR(std::invalid_argument, find_atom("SM75_U32x4_LSDM_N"), "SM75_U32x4_LDSM_N");
  EXPECT_THAT(near_matches("wgmma", {"SM61_DP4A", "DefaultCopy"}), testing::IsEmpty());
  EXPECT_THAT(near_matches("", {"SM61_DP4A"}), testing::IsEmpty());
}

TEST(AtomDocs, ShowTheUsersAtomThatIsTested) {
  std::string const source = text(std::ifstream(SOURCE_DIR "/test/atom/user_atom.hpp").rdbuf());
  EXPECT_THAT(text(std::ifstream(SOURCE_DIR "/docs/atoms.md").rdbuf()),
              testing::HasSubstr(source.substr(source.find("///"))));
}

TEST(AtomText, ShowsTheTilingAndThenTheAtom) {
  auto const mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{});
  std::string const atom = text(MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>{});
  EXPECT_EQ(atom, R"(MMA_Atom
  ThrID:      _32:_1
  Shape_MNK:  (_16,_8,_16)
  LayoutA_TV: ((_4,_8),(_2,_2,_2)):((_32,_1),(_16,_8,_128))
  LayoutB_TV: ((_4,_8),(_2,_2)):((_16,_1),(_8,_64))
  LayoutC_TV: ((_4,_8),(_2,_2)):((_32,_1),(_16,_8))
)");
  EXPECT_EQ(text(mma),
            "TiledMMA\n  ThrLayoutVMNK:  (_32,_2,_2,_1):(_1,_32,_64,_0)\n  PermutationMNK: (_,_,_)\n" + atom);

  auto const tiled = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{},
                                     Layout<Shape<_32, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _8>>{});
  EXPECT_EQ(text(tiled), R"(TiledCopy
  Tiler_MN:       (_32,_32)
  TiledLayout_TV: ((_4,_32),_8):((_256,_1),_32)
Copy_Atom
  ThrID:        _1:_0
  ValLayoutSrc: (_1,_8):(_0,_1)
  ValLayoutDst: (_1,_8):(_0,_1)
  ValLayoutRef: (_1,_8):(_0,_1)
  ValueType:    16b
)");
  testing::internal::CaptureStdout();
  print(mma);
  print(tiled);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), text(mma) + text(tiled));
}

TEST(TiledMma, PutsQuadpairsOnTheirLanes) {
  auto const mma = make_tiled_mma(SM70_8x8x4_F32F16F16F32_TN{}, Layout<Shape<_2, _2, _2>>{});
  EXPECT_EQ(listed(mma.get_thr_layout_vmnk()(_, 0, 0, 0)), "0 1 2 3 16 17 18 19");
  // Lane 21 is thread 5 of the second quadpair, which lies along M. The second warp lies along K.
  Tensor places = make_identity_tensor(Shape<_16, _8>{});
  EXPECT_EQ(listed(mma.get_slice(21).partition_A(places)), "(13,0) (13,1) (13,2) (13,3)");
  EXPECT_EQ(listed(mma.get_slice(53).partition_A(places)), "(13,4) (13,5) (13,6) (13,7)");
}

TEST(TiledMma, OnlyCoordinatesMayOverhangAStaticTile) {
  using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}));
  EXPECT_EQ(size(Mma{}.get_slice(0).partition_C(make_identity_tensor(Shape<_48, _16>{}))), 8);
  auto const partition = [](Term const& tile) {
    return detail::perform<detail::op::partition_C>(make_layout(tile), 0, Mma::OperandC{});
  };
  EXPECT_EQ(size(partition(Shape<_64, _16>{}).at(0)).integer(), 8);
  EXPECT_REFUSED(partition(Shape<_48, _16>{}), "the tile is no multiple of the 32x16 that the TiledMMA covers");
  EXPECT_REFUSED(partition(Shape<_32, _24>{}), "the tile is no multiple of the 32x16 that the TiledMMA covers");
}

TEST(CooperativeGemm, RefusesMatricesThatDoNotFit) {
  auto const tile = [](auto rows, int columns) { return make_layout(make_shape(rows, columns)); };
  EXPECT_REFUSED(detail::perform<detail::op::matrix_extents>(tile(_4{}, 5), tile(_8{}, 6)), "K is 5 in A, but 6 in B");
  EXPECT_REFUSED(detail::perform<detail::op::matrix_extents>(tile(_4{}, 5), tile(_8{}, 5), tile(_4{}, 7)),
                 "N is 8 in B, but 7 in C");
}

TEST(Gemm, CAndDMayDifferInType) {
  half_t const inputs[] = {2048.F, 1.F, 1.F, 1.F, 1.F, 1.F};
  half_t const addend = 0.5F;
  float sum = 0;
  Tensor a = make_tensor(inputs, Shape<_1, _3>{});
  Tensor b = make_tensor(inputs + 3, Shape<_1, _3>{});
  Tensor d = make_tensor(&sum, Shape<_1, _1>{});
  MMA_Atom<UniversalFMA<float, half_t, half_t, half_t>> const widening;
  gemm(widening, d, a, b, make_tensor(&addend, Shape<_1, _1>{}));
  EXPECT_EQ(sum, 2050.5F);  // no half holds this, nor the sums on the way
  gemm(widening, a, b, d);
  EXPECT_EQ(sum, 4100.5F);

  float const wide[] = {-4096, 1, 4097};  // 4097 is no half, but the result is
  half_t narrow;
  gemm(MMA_Atom<UniversalFMA<half_t, float, float, float>>{}, make_tensor(&narrow, _1{}), make_tensor(wide, _1{}),
       make_tensor(wide + 1, _1{}), make_tensor(wide + 2, _1{}));
  EXPECT_EQ(float(narrow), 1);
}

static_assert(sizeof(tfloat32_t) == 4 && std::is_trivially_copyable_v<tfloat32_t>);

TEST(Numbers, Tf32RoundsToTheNearest) {
  EXPECT_EQ(float(tfloat32_t(1 + 0x1.fp-12F)), 1);
  EXPECT_EQ(float(tfloat32_t(-1 - 0x1p-11F)), -1 - 0x1p-10F);
  EXPECT_EQ(float(tfloat32_t(0x1.fffffep127F)), INFINITY);
  EXPECT_EQ(float(tfloat32_t(-INFINITY)), -INFINITY);
  for (unsigned const nan : {0x7f800001U, 0xffffffffU})
    EXPECT_TRUE(std::isnan(float(tfloat32_t(std::bit_cast<float>(nan)))));
}

template <class T>
int codes_unlike_the_toolkit() {
  int wrong = 0;
  for (int i = 0; i < 1 << sizeof_bits_v<T>; ++i) {
    auto const expected = float(MmaLane::element<T>(&i, 0));
    float const found = detail::widened<T>(&i, 0);
    wrong += int(std::isnan(expected) ? !std::isnan(found) : std::bit_cast<int>(found) != std::bit_cast<int>(expected));
  }
  return wrong;
}

TEST(Numbers, TheModelsReadEveryCodeAsTheToolkitDoes) {
  EXPECT_EQ(codes_unlike_the_toolkit<half_t>(), 0);
  EXPECT_EQ(codes_unlike_the_toolkit<bfloat16_t>(), 0);
  EXPECT_EQ(codes_unlike_the_toolkit<float_e4m3_t>(), 0);
  EXPECT_EQ(codes_unlike_the_toolkit<float_e5m2_t>(), 0);
}

}  // namespace
