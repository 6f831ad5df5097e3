// Quantises to fp8, with a scale for each row or for each block of 1×128 or 128×128.
#pragma once

#include <cmath>

#include "../parts/divisor.hpp"
#include "launch.hpp"

namespace tilework {

/// The elements that share a scale. Blocks at the matrix's edges are smaller.
enum class QuantizeBy { row, block_1x128, block_128x128 };

/// Scales as a matrix with an element for each row or block. The strides are in elements.
struct QuantizeScales {
  float* data = nullptr;
  int64_t row_stride = 1;
  int64_t column_stride = 0;  ///< not used with one scale for a row
};

/// The arguments of `launch_quantize`.
template <RowElement T, RowElement Fp8 = float_e4m3_t>
  requires(sizeof(T) > 1 && sizeof(Fp8) == 1)
struct QuantizeArguments {
  int rows = 0, columns = 0;
  RowArray<T const> x = {};
  RowArray<Fp8> out = {};
  QuantizeScales scales = {};
  QuantizeBy by = QuantizeBy::row;
};

namespace detail::rows {

constexpr int block_side = 128;

/// It is never subnormal, so it has a finite inverse.
template <class Fp8>
TILEWORK_DEVICE float scale_for(float greatest) {
  return Maximum{}(greatest * (std::is_same_v<Fp8, float_e4m3_t> ? 1.F / 448 : 1.F / 57344), 0x1p-126F);
}

struct QuantizeRow {
  QuantizeScales scales;

