// The norms, softmax and quantising against float64, at every kind of length and alignment.
#include "matrices.hpp"

namespace rows_test {
namespace {

/// The bits of `form` choose a weight, a bias, a residual, and whether the outputs are the inputs.
template <class T, bool Centered>
void check_norm(Case const& c, int form) {
  SCOPED_TRACE(testing::Message() << c << ", form " << form);
  bool const has_weight = (form & 1) != 0, has_bias = (form & 2) != 0, adds = (form & 4) != 0,
             in_place = (form & 8) != 0;
  // In float, sums of squares would lose the variance beside this mean.
  Rows<T> x(c.rows, c.columns, c.in, noise(1, Centered && sizeof(T) == 4 ? 300 : 1));
  Rows<T> residual(c.rows, c.columns, in_place ? c.in : c.out, noise(2));
  Rows<T> weight(1, c.columns, c.in, noise(3)), bias(1, c.columns, c.out, noise(4));
  Rows<T> own_out(c.rows, c.columns, c.out), own_sum(c.rows, c.columns, c.out);
  Rows<T>&out = in_place ? x : own_out, &sum = in_place ? residual : own_sum;
  NormArguments<T> const arguments{.rows = c.rows,
                                   .columns = c.columns,
                                   .x = x.input(),
                                   .out = out.output(),
                                   .weight = has_weight ? weight.input().data : nullptr,
                                   .bias = has_bias ? bias.input().data : nullptr,
                                   .epsilon = 0.25F,
                                   .residual = adds ? residual.input() : RowArray<T const>{},
                                   .sum = adds ? sum.output() : RowArray<T>{}};
  run_checked(
      [&] {
        if constexpr (Centered) {
          launch_layer_norm(arguments, c.options());
        } else {
          launch_rms_norm(arguments, c.options());
        }
      },
      x, residual, weight, bias, own_out, own_sum);

  auto const given = [&](int i, int j) -> double { return adds ? float(T(float(x(i, j) + residual(i, j)))) : x(i, j); };
  std::vector<double> mean(c.rows), variance(c.rows);
  for (int i = 0; i < c.rows; ++i) {
    for (int j = 0; Centered && j < c.columns; ++j) mean[i] += given(i, j) / c.columns;
    for (int j = 0; j < c.columns; ++j) variance[i] += std::pow(given(i, j) - mean[i], 2) / c.columns;
  }
  auto const wanted = [&](int i, int j) {
    return (given(i, j) - mean[i]) / std::sqrt(variance[i] + 0.25) * (has_weight ? weight(0, j) : 1) +
           (has_bias ? bias(0, j) : 0);
  };
  EXPECT_TRUE(out.has(wanted, Centered && sizeof(T) == 4 ? 5e-4 : 1e-5));
  EXPECT_TRUE(!adds || sum.has(given, 0));
}

template <class T, bool Centered>
void check_norms() {
  REQUIRE_TARGET();
  int form = Centered ? 7 : 13;
  for (Case const& c : cases()) check_norm<T, Centered>(c, form += 5);
  for (form = 0; form < 16; ++form) check_norm<T, Centered>({2, 203, {1, 0}}, form);
  check_norm<T, Centered>({2, 9001, {5, 0}, {}, 80, 16 << 10}, 15);
}

template <class T>
void check_softmax(Case const& c, Rows<T>& x, Rows<T>& out) {
  SCOPED_TRACE(c);
  run_checked([&] { launch_softmax<T>({c.rows, c.columns, x.input(), out.output(), 0.5F}, c.options()); }, x, out);
  std::vector<double> greatest(c.rows, -INFINITY), total(c.rows);
  auto const weight = [&](int i, int j) { return std::exp(0.5 * (x(i, j) - greatest[i])); };
  for (int i = 0; i < c.rows; ++i) {
    for (int j = 0; j < c.columns; ++j) greatest[i] = std::max(greatest[i], x(i, j));
    for (int j = 0; j < c.columns; ++j) total[i] += weight(i, j);
  }
  EXPECT_TRUE(out.has([&](int i, int j) { return weight(i, j) / total[i]; }, std::is_same_v<T, half_t> ? 4e-8 : 1e-12));
}

template <class T>
void check_softmaxes() {
  REQUIRE_TARGET();
  for (Case const& c : cases()) {
    Rows<T> x(c.rows, c.columns, c.in, noise(1, -500, 4)), out(c.rows, c.columns, c.out);
    check_softmax(c, x, out);
  }
  // Rows that are masked in part and in whole, and rows with a NaN and an infinity.
  Rows<T> x(4, 99, {}, [](int i, int j) -> double {
    return j != 50 ? -INFINITY : std::array<float, 4>{-6e4F, -INFINITY, NAN, INFINITY}[i];
  });
  Rows<T> out(4, 99, {});
  check_softmax({4, 99}, x, out);
}

template <class T, class Fp8>
void check_quantize(Case const& c, QuantizeBy by, bool scales_by_columns) {
  SCOPED_TRACE(testing::Message() << c << ", by " << int(by));
  int const height = by == QuantizeBy::block_128x128 ? 128 : 1, width = by == QuantizeBy::row ? c.columns : 128;
  int const down = ceil_div(c.rows, height), across = ceil_div(c.columns, width);
  Rows<T> x(c.rows, c.columns, c.in,
            [draw = noise(1)](int i, int j) mutable { return i == 2 ? 0 : draw(i, j) * (1 + (i + j / 128) % 5); });
  Rows<Fp8> out(c.rows, c.columns, c.out);
  Rows<float> scales(scales_by_columns ? across : down, scales_by_columns ? down : across, {1, 3});
  auto const [data, leading] = scales.output();
  QuantizeScales const where{data, scales_by_columns ? 1 : leading, scales_by_columns ? leading : 1};
  run_checked([&] { launch_quantize<T, Fp8>({c.rows, c.columns, x.input(), out.output(), where, by}, c.options()); }, x,
              out, scales);

  std::vector<float> wanted(down * across, 0x1p-126F);
  float const inverse_of_most = 1 / float(Fp8(1e9F));
  for (int i = 0; i < c.rows; ++i) {
    for (int j = 0; j < c.columns; ++j) {
      float& scale = wanted[i / height * across + j / width];
      scale = std::max(scale, std::abs(float(x(i, j))) * inverse_of_most);
    }
  }
  EXPECT_TRUE(scales.has([&](int i, int j) { return wanted[scales_by_columns ? j * across + i : i * across + j]; }, 0));
  EXPECT_TRUE(out.has(
      [&](int i, int j) { return float(Fp8(float(x(i, j)) * (1 / wanted[i / height * across + j / width]))); }, 0));
}

template <class T, class Fp8>
void check_quantizers() {
  REQUIRE_TARGET();
  for (Case const& c : cases()) check_quantize<T, Fp8>(c, QuantizeBy::row, c.rows % 2 == 0);
  for (QuantizeBy by : {QuantizeBy::block_1x128, QuantizeBy::block_128x128}) {
    for (Case const& c : {Case{1, 1}, Case{131, 136}, Case{130, 157, {3, 1}, {1, 0}}, Case{9, 387}})
      check_quantize<T, Fp8>(c, by, c.rows % 2 == 0);
#if defined(__CUDACC__)
    check_quantize<T, Fp8>({1000, 1024}, by, true);
    check_quantize<T, Fp8>({1000, 1025}, by, false);
#endif
  }
}

// In the simulator each type is compiled for only some operations, which share their loads and stores.
TEST(Rows, RmsNormOfBfloat16) { check_norms<bfloat16_t, false>(); }
TEST(Rows, LayerNormOfFloat) { check_norms<float, true>(); }
TEST(Rows, SoftmaxOfHalf) { check_softmaxes<half_t>(); }
TEST(Rows, QuantizeBfloat16) { check_quantizers<bfloat16_t, float_e4m3_t>(); }
TEST(Rows, QuantizeFloat) { check_quantizers<float, float_e5m2_t>(); }
#if defined(__CUDACC__)
TEST(Rows, RmsNormOfHalf) { check_norms<half_t, false>(); }
TEST(Rows, RmsNormOfFloat) { check_norms<float, false>(); }
TEST(Rows, LayerNormOfHalf) { check_norms<half_t, true>(); }
TEST(Rows, LayerNormOfBfloat16) { check_norms<bfloat16_t, true>(); }
TEST(Rows, SoftmaxOfBfloat16) { check_softmaxes<bfloat16_t>(); }
TEST(Rows, SoftmaxOfFloat) { check_softmaxes<float>(); }
TEST(Rows, QuantizeHalf) { check_quantizers<half_t, float_e4m3_t>(); }
#endif

#define EXPECT_NAMED(CALL, CHANGE, TEXT)                \
  do {                                                  \
    auto a = good;                                      \
    CHANGE;                                             \
    EXPECT_ERROR(std::invalid_argument, CALL(a), TEXT); \
  } while (false)

TEST(Rows, NormsNameWhatIsWrong) {
  alignas(16) float memory[400]{};
  NormArguments<float> const good{4, 16, {memory, 16}, {memory + 100, 16}};
  EXPECT_NAMED(launch_layer_norm, a.rows = -1, "layer_norm: rows is -1");
  EXPECT_NAMED(launch_layer_norm, a.columns = INT32_MAX, "columns is 2147483647");
  EXPECT_NAMED(launch_layer_norm, a.rows = a.columns = 1 << 21, "at most 2^40");
  EXPECT_NAMED(launch_layer_norm, a.epsilon = NAN, "epsilon is nan");
  EXPECT_NAMED(launch_layer_norm, a.x.data = nullptr, "x is a null pointer");
  EXPECT_NAMED(launch_layer_norm, a.weight = reinterpret_cast<float*>(reinterpret_cast<char*>(memory) + 2),
               "weight is not aligned");
  EXPECT_NAMED(launch_layer_norm, a.x.stride = -16, "the stride of x is -16");
  EXPECT_NAMED(launch_layer_norm, a.out.stride = 15, "the stride of out is 15, but must be from 16");
  EXPECT_NAMED(launch_layer_norm, a.out.data = memory + 16, "out overlaps x");
  EXPECT_NAMED(launch_layer_norm, a.bias = memory + 160, "out overlaps bias");
  EXPECT_NAMED(launch_layer_norm, a.residual = a.x, "give both residual and sum");
  EXPECT_NAMED(launch_layer_norm, (a.residual = a.x, a.sum = a.out), "out overlaps sum");
  EXPECT_NAMED(launch_layer_norm, (a.residual = a.x, a.sum = {memory + 201, 16}), "multiples of 4 elements");
  EXPECT_NO_THROW(launch_layer_norm<float>({.rows = 0, .columns = 5}));
}

TEST(Rows, SoftmaxAndQuantizeNameWhatIsWrong) {
  EXPECT_ERROR(std::invalid_argument, launch_softmax<half_t>({.scale = 0}), "softmax: the scale is 0");
  std::vector<float> x(1024);
  std::vector<float_e5m2_t> out(1024);
  float scales[8]{};
  QuantizeArguments<float, float_e5m2_t> const good{
      4, 256, {x.data(), 256}, {out.data(), 256}, {scales, 2, 1}, QuantizeBy::block_1x128};
  EXPECT_NAMED(launch_quantize, a.by = QuantizeBy(a.rows), "quantize: by is 4");
  EXPECT_NAMED(launch_quantize, a.scales.data = nullptr, "scales is a null");
  EXPECT_NAMED(launch_quantize, a.scales.column_stride = 0, "scales.column_stride is 0");
  EXPECT_NAMED(launch_quantize, a.scales.column_stride = 2, "the 4×2 scales overlap");
  EXPECT_NAMED(launch_quantize, a.scales.data = &x[1000], "scales overlaps x");
  EXPECT_NAMED(launch_quantize, (a.by = QuantizeBy::row, a.columns = 0), "no columns");
}

}  // namespace
}  // namespace rows_test
