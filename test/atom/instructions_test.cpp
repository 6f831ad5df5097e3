// Every instruction in the catalogue against plain loops, with its operands placed by its layouts.
// The results must be the same bits, so the CPU models and a GPU also agree with each other.
#include "instructions.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "atom/numbers.hpp"
#include "inspect/atoms.hpp"

using namespace tilework;

namespace {

/// A layout's leaves, which are quick to evaluate and easy to spoil.
struct Leaves {
  std::vector<int64_t> extents, strides;

  explicit Leaves(Term const& layout) {
    for (Term const& leaf : flatten(layout).modes()) {
      extents.push_back(size(leaf).integer());
      strides.push_back(stride(leaf).integer());
    }
  }
  int64_t operator()(int64_t index) const {
    int64_t offset = 0;
    for (std::size_t i = 0; i < extents.size(); index /= extents[i++]) offset += index % extents[i] * strides[i];
    return offset;
  }
};

template <class T>
std::uint64_t bits_of(double value) {
  T const converted(value);
  return std::bit_cast<uint_byte_t<sizeof(T)>>(converted);
}

/// A value in the operand's type. A tf32 gets noise in the bits that must be ignored.
std::uint64_t encode(AtomOperand const& operand, double value) {
  static std::map<std::string, std::uint64_t (*)(double)> const floats = {{"double", bits_of<double>},
                                                                          {"float", bits_of<float>},
                                                                          {"half_t", bits_of<half_t>},
                                                                          {"bfloat16_t", bits_of<bfloat16_t>},
                                                                          {"float_e4m3_t", bits_of<float_e4m3_t>},
                                                                          {"float_e5m2_t", bits_of<float_e5m2_t>}};
  if (operand.type == "tfloat32_t") return bits_of<float>(value) | 0x1abc;
  auto const found = floats.find(operand.type);
  return found != floats.end() ? found->second(value) : std::uint64_t(int64_t(value)) & ((1ULL << operand.bits) - 1);
}

void put(unsigned char* registers, int value, int bits, std::uint64_t code) {
  code <<= value * bits % 8;
  for (int byte = 0; byte * 8 < bits; ++byte) registers[value * bits / 8 + byte] |= code >> 8 * byte;
}

/// Integers take their whole range, and half of C lies at its ends. Floats are quarters, so few that sums are exact.
double random_value(AtomDescription const& atom, AtomOperand const& operand, std::mt19937& random) {
  auto const between = [&](int64_t low, int64_t high) { return double(low + int64_t(random() % (high - low + 1))); };
  if (operand.type == "int32_t")
    return random() % 2 == 0 ? between(-99999, 99999) : int(0x80000000 + int(between(-99, 99)));
  if (operand.type.starts_with("int")) return between(-(1 << (operand.bits - 1)), (1 << (operand.bits - 1)) - 1);
  if (operand.type.starts_with("uint")) return between(0, (1 << operand.bits) - 1);
  bool const narrow = atom.operands[0].bits == 8 || atom.operands[2].bits == 16;
  int const most = narrow ? 7 : operand.bits == 64 ? 1 << 22 : 255;
  return between(-most, most) / (operand.name == "B" ? 1 : 4);
}

/// A, B, C and D of one instruction, column-major.
std::vector<std::vector<double>> random_product(AtomDescription const& atom, std::mt19937& random) {
  std::vector<std::vector<double>> matrices;
  for (AtomOperand const& operand : atom.operands) {
    matrices.emplace_back(size(operand.tile).integer());
    for (double& value : matrices.back()) value = random_value(atom, operand, random);
  }
  auto const [rows, columns] = std::pair(atom.shape.at(0).integer(), atom.shape.at(1).integer());
  int64_t const depth = atom.shape.at(2).integer();
  bool const differences = atom.name.ends_with("XORPOPC");
  std::vector<double> d = matrices[2];
  for (int m = 0; m < rows; ++m) {
    for (int n = 0; n < columns; ++n) {
      double& sum = d[m + rows * n];
      for (int k = 0; k < depth; ++k) {
        double const a = matrices[0][m + rows * k];
        double const b = matrices[1][n + columns * k];
        sum += differences ? double(a != b) : a * b;
      }
      if (atom.name.ends_with("SATURATE")) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
    }
  }
  matrices.push_back(d);
  return matrices;
}

/// The source, and the destination, which holds the same elements.
std::vector<std::vector<double>> random_copy(AtomDescription const& atom, std::mt19937& random) {
  std::vector<double> elements(size(atom.shape).integer());
  for (double& value : elements) value = double(random() % 65536);
  return {elements, elements};
}

/// The lanes whose result is wrong, or -1 if the target lacks the instruction. A warp runs as many atoms as fit in it.
int wrong_lanes(AtomDescription const& atom, std::vector<Leaves> const& layouts) {
  std::mt19937 random(1);
  int64_t const threads = size(atom.threads).integer();
  Leaves const lane_of(Term::nest({atom.threads, complement(atom.threads, 32)}));
  std::vector<Lane> given(32);
  std::vector<Lane> expected(32);
  for (int first = 0; first < 32; first += int(threads)) {
    auto const matrices =
        atom.kind == AtomDescription::Kind::mma ? random_product(atom, random) : random_copy(atom, random);
    for (std::size_t i = 0; i < matrices.size(); ++i) {
      std::size_t const which = std::min(i, atom.operands.size() - 1);  // D is laid out as C
      AtomOperand const& operand = atom.operands[which];
      for (int64_t j = size(operand.layout).integer(); j-- > 0;) {
        int64_t const lane = lane_of(first + j % threads);
        put(i + 1 == matrices.size() ? expected[lane].result : given[lane].operands[i], int(j / threads), operand.bits,
            encode(operand, matrices[i][layouts[which](j) % matrices[i].size()]));
      }
    }
  }
  std::vector<Lane> const found = run_instruction(atom.name, given);
  if (found[0].architecture < atom.architecture) return -1;
  int wrong = 0;
  for (int lane = 0; lane < 32; ++lane) wrong += int(std::memcmp(found[lane].result, expected[lane].result, 64) != 0);
  return wrong;
}

std::vector<Leaves> layouts_of(AtomDescription const& atom) {
  std::vector<Leaves> layouts;
  layouts.reserve(atom.operands.size());
  for (AtomOperand const& operand : atom.operands) layouts.emplace_back(operand.layout);
  return layouts;
}

/// `hopper_test.cpp` has wgmma and stmatrix.
bool is_tested_here(AtomDescription const& atom) {
  return !atom.instruction.empty() && !atom.instruction.starts_with("wgmma") &&
         !atom.instruction.starts_with("stmatrix");
}

class Instructions : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_target()) GTEST_SKIP() << "no GPU";
  }
};

