// Products of small integers with scales of few bits, which are exact, in memory that shows stray reads and writes.
#pragma once

#include "support/target.hpp"
// After the simulator's keywords.
#include <cstring>
#include <optional>
#include <random>
#include <span>

#include "../gemm/checked.hpp"
#include "support/text.hpp"
#include "tilework/gemm.hpp"

namespace scaled_test {

using namespace tilework;
using E4 = float_e4m3_t;
using E5 = float_e5m2_t;
using Bytes = std::span<std::byte const>;

/// A batch of matrices with any strides. Whatever is no element has all bits set, which is a NaN.
template <class T>
class Array {
 public:
  int rows, columns, batches;

  Array(int rows, int columns, int batches, Order order, int padding, int offset = 0)
      : rows(rows), columns(columns), batches(batches), place_{nullptr, order}, offset_(guard + offset) {
    place_.leading = (order == Order::t ? columns : rows) + padding;
    place_.batch_stride = batches > 1 ? place_.leading * (order == Order::t ? rows : columns) : 0;
    host_.resize(index(rows, columns, batches - 1) + guard);
    std::memset(static_cast<void*>(host_.data()), 0xff, host_.size() * sizeof(T));
  }
  /// With runs that start at multiples of 16 elements, and a gap after each.
  static Array aligned(int rows, int columns, int batches, Order order) {
    return {rows, columns, batches, order, 16 - (order == Order::t ? columns : rows) % 16};
  }

  T& operator()(int row, int column, int batch = 0) { return host_[index(row, column, batch)]; }
  template <std::invocable Draw>
  void generate(Draw const& draw) {
    for (int batch = 0; batch < batches; ++batch) {
      for (int i = 0; i < rows * columns; ++i) (*this)(i / columns, i % columns, batch) = T(float(draw()));
    }
  }

  /// The first call takes it to the device.
  template <class Element = T const>
  Matrix<Element> matrix() {
    if (!device_) device_.emplace(host_);
    return {device_->get() + offset_, place_.order, place_.leading, place_.batch_stride};
  }
  Bytes bytes() {
    return std::as_bytes(
        std::span(matrix().data, rows * columns == 0 ? 0 : index(rows - 1, columns - 1, batches - 1) + 1 - offset_));
  }

  /// Whether the device now has what the host has, in the gaps too.
  testing::AssertionResult is_on_device(float tolerance) const {
    std::vector<T> const found = device_->to_host();
    for (std::size_t i = 0; i < found.size(); ++i) {
      float const got = found[i];
      float const wanted = host_[i];
      if (std::isnan(wanted) ? std::isnan(got) : std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted))) continue;
      return testing::AssertionFailure() << got << " for " << wanted << " at offset " << int64_t(i) - offset_
                                         << ", with leading dimension " << place_.leading;
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr int guard = 64;
  int64_t index(int row, int column, int batch) const {
    return offset_ + batch * place_.batch_stride + tools::offset_of(place_, row, column);
  }

  Matrix<T> place_;
  int offset_;
  std::vector<T> host_;
  std::optional<Buffer<T>> device_;
};

struct Unscaled {};

/// A and B with their scales.
template <class A, class B, class Scaling>
class Factors {
  static constexpr bool in_blocks = std::is_same_v<Scaling, BlockScales>;

 public:
  Array<A> a;
  Array<B> b;
  Array<float> of_a, of_b;

  /// The scales' strides are drawn, and now and then one scale serves a whole operand.
  Factors(Array<A> a_shape, Array<B> b_shape, std::mt19937& random)
      : a(std::move(a_shape)),
        b(std::move(b_shape)),
        of_a(drawn_scales(a.rows, in_blocks ? ceil_div(a.columns, 128) : 1, a.batches, random)),
        of_b(drawn_scales(in_blocks ? ceil_div(b.rows, 128) : 1, in_blocks ? ceil_div(b.columns, 128) : b.columns,
                          b.batches, random)) {
    a.generate([&] { return int(random() % 7) - 3; });
    b.generate([&] { return int(random() % 7) - 3; });
  }

  Scaling scales() {
    auto const of = [](Array<float>& array) {
      auto const [data, order, leading, batch_stride] = array.matrix();
      return Scales{
          data,        array.rows, array.columns, order == Order::t ? leading : 1, order == Order::t ? 1 : leading,
          batch_stride};
    };
    return {of(of_a), of(of_b)};
  }

  /// Row `row` of one matrix of A times one of B.
  std::vector<float> product(int row, int a_batch, int b_batch) {
    if (scaled_b_.empty()) scale_b();
    std::vector<float> sums(b.columns);
    for (int k = 0; k < a.columns; ++k) {
      float const factor = float(a(row, k, a_batch)) * scale(of_a, row, k / 128, a_batch);
      float const* const others = &scaled_b_[std::size_t(b_batch * b.rows + k) * b.columns];
      for (int column = 0; column < b.columns; ++column) sums[column] += factor * others[column];
    }
    return sums;
  }