  template <class Row, class Fp8, class T>
  TILEWORK_DEVICE void operator()(Row& row, Fp8* out, T const* x) const {
    auto const held = row.hold(x);
    float const scale = scale_for<Fp8>(row.reduce(0.F, Maximum{}, [](float v) { return fabsf(v); }, held));
    if (row.leads()) scales.data[row.index() * scales.row_stride] = scale;
    row.store(out, [inverse = 1 / scale](float v) { return v * inverse; }, held);
  }
};

/// Each thread has a piece of 8 rows that are this far apart, and so are all aligned alike.
constexpr int rows_at_once = 16;
template <class T>
constexpr int block_threads = rows_at_once * block_side / width_for<T>;

inline namespace TILEWORK_TARGET {

/// A block takes 128×128 elements.
template <bool Aligned, class File, class T, class Fp8>
__global__ void __launch_bounds__(block_threads<T>)
    quantize_blocks_kernel(QuantizeArguments<T, Fp8> const a, Divisor const across) {
  if constexpr (compiles_bodies) {
    constexpr int width = width_for<T>, lanes = block_side / width, count = block_side / rows_at_once;
    using Source = GlobalSource<T, width, Aligned>;
    __shared__ ReductionStorage<float, block_threads<T>> storage;
    int const down = int(blockIdx.x) / across, right = int(blockIdx.x) % across;
    int const lane = int(threadIdx.x % lanes), first = down * block_side + int(threadIdx.x / lanes);
    auto const exists = [&](int i) { return first + i * rows_at_once < a.rows; };
    auto const start = [&](auto const& array, int i) {
      return array.data + (first + i * rows_at_once) * array.stride + right * block_side;
    };
    int const length = min(block_side, a.columns - right * block_side);
    auto const run =
        Aligned ? VectorRun<width>::whole(length) : VectorRun<width>::of(length, start(a.out, 0), start(a.x, 0));
    int const column = run.start_of_vector(lane);
    wait_for_previous_kernel();
    release_next_kernel();

    typename Source::Fetched fetched[count]{};
    T ends[count][ends_per_thread]{};
    repeat(Int<count>{}, [&](int i) {
      if (exists(i) && lane < run.vectors) Source::of(start(a.x, i), run).fetch(fetched[i], column);
      if (exists(i))
        each_end<Aligned>(run, lane, lanes, [&](int which, int place) { ends[i][which] = start(a.x, i)[place]; });
    });
    typename Source::Vector vectors[count];
    auto greatest = make_tensor<float>(Int<count>{});
    repeat(Int<count>{}, [&](int i) {
      vectors[i] = Source::of(start(a.x, 0), run).vector(fetched[i], 0);
      greatest(i) = Aligned ? 0 : Maximum{}(fabsf(float(ends[i][0])), fabsf(float(ends[i][1])));
      repeat(Int<width>{}, [&](int j) { greatest(i) = Maximum{}(greatest(i), fabsf(vectors[i][j])); });
    });
    bool const whole = a.by == QuantizeBy::block_128x128;
    if (whole) {
      fill(greatest, reduce_across_block(reduce(greatest, 0.F, Maximum{}), storage, Maximum{}));
    } else {
      greatest = reduce_across_warp<lanes>(greatest, Maximum{});
    }
    repeat(Int<count>{}, [&](int i) {
      if (!exists(i)) return;
      int const row = first + i * rows_at_once;
      float const scale = scale_for<Fp8>(greatest(i));
      if (lane == 0 && (!whole || row % block_side == 0))
        a.scales.data[(whole ? down : row) * a.scales.row_stride + right * a.scales.column_stride] = scale;
      auto const scaled = [inverse = 1 / scale](float v) { return v * inverse; };
      if (lane < run.vectors) Packed<Fp8, width>::of(scaled, vectors[i]).store(start(a.out, i) + column);
      each_end<Aligned>(run, lane, lanes,
                        [&](int which, int place) { start(a.out, i)[place] = Fp8(scaled(float(ends[i][which]))); });
    });
  }
}

}  // namespace TILEWORK_TARGET

/// The memory of `down` by `across` scales, which must all lie apart.
inline Footprint checked_scales(RowCall const& call, QuantizeScales const& scales, int down, int across) {
  if (scales.data == nullptr || !is_aligned(scales.data, 4)) call.refuse("scales is a null or misaligned pointer");
  struct Mode {
    int64_t extent, stride;
  };
  Mode inner{down, down > 1 ? scales.row_stride : 0}, outer{across, across > 1 ? scales.column_stride : 0};
  if (down > 1) call.require_between("scales.row_stride", inner.stride, 1, (int64_t(1) << 56) / down);
  if (across > 1) call.require_between("scales.column_stride", outer.stride, 1, (int64_t(1) << 56) / across);
  if (inner.stride > outer.stride) std::swap(inner, outer);
  if (outer.extent > 1 && outer.stride <= (inner.extent - 1) * inner.stride) {
    call.refuse("the " + std::to_string(down) + "×" + std::to_string(across) + " scales overlap, with the strides " +
                std::to_string(scales.row_stride) + " and " + std::to_string(scales.column_stride));
  }
  return {int64_t(reinterpret_cast<std::uintptr_t>(scales.data)),
          4,
          inner.extent,
          4 * inner.stride,
          outer.extent,
          4 * outer.stride};
}

}  // namespace detail::rows

/// Gives each row or block the `scale` that takes its greatest magnitude to fp8's, and writes `x * (1 / scale)`,
/// rounded to the nearest. So `out * scale` is about `x`. No scale is less than 2⁻¹²⁶.
template <RowElement T, RowElement Fp8, class File = detail::ThisFile>
void launch_quantize(QuantizeArguments<T, Fp8> const& a, RowOptions const& options = {}) {
  namespace rows = detail::rows;
  rows::RowCall const call("quantize", a.rows, a.columns);
  call.require_between("by", int(a.by), int(QuantizeBy::row), int(QuantizeBy::block_128x128));
  if (a.rows > 0 && a.columns == 0 && a.by == QuantizeBy::row) call.refuse("a row of no columns has no scale");
  if (call.empty()) return;
  rows::RowUse const arrays[] = {{"out", a.out}, {"x", a.x}};
  bool const aligned = call.require_valid(rows::width_for<T>, arrays);
  int const down = ceil_div(a.rows, rows::block_side), across = ceil_div(a.columns, rows::block_side);
  detail::Footprint const scales = rows::checked_scales(
      call, a.scales, a.by == QuantizeBy::block_128x128 ? down : a.rows, a.by == QuantizeBy::row ? 1 : across);
  for (rows::RowUse const& array : arrays) call.require_apart("scales", scales, array);
  if (a.by == QuantizeBy::row)
    return rows::start<File>(call, aligned, options, rows::QuantizeRow{a.scales}, a.out, a.x);
  KernelRecord const record{.threads = rows::block_threads<T>};
  launch(aligned ? rows::quantize_blocks_kernel<true, File, T, Fp8> : rows::quantize_blocks_kernel<false, File, T, Fp8>,
         down * across, record.threads, record.options(call.device<File>(options), options.stream), a,
         detail::Divisor(across));
}

}  // namespace tilework