TEST_F(Instructions, EachAgreesWithPlainLoops) {
  int ran = 0;
  for (AtomDescription const& atom : atom_catalogue()) {
    if (!is_tested_here(atom)) continue;
    int const wrong = wrong_lanes(atom, layouts_of(atom));
    EXPECT_LE(wrong, 0) << atom.name;
    ran += int(wrong >= 0);
  }
  std::cout << ran << " instructions ran\n";
  std::map<int, int> const by_target = {{61, 14}, {70, 23}, {75, 34}, {80, 101}, {89, 109}, {90, 112}};
  int const target = run_instruction("SM61_DP4A", std::vector<Lane>(32))[0].architecture;
  EXPECT_EQ(ran, std::prev(by_target.upper_bound(target))->second);
}

TEST_F(Instructions, AnyWrongStrideShows) {
  for (AtomDescription const& atom : atom_catalogue()) {
    if (!is_tested_here(atom)) continue;
    std::vector<Leaves> layouts = layouts_of(atom);
    for (Leaves& layout : layouts) {
      for (std::size_t leaf = 0; leaf < layout.extents.size(); ++leaf) {
        if (layout.extents[leaf] == 1 || layout.strides[leaf] == 0) continue;
        ++layout.strides[leaf];
        EXPECT_NE(wrong_lanes(atom, layouts), 0)
            << atom.name << ", operand " << &layout - layouts.data() << ", leaf " << leaf;
        --layout.strides[leaf];
      }
    }
  }
}

/// With e the last place of 1, (1 + e)(1 + e) - (1 + 2e) is e * e if the product is not rounded first, and 0 if it is.
TEST_F(Instructions, FusedMultiplyAddsRoundOnce) {
  for (auto const& [name, e] : {std::pair("SM53_2x1x1_F16F16F16F16", 0x1p-10), {"SM50_1x1x1_F64F64F64F64", 0x1p-52}}) {
    AtomOperand const& type = find_atom(name).operands[0];
    std::vector<Lane> lanes(32);
    for (int i = 0; i < 3; ++i) put(lanes[0].operands[i], 0, type.bits, encode(type, i < 2 ? 1 + e : -1 - 2 * e));
    std::uint64_t result = 0;
    std::memcpy(&result, run_instruction(name, lanes)[0].result, type.bits / 8);
    EXPECT_EQ(result, encode(type, e * e)) << name;
  }
}

}  // namespace
