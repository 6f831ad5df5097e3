// One product's accumulator as the next product's A, without a trip through memory.
#pragma once

#include "../layout/properties.hpp"
#include "convert.hpp"
#include "reduce.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// Where a thread finds each value of A: (holding thread, place in its accumulator), both as layouts of (thread,
/// value); then the places that differ from thread to thread, and whether every thread holds its own values.
TILEWORK_CONSTEXPR Node accumulator_as_A(Workspace& w, Node const& accumulator, Node const& of_c, Node const& of_a) {
  MmaOperand const c(of_c);
  MmaOperand const a(of_a);
  Node const nowhere = pair(w, unit(), pair(w, unit(), pair(w, unit(), unit())));
  Node const harmless = branch(w, Kind::tuple, nowhere, nowhere, unit(), number(1));
  Node const tile = accumulator_tile(w, accumulator, of_c);
  require_whole_sums(w, c);
  Node const next = a.whole_tile(w);
  w.require(both(divides(next[0].extent, tile[0].extent), divides(next[1].extent, tile[1].extent)),
            "the accumulator's tile {} is no multiple of the (M,K) {} that the next TiledMMA covers", tile, next);
  if (w.refused) return harmless;

  Node const held = thread_values_over(w, c, tile);
  Node const wanted = thread_values_over(w, a, tile);
  Value const threads = size(held[0]);
  Value const values = size(held[1]);
  w.require(equal(threads, size(wanted[0])), "the first TiledMMA has {} threads, but the next has {}", threads,
            size(wanted[0]));
  Node const source = compose(w, right_inverse(w, held), wanted);
  Node const holder = compose(w, pair(w, leaf(threads, 1), leaf(values, 0)), source);
  Node const place = compose(w, pair(w, leaf(threads, 0), leaf(values, 1)), source);
  if (w.refused) return harmless;

  int64_t const reach = span(w, holder[1]).number - 1;
  bool own = reach == 0;
  for (int64_t thread = 0; thread < threads.number; ++thread) {
    int64_t const first = value_at(w, holder[0], thread);
    own = own && first == thread;
    w.require(first / warp_size == thread / warp_size && (first + reach) / warp_size == thread / warp_size,
              "thread {} needs values that another warp holds; arrange the warps of both products along M, and take A "
              "from registers",
              thread);
  }
  return w.refused ? harmless
                   : branch(w, Kind::tuple, holder, place, coalesce(w, drop_known_repeats(w, place[0])), number(own));
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(accumulator_as_A, "A|**")

}  // namespace detail

/// This thread's fragment of A for `next`, as (value, m, k), with the accumulator's columns as K. The values are
/// converted to the type of that A.
///
/// Where both layouts give a thread the same elements, as with 16-bit operands from SM75 on, nothing moves. Otherwise
/// the lanes of a warp exchange values by shuffles, and so must call this together.
template <TiledMmaLike Mma, Integral Index, TensorLike Fragment, TiledMmaLike Next>
TILEWORK_DEVICE auto accumulator_as_A(ThrMMA<Mma, Index> const& mine, Fragment const& accumulator, Next const&) {
  using Value = typename Fragment::value_type;
  auto const plan = detail::perform<detail::op::accumulator_as_A>(accumulator.layout(), typename Mma::OperandC{},
                                                                  typename Next::OperandA{});
  auto const holder = get<0>(plan);
  auto const place = get<1>(plan);
  auto const choices = get<2>(plan);
  auto gathered = make_tensor<Value>(make_shape(shape<1, 0>(place), shape<1, 1, 0>(place), shape<1, 1, 1>(place)));
  detail::repeat(size(gathered), [&](int i) {
    if constexpr (decltype(get<3>(plan) == _1{})::value) {
      gathered(i) = accumulator(place(_0{}, i));
    } else {
      // A register cannot be indexed at run time, so each one that some lane wants makes the trip.
      unsigned const lanes = detail::tiling_lanes(mine);
      int const thread = int(mine.thread);
      Value kept{};
      detail::repeat(size(choices), [&](int choice) {
        Value const offered = accumulator(place(_0{}, i) + choices(choice));
        auto const taken = Value(__shfl_sync(lanes, offered, int(holder(thread, i))));
        if (choice == 0 || place(thread, _0{}) == choices(choice)) kept = taken;
      });
      gathered(i) = kept;
    }
  });
  return convert<typename Next::ValTypeA>(gathered);
}

/// The same, when the next product has the same TiledMMA.
/// @code
/// gemm(mma, accumulator_as_A(mine, scores), values, output);
/// @endcode
template <TiledMmaLike Mma, Integral Index, TensorLike Fragment>
TILEWORK_DEVICE auto accumulator_as_A(ThrMMA<Mma, Index> const& mine, Fragment const& accumulator) {
  return accumulator_as_A(mine, accumulator, Mma{});
}

}  // namespace tilework
