// A tiling: what follows from a policy at compile time. This is the part of it that both kernels have.
#pragma once

#include "../../../atom/overlap.hpp"
#include "../../../atom/tiled_mma.hpp"
#include "../../parts/bodies.hpp"
#include "../../parts/team.hpp"
#include "policy.hpp"

namespace tilework {

/// What a main loop and an epilogue get as `T`. `GemmTiling` and `Sm90Tiling` are the two models.
///
/// `Team` holds one tile's accumulator, and has `threads`. `mine(tile)` is the calling thread's part of an (m, n) tile,
/// as (value, m, n), and `arranged(accumulator)` is its accumulator in the same arrangement.
template <class T>
concept GemmTilingLike =
    GemmPolicyLike<typename T::Policy> && TeamLike<typename T::Team> && TiledMmaLike<typename T::Mma> && requires {
      typename T::Input;
      typename T::Sum;
      typename T::Work;
      { T::threads } -> std::convertible_to<int>;
      typename T::TileC;
      typename T::CompactC;
      T::synchronize();
    };

namespace detail {

template <GemmPolicyLike P, TiledMmaLike TiledMma, TeamLike TileTeam>
struct CommonTiling {
  using Policy = P;
  using Mma = TiledMma;
  using Team = TileTeam;
  using Input = typename Mma::ValTypeA;
  using Sum = typename Mma::ValTypeC;
  using Schedule = typename ScheduleOf<P>::type;
  using Work = WorkList<Schedule, typename P::TileOrder, cluster_of<P>>;
  using TileC = Shape<Int<P::block_m>, Int<P::block_n>>;
  /// A compact tile in C's order.
  using CompactC =
      decltype(make_layout(TileC{}, std::conditional_t<P::order_c == Order::t, LayoutRight, LayoutLeft>{}));
  static constexpr int threads = Team::size;

  static_assert(std::is_same_v<Input, typename Mma::ValTypeB>, "GEMM policy: A and B must have one type");

  /// A barrier for the threads that hold the accumulator.
  TILEWORK_DEVICE static void synchronize() { Team::synchronize(); }
};

}  // namespace detail
}  // namespace tilework
