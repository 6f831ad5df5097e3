// The host's side of the fitted kernel: its entries in a list of kernels, and its tensor maps.
#pragma once

#include "../host/launcher.hpp"
#include "kernel.hpp"

namespace tilework {

/// An input type of the fitted kernel.
template <class Input>
concept FittedInput = detail::OneOf<Input, half_t, bfloat16_t>;

namespace detail {

/// In a list of kernels, the fitted one that reads A and B in these orders.
template <FittedInput Input, Order A, Order B, Build Kind>
struct Fitted {};

/// In a list of kernels, a name for one tiling of the wide kernel.
template <FittedInput Input, Order A, Order B, int BlockM, int BlockN, int BlockK, int Stages, int Cluster>
struct Preset {};

/// With a K of 0 the map stays empty, since the matrix may be a null pointer.
template <bool AlongK, class Input>
[[gnu::noinline]] SizedSource<AlongK, sizeof(Input)> fitted_source(Matrix<Input const> const& matrix, int rows,
                                                                   int depth, int batches, int tile_rows,
                                                                   Fit::Reading reading) {
  using Source = SizedSource<AlongK, sizeof(Input)>;
  int const piece = Source::piece_of(tile_rows);
  auto const map = [&](int box_rows) {
    if (depth == 0) return TmaDescriptor{};
    return map_of_runs(matrix.data, AlongK ? depth : rows, AlongK ? rows : depth, batches, matrix.leading,
                       matrix.batch_stride, AlongK ? Source::depth : box_rows, AlongK ? box_rows : Source::depth,
                       sizeof(Input));
  };
  TmaDescriptor const whole = map(piece);
  return {whole,
          AlongK && rows % piece != 0 ? map(rows % piece) : whole,
          rows,
          tile_rows,
          piece,
          reading.prefetched_steps,
          batches > 1 && matrix.batch_stride != 0,
          reading.once};
}

/// TMA writes 16 bytes at a time, so each run of C must start and end at such a boundary.
template <class Call>
[[gnu::noinline]] ChunkStore fitted_store(Call const& call, FittedTile const& tile) {
  auto const& p = call.product;
  bool const by_rows = p.c.order == Order::t;
  int64_t const leading = (by_rows ? p.m : p.n) > 1 ? p.c.leading : 8;
  int64_t const batch_stride = p.batches > 1 ? p.c.batch_stride : 8;
  if (sizeof(*p.c.data) != 2 || is_gated<typename Call::functor_type> || !call.aligned ||
      (by_rows ? p.n : p.m) % 8 != 0 || std::max(8 * leading, batch_stride) >= int64_t(1) << 39)
    return {};
  auto const map = [&](int columns, int places) {
    return encode({.data = p.c.data,
                   .dimensions = 4,
                   .element_bytes = 2,
                   .swizzle_bytes = 2 * chunk_side,
                   .box = {chunk_side, by_rows ? chunk_side : min(tile.width, chunk_side), 1, 1},
                   .extents = {unsigned(by_rows ? columns : p.m), unsigned(by_rows ? p.m : columns), unsigned(places),
                               unsigned(p.batches)},
                   .strides = {2, 2 * leading, by_rows ? 16 : 16 * leading, 2 * batch_stride}},
                  L2Promotion::none);
  };
  TmaDescriptor const whole = map(p.n, 1);
  return {whole, tile.width % chunk_side != 0 && tile.width < p.n ? map(tile.width, (p.n - tile.width) / 8 + 1) : whole,
          true};
}

inline LaunchOptions fitted_options(Fit const& fit, LaunchOptions options) {
  options.shared_bytes = fit.shared_bytes();
  options.cluster = fit.cluster.rows;
  options.cluster_y = fit.cluster.columns;
  options.cluster_z = fit.cluster.depth;
  return options;
}

/// The build is no template argument, so that the kernels of a layout share this code.
template <class File, bool AAlongK, bool BAlongK, class Call, int Bytes>
[[gnu::noinline]] void run_fitted(void (*kernel)(Call, ClusterWorkList, FittedTile, SizedSource<AAlongK, Bytes>,
                                                 SizedSource<BAlongK, Bytes>, ChunkStore),
                                  Call const& call, Attempt const& attempt, LaunchOptions const& options) {
  Fit const& fit = *attempt.fit;
  auto const& p = call.product;
  ClusterWorkList const work = fit.work(attempt.space());
  launch(kernel, work.grid(), attempt.kernel.threads, fitted_options(fit, options), call, work, fit.tile,
         fitted_source<AAlongK>(p.a, p.m, p.k, p.batches, fit.tile.rows(), fit.a),
         fitted_source<BAlongK>(p.b, p.n, p.k, p.batches, fit.tile.columns(), fit.b), fitted_store(call, fit.tile));
  if (attempt.is_split() && !attempt.is_serial())
    start_finishing_elements<float, File>(call, work, {fit.tile.columns(), fit.tile.rows(), true}, options);
}

/// The open description of the kernel with the form `T`.
template <class T>
constexpr GemmKernel describe_form(char const* type, Order a, Order b) {
  FittedTile largest{T::consumers, 1, T::blocks, T::widest, 2, 1};
  largest.lay_out(1);
  return {.architecture = 90,
          .generation = 90,
          .type = type,
          .element_bytes = sized_row_bytes / T::A::depth,
          .sum_bytes = 4,
          .order_a = a,
          .order_b = b,
          .order_c = Order::t,
          .block_m = largest.rows(),
          .block_n = largest.columns(),
          .block_k = T::A::depth,
          .warp_m = T::blocks * chunk_side,
          .warp_n = largest.width,
          .stages = largest.stages,
          .alignment = T::A::depth / 8,
          .blocks_per_multiprocessor = T::light ? 2 : 1,
          .cluster_m = 1,
          .shared_bytes = largest.shared_bytes(),
          .uses_wgmma = true,
          .threads = T::threads,
          .persistent = true,
          .fitting = GemmKernel::Fitting::open,
          .build = name_of(T::build),
          .swapped = T::promotion == Promotion::plain || T::promotion == Promotion::by_columns,
          .promotion = T::promotion};
}

template <class Input, Order A, Order B, Build Kind, class File>
struct GemmLauncher<Fitted<Input, A, B, Kind>, File> {
  using T = FittedForm<Input, A == Order::t, B == Order::n, Kind>;

