// One accumulator for wgmmas of many widths.
//
// If its registers were variables, each instruction would have them all as operands, and the compiler would copy them
// wherever two paths meet. That takes it half a minute for one kernel, and ptxas then serialises the wgmmas. So on a
// GPU they are PTX registers with names, which only the instructions' text mentions.
#pragma once

#include "wgmma.hpp"

namespace tilework::detail {

/// The names of so many registers from `First` on, each after a comma unless it `Opens` the list.
template <int First, int Registers, bool Opens>
struct SumNames {
  static constexpr auto text = [] {
    AsmText<16 * Registers + 1> names;
    for (int i = 0; i < Registers; ++i) names << (Opens && i == 0 ? "tilework_sum" : ",tilework_sum") << First + i;
    return names;
  }();
};

/// One of the eight groups of up to 16 names that make an instruction's list. Widths share their groups, which nvcc
/// would take a second for each kernel to spell out again.
template <int First, int Registers, int Group, int Left = Registers - 16 * Group>
struct SumGroup : AsmString<SumNames<First + 16 * Group,
                                     (Left < 0    ? 0
                                      : Left < 16 ? Left
                                                  : 16),
                                     Group == 0>::text> {};

/// `Count` floats in each thread. A kernel has at most one, and constructs it before any branch.
template <int Count>
class AnyWidthAccumulator {
 public:
  TILEWORK_DEVICE AnyWidthAccumulator() {
#if defined(__CUDA_ARCH__)
    asm volatile(".reg .f32 tilework_sum<%0>;" ::"n"(Count));
#endif
  }

  TILEWORK_DEVICE void clear() { clear(IndicesTo<Count>{}); }

  /// Starts a 64×`N`×16 product of matrices in shared memory, which adds to the floats from `First` on or overwrites
  /// them.
  template <int First, int N, class Input, bool ATransposed, bool BTransposed, class Descriptor>
  TILEWORK_DEVICE void multiply(Descriptor const& a, Descriptor const& b, bool adds) {
#if defined(__CUDA_ARCH__)
    using Text =
        WgmmaText<N, 16, WgmmaType::f32, wgmma_type<Input>, wgmma_type<Input>, false, ATransposed, BTransposed, 0>;
#if defined(__clang__) && defined(__CUDA__)
    asm volatile((whole_text<Text, First, N / 2>())::"l"(a), "l"(b), "r"(int(adds)));
#else
    asm volatile(
        "{ .reg .pred adds; setp.ne.b32 adds, %2, 0; "
        "wgmma.mma_async.sync.aligned.%3 {%5%6%7%8%9%10%11%12}, %0, %1, adds%4; }" ::"l"(a),
        "l"(b), "r"(int(adds)), "C"(AsmString<Text::shape_and_types>::value),
        "C"(AsmString<Text::last_operands>::value), "C"(SumGroup<First, N / 2, 0>::value),
        "C"(SumGroup<First, N / 2, 1>::value), "C"(SumGroup<First, N / 2, 2>::value),
        "C"(SumGroup<First, N / 2, 3>::value), "C"(SumGroup<First, N / 2, 4>::value),
        "C"(SumGroup<First, N / 2, 5>::value), "C"(SumGroup<First, N / 2, 6>::value),
        "C"(SumGroup<First, N / 2, 7>::value));
#endif
#else
    float* const first = sums_ + First;
    start_wgmma<N, float, Input, Input, ATransposed, BTransposed, 0>(first, a, b, adds);
#endif
  }

