// Bulk copies: TMA on contiguous bytes, with no tensor map. They have no edges, and no swizzle.
#pragma once

#include "../copy_atom.hpp"
#include "runs.hpp"
#include "tma_instructions.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// (the bytes of each instruction, the shared offsets of the instructions, their global offsets)
TILEWORK_CONSTEXPR Node bulk_runs(Workspace& w, Node const& shared, Node const& global, Node const& element_bits) {
  int64_t const bits = element_bits.extent.number;
  if (!shared.is_plain_layout() || !global.is_plain_layout())
    w.refuse("a bulk copy moves contiguous bytes, so it cannot swizzle; use make_tma_copy");
  CommonRuns const runs(w, domain(shared), domain(global));
  int const run = runs.find(1, 1, 0);
  int64_t const count = run < 0 ? 1 : runs.extent(run);
  w.require(
      count * bits % 128 == 0,
      "a bulk copy moves multiples of 16 bytes, but runs of only {} elements are known to be adjacent in both tensors",
      count);
  if (w.refused) return branch(w, Kind::tuple, number(16), unit(), unit());
  runs.take(run, count);
  for (int i = 0; i < runs.first.size(); ++i) {
    w.require(either(runs.extent(i) == 1,
                     both(divides(128 / bits, runs.first[i].stride), divides(128 / bits, runs.second[i].stride))),
              "runs start {} and {} elements apart, but a bulk copy needs multiples of 16 bytes", runs.first[i].stride,
              runs.second[i].stride);
  }
  return branch(w, Kind::tuple, number(count * bits / 8), remaining(w, runs.first), remaining(w, runs.second));
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(bulk_runs, "bulk copy", "AA|I", bulk_runs)

TILEWORK_HOST_DEVICE void require_bulk_operands(void const* from, void const* to, int bytes) {
  require_aligned(from, 16);
  require_aligned(to, 16);
  if (checked && (bytes <= 0 || bytes % 16 != 0)) fail("a bulk copy moves a positive multiple of 16 bytes");
}

#if !defined(__CUDACC__)
/// To the simulator, a bulk copy is one box of bytes that covers its whole tensor.
inline TensorMapFields map_of_bytes(void const* global, int bytes) {
  return {global, 1, 1, 0, {bytes}, {std::uint32_t(bytes)}, {1}};
}
#endif

/// Calls `move(shared, global, bytes)` for each run.
template <TensorLike Shared, TensorLike Global, class Move>
TILEWORK_DEVICE void for_each_bulk_run(Shared const& shared, Global const& global, Move const& move) {
  static_assert(RequireArchitecture<90 + 0 * sizeof(Move)>::value);
  static_assert(Shared::space == Space::shared && (Global::space == Space::global || Global::space == Space::generic),
                "copy: a bulk copy goes between global memory and a tensor that is tagged with make_smem_ptr");
  using T = typename Shared::value_type;
  static_assert(std::is_same_v<T, typename Global::value_type>, "copy: a bulk copy does not convert its elements");
  auto const runs = perform<op::bulk_runs>(shared.layout(), global.layout(), Int<sizeof_bits_v<T>>{});
  TILEWORK_UNROLL
  for (int i = 0; i < size(get<1>(runs)); ++i)
    move(raw_pointer_cast(shared.data() + get<1>(runs)(i)), raw_pointer_cast(global.data() + get<2>(runs)(i)),
         int(get<0>(runs)));
}

}  // namespace detail

/// A bulk load with its mbarrier, ready for `copy`.
struct BulkLoad {
  std::uint64_t& barrier;
};

/// Global to shared memory. The bytes have landed when an mbarrier has counted them.
struct SM90_BULK_COPY_G2S {
  TILEWORK_HOST_DEVICE static BulkLoad with(std::uint64_t& barrier) { return {barrier}; }

  /// One instruction. Both addresses and the count are multiples of 16.
  TILEWORK_DEVICE static void copy(void const* global, [[maybe_unused]] std::uint64_t* barrier, void* shared,
                                   int bytes) {
    detail::require_bulk_operands(global, shared, bytes);
#if defined(__CUDA_ARCH__)
    asm volatile("cp.async.bulk" TILEWORK_DETAIL_OWN_SHARED
                 ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(detail::shared_address(shared)),
                 "l"(__cvta_generic_to_global(global)), "r"(bytes), "r"(detail::shared_address(barrier))
                 : "memory");
#elif !defined(__CUDACC__)
    int const corner = 0;
    HopperMachine::current().load_box(detail::map_of_bytes(global, bytes), &corner, shared, barrier, 0);
#endif
  }
};

/// Shared to global memory. It is fenced and waited for like `SM90_TMA_STORE`.
struct SM90_BULK_COPY_S2G {
  /// One instruction. Both addresses and the count are multiples of 16.
  TILEWORK_DEVICE static void copy(void const* shared, void* global, int bytes) {
    detail::require_bulk_operands(shared, global, bytes);
#if defined(__CUDA_ARCH__)
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(global)),
                 "r"(detail::shared_address(shared)), "r"(bytes)
                 : "memory");
#elif !defined(__CUDACC__)
    int const corner = 0;
    HopperMachine::current().store_box(detail::map_of_bytes(global, bytes), &corner, shared);
#endif
  }
};

/// The same, but it adds floats to those in global memory, each one atomically.
struct SM90_BULK_REDUCE_ADD {
  /// One instruction. Both addresses and the count are multiples of 16.
  TILEWORK_DEVICE static void copy(float const* shared, float* global, int bytes) {
    detail::require_bulk_operands(shared, global, bytes);
#if defined(__CUDA_ARCH__)
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;" ::"l"(
                     __cvta_generic_to_global(global)),
                 "r"(detail::shared_address(shared)), "r"(bytes)
                 : "memory");
#elif !defined(__CUDACC__)
    int const corner = 0;
    int const count = bytes / 4;
    HopperMachine::current().reduce_box({global, 1, 4, 0, {count}, {std::uint32_t(count)}, {4}, TmaNumber::f32},
                                        &corner, shared, TmaReduction::add);
#endif
  }
};

/// Starts a bulk load for each run that is contiguous in both tensors, whose shapes are static. One thread calls it.
template <TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(BulkLoad const& load, From const& from, To&& to) {
  detail::for_each_bulk_run(to, from, [&](void* shared, void const* global, int bytes) {
    SM90_BULK_COPY_G2S::copy(global, &load.barrier, shared, bytes);
  });
}

/// Starts a bulk store for each such run.
template <TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(SM90_BULK_COPY_S2G const& /*store*/, From const& from, To&& to) {
  detail::for_each_bulk_run(
      from, to, [](void const* shared, void* global, int bytes) { SM90_BULK_COPY_S2G::copy(shared, global, bytes); });
}

/// Starts a bulk sum for each such run.
template <TensorLike From, TensorLike To>
TILEWORK_DEVICE void copy(SM90_BULK_REDUCE_ADD const& /*sum*/, From const& from, To&& to) {
  static_assert(std::is_same_v<typename From::value_type, float>,
                "copy: a bulk sum takes floats; for other types, use make_tma_copy with SM90_TMA_REDUCE_ADD");
  detail::for_each_bulk_run(
      from, to, [](auto const* shared, auto* global, int bytes) { SM90_BULK_REDUCE_ADD::copy(shared, global, bytes); });
}

}  // namespace tilework
