// CUDA's math functions and intrinsics give the same results in the simulator as on a GPU. The file is built for both.
#include <cfloat>
#include <climits>

#include "atom/numbers.hpp"
#include "rounding.hpp"
#include "same.hpp"

// Within what CUDA allows these functions on a GPU.
#define NEAR(value, expected) SAME(fabs((value) / (expected) - 1) < (sizeof(value) == 8 ? 4e-15 : 2e-6), true)
#define SAME_BITS(value, expected) SAME(__double_as_longlong(value), __double_as_longlong(expected))

namespace {

enum { three = 3 };

__device__ __noinline__ float halved(float x) { return x / 2; }

__global__ void overloads(int* wrong_line, float one) {
  NOTHING_WRONG_YET();
  static_assert(sizeof(sqrt(one)) + sizeof(fma(one, one, one)) + sizeof(rsqrt(one)) + sizeof(exp10(one)) == 16);
  SAME(abs(-halved(one)), 0.5F);
  SAME(abs(-0.25 * one), 0.25);
  SAME(abs(-(1LL << 40) * int(one)), 1LL << 40);
  SAME(isnan(sqrt(-one)) && isinf(log(one - 1)) && isfinite(one) && signbit(-one), true);
  SAME(min(three, 7), 3);
  SAME_BITS(min(one - 1, -(one - 1)), -0.);
  SAME_BITS(max(-(one - 1), one - 1), 0.);
  SAME_BITS(__saturatef(-(one - 1)), 0.);
  SAME(isnan(__powf(-2 * one, 2 * one)), true);
  SAME(__fdividef(0x1p127F * one, 0x1.8p126F * one), 0);
  __builtin_assume(one > 0);
  long long const start = clock64();
  while (clock64() - start < 1000000) {
  }
}

template <std::floating_point T>
__global__ void special_functions(int* wrong_line, T one) {
  NOTHING_WRONG_YET();
  T sine = 0;
  T cosine = 0;
  sincospi(one * T(1025.25), &sine, &cosine);
  NEAR(sine, -0.70710678118654752);
  NEAR(cosine, -0.70710678118654752);
  SAME_BITS(sinpi(-3 * one), -0.);
  SAME_BITS(cospi(T(1.5) * one), 0.);
  NEAR(rcbrt(-8 * one), -0.5);
  NEAR(erfinv(T(0.25) * one), 0.2253120550121781);
  NEAR(erfinv(T(-0.9375) * one), -1.3171503349861307);
  NEAR(erfcinv(T(0x1p-100) * one), 8.163048919217452);
  NEAR(erfcinv(T(1.25) * one), -0.2253120550121781);
  NEAR(erfcx(T(-2) * one), 108.94090438997797);
  NEAR(erfcx(T(26) * one), 0.021683584850562907);
  NEAR(normcdf(T(-3) * one), 0.0013498980316300945);
  NEAR(normcdfinv(T(0.875) * one), 1.1503493803760082);
  NEAR(cyl_bessel_i0(T(20) * one), 43558282.559553533);
  NEAR(cyl_bessel_i1(T(-1.5) * one), -0.98166642857790759);
  SAME(erfinv(-one), -INFINITY);
  SAME(erfcinv(2 * one), -INFINITY);
  SAME(isnan(erfinv(2 * one)) && isnan(erfcinv(-one)) && isnan(normcdfinv(2 * one)), true);
  SAME(erfcx(-30 * one), INFINITY);
  SAME(cyl_bessel_i1(-1000 * one), -INFINITY);
}

__global__ void lengths(int* wrong_line, double huge) {
  NOTHING_WRONG_YET();
  double const coordinates[] = {huge, 2 * huge, 2 * huge, 4 * huge, NAN, -INFINITY};
  NEAR(norm3d(huge, 2 * huge, 2 * huge), 3 * huge);
  NEAR(rnorm4d(huge, huge, huge, huge), 0.5 / huge);
  NEAR(norm(4, coordinates), 5 * huge);
  NEAR(rhypotf(3, 4), 0.2);
  SAME(rnorm(6, coordinates), 0);
  SAME(isnan(norm(5, coordinates)), true);
}

TEST(DeviceMath, FloatsAndDoubles) {
  REQUIRE_TARGET();
  expect_all_same(overloads, 1, 1, {}, 1);
  expect_all_same(special_functions<float>, 1, 1, {}, 1);
  expect_all_same(special_functions<double>, 1, 1, {}, 1);
  expect_all_same(lengths, 1, 1, {}, 1e200);
}

__global__ void conversions(int* wrong_line, float one, int odd) {
  NOTHING_WRONG_YET();
  SAME(__float2uint_rn(2.5F * one) + 10 * __float2uint_ru(2.5F * one), 32U);
  SAME(__float2uint_rz(-7 * one), 0U);
  SAME(__float2ll_rd(-0.5F * one), -1);
  SAME(__float2ll_rz(1e30F * one), LLONG_MAX);
  SAME(__double2ull_rn(0x1p63 * one), 1ULL << 63);
  SAME(__double2int_rn(-1e30 * one), INT_MIN);
  SAME(__float2int_rn(sqrt(-one)), 0);
  SAME(__float2ll_rn(sqrt(-one)), LLONG_MIN);
  SAME(__double2int_rn(sqrt(-1. * one)), INT_MIN);
  SAME(__int2float_ru(odd), 0x1.000002p24F);
  SAME(__int2float_rn(odd), 0x1p24F);
  SAME(__int2float_rd(-odd), -0x1.000002p24F);
  SAME(__ull2float_rz(~0ULL - odd), 0x1.fffffep63F);
  SAME(__ll2double_ru((1LL << 60) + odd), 0x1p60 + 0x1p24 + 0x1p8);
  SAME(__double2float_rz(1e300 * one), FLT_MAX);
  SAME(__double2float_ru(1e-300 * one), 0x1p-149F);
  SAME(__hiloint2double(__double2hiint(-0.1 * one), __double2loint(0.1 * one)), -0.1);
}

TEST(DeviceMath, RoundsOnceInTheStatedDirection) {
  REQUIRE_TARGET();
  expect_all_same(rounding, 1, 1, {}, 1);
  expect_all_same(conversions, 1, 1, {}, 1, (1 << 24) + 1);
}

template <std::copyable T, std::copyable Pair>
__global__ void sixteen_bits(int* wrong_line, float one, float step) {
  NOTHING_WRONG_YET();
  auto const number = [=](float x) { return T(x * one); };
  // The product lies halfway between two numbers, and an addend too small to change a float decides.
  SAME(float(__hfma(number(1 + step), number(1.5F), number(-0x1p-24F))), 1.5F + step);
  SAME(float(__hfma(number(1 + step), number(1.5F), number(0))), 1.5F + 2 * step);
  SAME(float(__hfma(number(1 + step), number(1 - step), number(-1))), -step * step);
  SAME(float(__hfma_relu(number(2), number(-3), number(1))), 0);
  SAME(__hisnan(__hfma_relu(number(NAN), number(1), number(1))), true);
  SAME(float(__hfma_sat(number(2), number(3), number(1))), 1);
  SAME(float(__hfma_sat(number(NAN), number(3), number(1))), 0);
  Pair const product = __hcmadd(Pair(number(1), number(2)), Pair(number(3), number(4)), Pair(number(10), number(20)));
  SAME(float(product.x) * 100 + float(product.y), 530);
  Pair const roots = h2sqrt(__hfma2(product, product, Pair(number(11), number(-500))));
  SAME(float(roots.x) * 100 + float(roots.y), 620);
  T const x = number(-2.5F);
  SAME(float(hceil(x)) + 10 * float(hfloor(x)) + 100 * float(hrint(number(3.5F))) + 1000 * float(htrunc(x)), -1632);
  T const y = number(0.75F);
  T const results[] = {hexp(y), hexp2(y), hexp10(y), hlog(y), hlog2(y),  hlog10(y),
                       hsin(y), hcos(y),  htanh(y),  hrcp(y), hrsqrt(y), htanh_approx(y)};
  float const expected[] = {2.11700F,  1.68179F,  5.62341F,  -0.287682F, -0.415037F, -0.124939F,
                            0.681639F, 0.731689F, 0.635149F, 1.33333F,   1.15470F,   0.635149F};
  for (int i = 0; i < 12; ++i) SAME(fabsf(float(results[i]) / expected[i] - 1) < 2 * step, true);
}

__global__ void sixteen_bit_conversions(int* wrong_line, float one, int odd) {
  NOTHING_WRONG_YET();
  SAME(__half2int_rn(half(2.5F * one)) + 10 * __half2int_ru(half(2.5F * one)), 32);
  SAME(__half2short_rd(half(-60000 * one)), SHRT_MIN);
  SAME(__half2ull_rn(half(NAN * one)), 1ULL << 63);
  SAME(__bfloat162ushort_ru(nv_bfloat16(1e9F * one)), USHRT_MAX);
  SAME(__bfloat162ll_rd(nv_bfloat16(-0.5F * one)), -1);
  SAME(float(__int2bfloat16_ru(odd)), 0x1.02p24F);
  SAME(float(__ll2bfloat16_rd(-odd)), -0x1.02p24F);
  SAME(float(__ushort2bfloat16_rz(USHRT_MAX)), 0x1.fep15F);
  // Halfway, and an addend too small to change a double decides.
  SAME(float(__hfma(nv_bfloat16(0x1.02p0F * one), nv_bfloat16(1.5F), nv_bfloat16(-0x1p-100F))), 0x1.82p0F);
}

TEST(DeviceMath, HalvesAndBfloats) {
  REQUIRE_TARGET();
  expect_all_same(sixteen_bits<half, half2>, 1, 1, {}, 1, 0x1p-10F);
  expect_all_same(sixteen_bits<nv_bfloat16, nv_bfloat162>, 1, 1, {}, 1, 0x1p-7F);
  expect_all_same(sixteen_bit_conversions, 1, 1, {}, 1, (1 << 24) + 1);
}

/// The signed bytes of `a` are -128, 127, -3, 1, and those of `b` are -1, 2, -3, -2, from the top.
__global__ void integers(int* wrong_line) {
  NOTHING_WRONG_YET();
  unsigned const a = 0x807ffd01;
  unsigned const b = 0xff02fdfe;
  SAME(__vadd4(a, b), 0x7f81faffU);
  SAME(__vadd2(a, b), 0x7f81faffU);
  SAME(__vsub2(a, b), 0x817dff03U);
  SAME(__vaddss4(a, b), 0x807ffaffU);
  SAME(__vaddus4(a, b), 0xff81ffffU);
  SAME(__vsubss4(b, a), 0x7f8300fdU);
  SAME(__vsubus2(b, a), 0x7e8300fdU);
  SAME(__vabs4(a), 0x807f0301U);
  SAME(__vabsss4(a), 0x7f7f0301U);
  SAME(__vneg2(a), 0x7f8102ffU);
  SAME(__vnegss4(a), 0x7f8103ffU);
  SAME(__vabsdiffs4(a, b), 0x7f7d0003U);
  SAME(__vabsdiffu4(a, b), 0x7f7d00fdU);
  SAME(__vavgs4(a, b), 0xbf41fdffU);
  SAME(__vavgu4(a, b), 0xc041fd80U);
  SAME(__vhaddu4(a, b), 0xbf40fd7fU);
  SAME(__vmins4(a, b), 0x8002fdfeU);
  SAME(__vmaxu4(a, b), 0xff7ffdfeU);
  SAME(__vcmpeq4(a, b), 0x0000ff00U);
  SAME(__vcmpges4(a, b), 0x00ffffffU);
  SAME(__vcmpltu2(a, b), 0xffffffffU);
  SAME(__vsetne4(a, b), 0x01010001U);
  SAME(__vsetgtu4(a, b), 0x00010000U);
  SAME(__vsetles2(a, b), 0x00010001U);
  SAME(__vsads4(a, b), 255U);
  SAME(__vsadu2(a, b), 0x7e83U + 0xfd);
  SAME(__dp4a(int(a), int(b), 1), 128 + 254 + 9 - 2 + 1);
  SAME(__dp4a(make_uchar4(255, 2, 3, 4), make_uchar4(255, 1, 1, 1), 0U), 255U * 255 + 9);
  SAME(__dp2a_lo(int(a), int(b), 0), -767 * -2 + -32641 * -3);
  SAME(__dp2a_hi(a, b, 0U), 0xfd01U * 2 + 0x807f * 255);

  bool high = false;
  bool low = false;
  // ptxas 13.0 may exchange constant operands, and then gives the wrong predicates.
  unsigned const zero = *wrong_line;
  SAME(__vibmax_s16x2(0x0001ffff + zero, 0x00010000 + 2 * zero, &high, &low), 0x00010000U);
  SAME(high && !low, true);
  SAME(__vibmin_u32(a + zero, b + 2 * zero, &low), a);
  SAME(low, true);
  SAME(__vimax3_u16x2(a, b, 0xffff), 0xff02ffffU);
  SAME(__vimin3_s32(1, int(a), int(b)), int(a));
  SAME(__vimin_s16x2_relu(0x0005ffff, 0x00070003), 0x00050000U);
  SAME(__viaddmax_s16x2(0x7fff0001, 0x00010002, 0xffff0000), 0xffff0003U);
  SAME(__viaddmin_s32_relu(3, -5, 9), 0);

  SAME(__fns(0xaaaaaaaa, 2, 2) + 100 * __fns(0xaaaaaaaa, 2, -1), 105U);
  SAME(__fns(0xaaaaaaaa, 2, 0) & __fns(0xaaaaaaaa, 30, 2), ~0U);
  SAME(__funnelshift_lc(a, b, 40), a);
  SAME(__funnelshift_rc(a, b, 40), b);
  SAME(__hadd(INT_MIN, -1), INT_MIN / 2 - 1);
  SAME(__rhadd(INT_MAX, INT_MAX - 1), INT_MAX);
  SAME(__uhadd(~0U, 2) + __urhadd(~0U, 2), 1U);
  SAME(__sad(INT_MIN, INT_MAX, 3), 2U);
  SAME(__usad(1, 5, 3), 7U);
  SAME(umin(a, 1) + ullmax(1, 2) + llmin(-1, 2), 2U);
}

TEST(DeviceMath, IntegersAndTheirParts) {
  REQUIRE_TARGET();
  expect_all_same(integers, 1, 1, {});
}

}  // namespace