  /// The same with a 16-bit A in registers, and a B that is contiguous along K.
  template <int First, int N, class Input, class Descriptor>
  TILEWORK_DEVICE void multiply_registers(std::uint32_t const (&a)[4], Descriptor const& b, bool adds) {
#if defined(__CUDA_ARCH__)
    using Text = WgmmaText<N, 16, WgmmaType::f32, wgmma_type<Input>, wgmma_type<Input>, true, false, false, 0>;
#if defined(__clang__) && defined(__CUDA__)
    asm volatile((whole_text<Text, First, N / 2>("{%0,%3,%4,%5}"))::"r"(a[0]), "l"(b), "r"(int(adds)), "r"(a[1]),
                 "r"(a[2]), "r"(a[3]));
#else
    asm volatile(
        "{ .reg .pred adds; setp.ne.b32 adds, %2, 0; "
        "wgmma.mma_async.sync.aligned.%3 {%5%6%7%8%9%10%11%12}, {%0,%13,%14,%15}, %1, adds%4; }" ::"r"(a[0]),
        "l"(b), "r"(int(adds)), "C"(AsmString<Text::shape_and_types>::value),
        "C"(AsmString<Text::last_operands>::value), "C"(SumGroup<First, N / 2, 0>::value),
        "C"(SumGroup<First, N / 2, 1>::value), "C"(SumGroup<First, N / 2, 2>::value),
        "C"(SumGroup<First, N / 2, 3>::value), "C"(SumGroup<First, N / 2, 4>::value),
        "C"(SumGroup<First, N / 2, 5>::value), "C"(SumGroup<First, N / 2, 6>::value),
        "C"(SumGroup<First, N / 2, 7>::value), "r"(a[1]), "r"(a[2]), "r"(a[3]));
#endif
#else
    float* const first = sums_ + First;
    start_wgmma<N, float, Input, Input, false, false, 0>(first, a, b, adds);
#endif
  }

  /// Replaces so many floats from `First` on by `change(i, float)`, where `i` counts from 0.
  template <int First, int Floats, class Change>
  TILEWORK_DEVICE void update(Change const& change) {
    update<First>(change, IndicesTo<Floats>{});
  }

  /// Copies so many floats from `First` on to `to(0)` and on, and gives the rest of `to` zeros.
  template <int First, int Floats, TensorLike To>
  TILEWORK_DEVICE void read(To& to) const {
    TILEWORK_UNROLL
    for (int i = Floats; i < size(to); ++i) to(i) = 0;
    read<First>(&to(0), IndicesTo<Floats>{});
  }
  template <int First, int Floats, TensorLike From>
  TILEWORK_DEVICE void write(From const& from) {
    write<First>(&from(0), IndicesTo<Floats>{});
  }

 private:
  /// clang takes a constant as the whole text, and nvcc only as an operand.
  template <class Text, int First, int Registers>
  static constexpr auto whole_text(char const* a = "%0") {
    AsmText<17 * Registers + 192> text;
    return text << "{ .reg .pred adds; setp.ne.b32 adds, %2, 0; wgmma.mma_async.sync.aligned."
                << Text::shape_and_types.chars << " {" << SumNames<First, Registers, true>::text.chars << "}, " << a
                << ", %1, adds" << Text::last_operands.chars << "; }";
  }

  template <int... I>
  TILEWORK_DEVICE void clear(Indices<I...>) {
    (set<I>(0), ...);
  }
  template <int First, class Change, int... I>
  TILEWORK_DEVICE void update(Change const& change, Indices<I...>) {
    (set<First + I>(change(I, get<First + I>())), ...);
  }
  template <int First, int... I>
  TILEWORK_DEVICE void read(float* to, Indices<I...>) const {
    ((to[I] = get<First + I>()), ...);
  }
  template <int First, int... I>
  TILEWORK_DEVICE void write(float const* from, Indices<I...>) {
    (set<First + I>(from[I]), ...);
  }

#if defined(__CUDA_ARCH__)
  template <int I>
  TILEWORK_DEVICE void set(float value) {
    asm volatile("mov.f32 tilework_sum%0, %1;" ::"n"(I), "f"(value));
  }
  template <int I>
  TILEWORK_DEVICE float get() const {
    float value;
    asm volatile("mov.f32 %0, tilework_sum%1;" : "=f"(value) : "n"(I));
    return value;
  }
#else
  template <int I>
  TILEWORK_DEVICE void set(float value) {
    sums_[I] = value;
  }
  template <int I>
  TILEWORK_DEVICE float get() const {
    return sums_[I];
  }
  float sums_[Count];
#endif
};

}  // namespace tilework::detail