  std::vector<Bytes> memory() { return {a.bytes(), b.bytes(), of_a.bytes(), of_b.bytes()}; }

 private:
  static Array<float> drawn_scales(int rows, int columns, int batches, std::mt19937& random) {
    bool const one = random() % 8 == 0;
    Array<float> array(one ? 1 : rows, one ? 1 : columns, batches, random() % 2 == 0 ? Order::t : Order::n,
                       int(random() % 3), int(random() % 4));
    array.generate([&] { return std::is_same_v<Scaling, Unscaled> ? 1 : float(1 + random() % 6) / 4; });
    return array;
  }
  static float scale(Array<float>& scales, int row, int column, int batch) {
    return scales(scales.rows == 1 ? 0 : row, scales.columns == 1 ? 0 : column, batch);
  }
  void scale_b() {
    for (int i = 0; i < b.batches * b.rows; ++i) {
      for (int column = 0; column < b.columns; ++column)
        scaled_b_.push_back(float(b(i % b.rows, column, i / b.rows)) *
                            scale(of_b, i % b.rows / 128, in_blocks ? column / 128 : column, i / b.rows));
    }
  }

  std::vector<float> scaled_b_;
};

/// Calls `start(options)` with exactly the plan's workspace. In the simulator it runs under the checks, after a kernel
/// that writes the `inputs`.
template <std::invocable<GemmOptions const&> Start>
void run_checked([[maybe_unused]] std::vector<Bytes> const& inputs, [[maybe_unused]] Bytes output, GemmPlan const& plan,
                 GemmOptions options, Start const& start) {
  Buffer<uint128_t> workspace(std::vector<uint128_t>(plan.workspace_bytes / 16 + 1, {~0U, ~0U, ~0U, ~0U}));
  options.workspace = {workspace.get(), plan.workspace_bytes};
#if defined(__CUDACC__)
  start(options);
  check_cuda(cudaDeviceSynchronize());
#else
  simulator::Checks checks;
  for (Bytes const input : inputs) checks.add_buffer("an input", input.data(), input.size());
  checks.add_buffer("C", output.data(), output.size());
  checks.add_buffer("workspace", workspace.get(), plan.workspace_bytes);
  checks.add_buffer("the list of inputs", inputs);
  launch(rewrite_operands, 1, 1, inputs.data(), inputs.size());
  start(options);
  EXPECT_TRUE(checks.findings().empty()) << checks;
#endif
}

/// The name of a swapped tiling, with so many rows of the caller's and so many columns.
inline std::string tiling(std::string const& type, int rows, int columns, std::string const& build = "",
                          std::string const& cluster = "1x1x1", int stages = 2, std::string const& manner = "") {
  bool const bytes = type[0] == 'e';
  return "sm90_" + type + "_" + std::to_string(rows) + "x" + std::to_string(columns) + (bytes ? "x128_" : "x64_") +
         std::to_string(stages) + (bytes ? "_tn_align16" : "_tn_align8") + build + "_swapped" + manner + "_cluster" +
         cluster;
}

/// A functor, and what it makes of a row of sums.
struct Plain {
  static constexpr int narrowing = 1;
  static constexpr float tolerance = 0;
  Plain(int /*rows*/, int /*columns*/, int /*batches*/, std::mt19937& /*random*/) {}
  static Identity functor() { return {}; }
  static std::vector<Bytes> memory() { return {}; }
  static float result(std::vector<float> const& sums, Position at) { return sums[at.column]; }
};

/// A scale for each row and a bias for each batch and column, and then perhaps a gate.
template <bool Gates>
struct Fused {
  static constexpr int narrowing = Gates ? 2 : 1;
  static constexpr float tolerance = Gates ? 0.01F : 0;
  Array<float> scale, bias;

  Fused(int rows, int columns, int batches, std::mt19937& random)
      : scale(1, rows, 1, Order::t, 0), bias(1, columns, batches, Order::t, 3) {
    scale.generate([&] { return float(1 + random() % 2) / 8; });
    bias.generate([&] { return int(random() % 9) - 4; });
  }
  auto functor() {
    using Last = std::conditional_t<Gates, fuse::SwiGlu, Relu>;
    return fuse::steps(fuse::Scale<float>{scale.matrix().data, Each::row},
                       Bias<float, Last>{bias.matrix().data, Each::column, {}, bias.matrix().batch_stride});
  }
  std::vector<Bytes> memory() { return {scale.bytes(), bias.bytes()}; }
  float result(std::vector<float> const& sums, Position at) {
    auto const before = [&](int column) { return sums[column] * scale(0, at.row) + bias(0, column, at.batch); };
    if (!Gates) return std::max(before(at.column), 0.F);
    return before(2 * at.column) / (1 + std::exp(-before(2 * at.column))) * before(2 * at.column + 1);
  }
};

#if defined(__CUDACC__)
constexpr int repeats = 4;
#else
constexpr int repeats = 1;
#endif

}  // namespace scaled_test
