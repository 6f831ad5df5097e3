// dQ in a pass that keeps keys. The warpgroups put dS together in shared memory, each multiplies a half of it by K, and
// TMA adds the product to sums in global memory. Those lie in the order of the threads' registers.
#pragma once

#include "../../atom/hopper/bulk_copy.hpp"
#include "../../atom/hopper/stmatrix.hpp"
#include "../../atom/hopper/wgmma.hpp"
#include "../convert.hpp"
#include "../gemm.hpp"
#include "../parts/tma_source.hpp"

namespace tilework::detail::attention {

/// A step's dQ as two halves of 64×64, one for each warpgroup.
template <class Element, int Features>
struct QueryHalves {
  static constexpr int queries = 2 * 64 * 64 / Features;
  using Mma = decltype(make_tiled_mma(SM90_64xNxK_SS<64, float, Element>{}));
  using Fragment = decltype(partition_fragment_C(Mma{}, Shape<_64, _64>{}));
  /// A warp's values, as ((value in vector, vector), lane).
  using OfWarp = Layout<Shape<Shape<_4, _8>, _32>, Stride<Stride<_1, _128>, _4>>;

  TILEWORK_DEVICE static int query_half(int warpgroup) { return Features == 64 ? warpgroup : 0; }
  TILEWORK_DEVICE static int feature_half(int warpgroup) { return Features == 64 ? 0 : warpgroup; }
};

/// One warp's part. A step's product is started in the next step, so that neither warpgroup waits for the other's dS.
template <class T>
class QuerySums {
  using Element = typename T::Element;
  using Halves = QueryHalves<Element, T::features>;
  using Scores = typename TmaTile<Element, T::rows, T::columns, Follows::row>::Stage;  // (key, query)
  static_assert(T::columns == Halves::queries);
  /// Whoever has seen all of a step's dS knows that the product of two steps earlier is complete, so three buffers need
  /// no release.
  static constexpr int buffers = 3;

 public:
  struct Storage {
    alignas(1024) Element scores[buffers][T::rows * T::columns];
    float sums[T::warps][cosize_v<typename Halves::OfWarp>];
  };
  struct Barriers {
    std::uint64_t written[buffers];

    TILEWORK_DEVICE void initialize() {
      for (std::uint64_t& barrier : written) initialize_barrier(barrier, T::warps);
    }
  };

  TILEWORK_DEVICE QuerySums(Storage& storage, Barriers& barriers)
      : storage_(storage), barriers_(barriers), warp_(__shfl_sync(~0U, int(threadIdx.x / warp_size), 0)) {}

  /// Gives this step's dS.
  template <TensorLike Gradient>
  TILEWORK_DEVICE void share(Gradient const& rounded) const {
    await_scores();
    PipelineState<buffers> next = latest_;
    ++next;
    auto const writer = make_tiled_copy_C(Copy_Atom<SM90_U32x4_STSM_N, Element>{}, typename T::ScoreMma{});
    auto const mine = writer.get_slice(threadIdx.x);
    copy(writer, mine.retile_S(rounded), mine.partition_D(scores(next.index)));
    fence_view_async_shared();
    __syncwarp();
    if (threadIdx.x % warp_size == 0) arrive_barrier(barriers_.written[next.index]);
  }

  /// After `share`: adds the product of the step before, while the two groups run that
  /// `start_others` starts, and waits for those. This step's will go to `sums`.
  template <TensorLike Keys, class Start>
  TILEWORK_DEVICE void step(Keys const& keys, float* sums, Start const& start_others) {
    if (pending_ != nullptr) {
      typename Halves::Fragment product;
      warpgroup_arrive();
      start(keys, product);
      start_others();
      warpgroup_wait<2>();
      add(product);
      warpgroup_wait<0>();
    } else {
      warpgroup_arrive();
      start_others();
      warpgroup_wait<0>();
    }
    ++latest_;
    pending_ = sums;
  }

  /// Adds the last step's product.
  template <TensorLike Keys>
  TILEWORK_DEVICE void finish_item(Keys const& keys) {
    if (pending_ == nullptr) return;
    typename Halves::Fragment product;
    await_scores();
    warpgroup_arrive();
    start(keys, product);
    warpgroup_wait<0>();
    add(product);
    pending_ = nullptr;
  }

 private:
  /// Waits until the dS of the step before is whole.
  TILEWORK_DEVICE void await_scores() const { wait_barrier(barriers_.written[latest_.index], latest_.phase); }

  /// Starts the product for the step before, as a group of its own.
  template <TensorLike Keys>
  TILEWORK_DEVICE void start(Keys const& keys, typename Halves::Fragment& product) const {
    typename Halves::Mma mma;
    mma.accumulate_ = GMMA::ScaleOut::Zero;
    auto const half = [](auto const& tile, int which) {
      return local_tile(select<1, 0>(tile), Shape<_64, Int<T::rows>>{}, make_coord(which, _0{}));
    };
    auto const ours = mma.get_slice(_0{});
    gemm(mma, ours.partition_A(half(scores(latest_.index), Halves::query_half(warp_ / 4))),
         ours.partition_B(half(keys, Halves::feature_half(warp_ / 4))), product);
    warpgroup_commit_batch();
  }

  /// Adds the complete product to the sums of its step.
  TILEWORK_DEVICE void add(typename Halves::Fragment& product) const {
    using OfWarp = typename Halves::OfWarp;
    warpgroup_fence_operand(product);
    tma_store_wait<0>();
    __syncwarp();
    Tensor staged = make_tensor(make_smem_ptr(storage_.sums[warp_]), OfWarp{});
    copy(AutoVectorizingCopy{}, make_tensor(product.data(), _32{}), staged(_, threadIdx.x % warp_size));
    tma_store_fence();
    __syncwarp();
    if (elect_one_sync()) {
      SM90_BULK_REDUCE_ADD::copy(storage_.sums[warp_], pending_ + warp_ * cosize_v<OfWarp>, 4 * cosize_v<OfWarp>);
      tma_store_arrive();
    }
  }

  TILEWORK_DEVICE auto scores(int buffer) const {
    return make_tensor(make_smem_ptr(storage_.scores[buffer]), Scores{});
  }

  Storage& storage_;
  Barriers& barriers_;
  int warp_;
  float* pending_ = nullptr;                       // the sums of the step before
  PipelineState<buffers> latest_{buffers - 1, 1};  // a phase that counts as over
};

}  // namespace tilework::detail::attention