  template <class Output>
  static constexpr GemmKernel describe() {
    return describe_form<T>(ptx_name<Input>, A, B);
  }

  template <class Call>
  static void run(Call const& call, Attempt const& attempt, LaunchOptions const& options) {
    run_fitted<File, A == Order::t, B == Order::n, Call>(fitted_kernel<T, Call, File>, call, attempt, options);
  }
};

template <class Input, Order A, Order B, int BlockM, int BlockN, int BlockK, int Stages, int Cluster, class File>
struct GemmLauncher<Preset<Input, A, B, BlockM, BlockN, BlockK, Stages, Cluster>, File> {
  using Wide = GemmLauncher<Fitted<Input, A, B, Build::wide>, File>;
  using T = typename Wide::T;

  template <class Output>
  static constexpr GemmKernel describe() {
    GemmKernel kernel = Wide::template describe<Output>();
    kernel.fitting = GemmKernel::Fitting::preset;
    kernel.block_m = BlockM;
    kernel.block_n = kernel.warp_n = BlockN;
    kernel.block_k = BlockK;
    kernel.warp_m = max(BlockM / 2, chunk_side);
    kernel.stages = Stages;
    kernel.cluster_m = Cluster;
    kernel.shared_bytes = Stages * (BlockM + BlockN) * BlockK * 2;
    return kernel;
  }

  /// A plan names the wide kernel's entry in its place.
  template <class Call>
  static void run(Call const& /*call*/, Attempt const& /*attempt*/, LaunchOptions const& /*options*/) {}
};

template <FittedInput Input, Order A, Order B>
using FittedInEveryLayout = Kernels<Fitted<Input, A, B, Build::wide>, Fitted<Input, A, B, Build::tall>>;

/// The presets have the names of `Sm90Kernels`. Only `tn`, which is how a model's weights lie, has all four builds.
template <FittedInput Input, Order A, Order B>
auto fitted_kernels() {
  using Presets = Kernels<Preset<Input, A, B, 128, 256, 64, 4, 2>, Preset<Input, A, B, 256, 128, 64, 4, 2>,
                          Preset<Input, A, B, 64, 128, 64, 8, 1>, Preset<Input, A, B, 64, 64, 128, 6, 1>,
                          Preset<Input, A, B, 64, 16, 256, 5, 1>>;
  using Others = Kernels<Fitted<Input, A, B, Build::triple>, Fitted<Input, A, B, Build::light>>;
  constexpr bool is_tn = A == Order::t && B == Order::n;
  return joined(Presets{}, FittedInEveryLayout<Input, A, B>{}, std::conditional_t<is_tn, Others, Kernels<>>{});
}

}  // namespace detail

/// The fitted Hopper kernels for A and B in these orders. Each call chooses their tile, cluster and schedule.
template <FittedInput Input, Order A, Order B>
using FittedKernels = decltype(detail::joined(
    decltype(detail::fitted_kernels<Input, A, B>()){},
    std::conditional_t<A == B, detail::FittedInEveryLayout<Input, transposed(B), transposed(A)>, Kernels<>>{}));

}  // namespace tilework
