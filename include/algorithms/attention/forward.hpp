// The forward kernel on Hopper, for prompts and for decoding alike. One thread loads tiles of Q, K and V, and each
// warpgroup takes 64 rows of queries through the keys.
//
// A `Job` says what the items are. It has `rules`, the number of `loaders`, a type `Item` that is a `QueryTile`, and
// these functions:
// - `prepare()` prefetches what it may while the previous kernel still runs.
// - `begin()`, called by a whole warp, gives the block's place among the items. `find(place, item)` fills the next
//   item, or returns false if there is none.
// - `prefetch_queries(item)` and `load_queries(item, landed, tile)`.
// - `locate_keys(item, key, loader)` says where a warp's share of a tile lies, for `load_keys(k or v, location, landed,
//   tile)`.
// - `trim_values(tile, keys)` zeroes a tile's rows from `keys` on, unless the load has.
// - `row_of(item, row)` gives the `ScoreRow`.
// - `store(item, mine, output, logarithms)`.
#pragma once

#include "../../atom/hopper/wgmma.hpp"
#include "../../atom/overlap.hpp"
#include "../accumulator_as_a.hpp"
#include "../gemm.hpp"
#include "../parts/bodies.hpp"
#include "../parts/item_queue.hpp"
#include "../parts/tma_source.hpp"
#include "../parts/turns.hpp"
#include "../parts/warpgroup_team.hpp"
#include "../staging.hpp"
#include "scores.hpp"

namespace tilework::detail::attention {

/// `Chosen` has the constants of `PromptChoices`.
template <class T, int Features, class Chosen>
struct ForwardTiling {
  using Element = T;
  static constexpr int features = Features, warpgroups = Chosen::warpgroups;
  static constexpr int queries = 64 * warpgroups, keys = Chosen::keys;
  static constexpr bool queries_in_registers = Chosen::queries_in_registers;
  static constexpr int threads = (warpgroups + 1) * warpgroup_size;
  /// The longest `Run` of `ScoreRules::vary` with which nothing spills.
  static constexpr int variant_run = warpgroups == 1 ? 16 : one_run;

  using Team = WarpgroupTeam<warpgroups>;
  using Turns = WarpgroupTurns<warpgroups, Team::first_free_barrier>;
  using Stacked = Layout<Shape<Int<warpgroups>, _1>>;
  using ScoreMma = decltype(make_tiled_mma(SM90_WGMMA<keys, float, T, T, queries_in_registers>{}, Stacked{}));
  using ValueMma = decltype(make_tiled_mma(SM90_64xNxK_RS<Features, float, T>{}, Stacked{}));
  using Queries = TmaTile<T, queries, Features, Follows::row>;
  using Keys = TmaTile<T, keys, Features, Follows::column>;
  using QueryRing = StageRing<Chosen::query_stages, 1, Queries>;
  using KeyRing = StageRing<Chosen::stages, 1, Keys>;
};

template <class T, class Item>
struct ForwardStorage {
  using QueryRing = typename T::QueryRing;
  using KeyRing = typename T::KeyRing;
  alignas(1024) char q[QueryRing::bytes], k[KeyRing::bytes], v[KeyRing::bytes];
  typename QueryRing::Pipeline q_pipeline;
  typename KeyRing::Pipeline k_pipeline, v_pipeline;
  ItemQueue<Item> items;
};

template <class T, class Job, class Place, class Storage>
TILEWORK_DEVICE void produce_forward(Job const& job, Place place, Storage& shared) {
  using Item = typename Job::Item;
  typename ItemQueue<Item>::Writer items(shared.items);
  StageWriter queries(typename T::QueryRing(shared.q, shared.q_pipeline));
  StageWriter keys(typename T::KeyRing(shared.k, shared.k_pipeline));
  StageWriter values(typename T::KeyRing(shared.v, shared.v_pipeline));
  Item item{};
  auto const load_queries = [&] {
    queries.fill([&](std::uint64_t& landed, auto const& to) { job.load_queries(item, landed, to); });
  };
  // Unless the queries have room, they wait in L2 until the item before has its last scores.
  constexpr bool has_room = T::queries_in_registers || T::QueryRing::stages > 1;
  auto const announce = [&] {
    if (!job.find(place, item)) return false;
    items.push(item);
    has_room ? load_queries() : job.prefetch_queries(item);
    return true;
  };
  for (bool more = announce(); more;) {
    int key = item.last_key;
    TILEWORK_NO_UNROLL
    for (bool first = true, last = false; !last; first = false) {
      auto const tile = job.locate_keys(item, key, 0);
      key = item.template shown_up_to<T::keys>(key - T::keys, job.rules);
      last = key < item.first_key;
      keys.fill([&](std::uint64_t& landed, auto const& to) { job.load_keys(job.k, tile, landed, to); });
      if (!has_room && first) load_queries();
      // The values' stage is free a step later than the keys', which leaves time to find the next item.
      if (last) more = announce();
      values.fill([&](std::uint64_t& landed, auto const& to) { job.load_keys(job.v, tile, landed, to); });
    }
  }
  items.close();
  release_next_kernel();
}

/// A further warp of the producer, for a job whose tiles take many loads.
template <class T, class Job, class Storage>
TILEWORK_DEVICE void help_produce(Job const& job, Storage& shared, int loader) {
  using Item = typename Job::Item;
  typename ItemQueue<Item>::Reader items(shared.items);
  StageWriter keys(typename T::KeyRing(shared.k, shared.k_pipeline));
  StageWriter values(typename T::KeyRing(shared.v, shared.v_pipeline));
  while (Item const* const next = items.pop()) {
    Item const item = *next;
    items.release(next);
    if (!elect_one_sync()) continue;
    TILEWORK_NO_UNROLL
    for (int key = item.last_key; key >= item.first_key;
         key = item.template shown_up_to<T::keys>(key - T::keys, job.rules)) {
      auto const tile = job.locate_keys(item, key, loader);
      keys.help_fill([&](std::uint64_t& landed, auto const& to) { job.load_keys(job.k, tile, landed, to); });
      values.help_fill([&](std::uint64_t& landed, auto const& to) { job.load_keys(job.v, tile, landed, to); });
    }
  }
}

/// A warpgroup's work. The scores of each tile are computed beside the weighted values of the tile before, also where
/// that belongs to the item before, and its softmax runs beside the other warpgroups' products.
template <class T, class Job, class Storage>
TILEWORK_DEVICE void consume_forward(Job const& job, Storage& shared) {
  using Item = typename Job::Item;
  using Team = typename T::Team;
  typename ItemQueue<Item>::Reader items(shared.items);
  StageReader<typename T::QueryRing, Team> queries({shared.q, shared.q_pipeline});
  StageReader<typename T::KeyRing, Team> keys({shared.k, shared.k_pipeline});
  StageReader<typename T::KeyRing, Team> values({shared.v, shared.v_pipeline});
  typename T::ScoreMma score_mma;
  score_mma.accumulate_ = GMMA::ScaleOut::Zero;
  typename T::ValueMma const value_mma;
  auto const mine = score_mma.get_slice(Team::index());
  auto const my_output = value_mma.get_slice(Team::index());
  auto const ours = score_mma.get_slice(Team::first_of_warpgroup());

  Item const* item = items.pop();
  if (item == nullptr) return;
  typename T::Turns const turns;
  Tensor scores = partition_fragment_C(score_mma, Shape<Int<T::queries>, Int<T::keys>>{});
  Tensor output = partition_fragment_C(value_mma, Shape<Int<T::queries>, Int<T::features>>{});
  decltype(accumulator_as_A(mine, scores, value_mma)) weights;
  Tensor held_queries = ours.partition_fragment_A(get<0>(queries.tiles({})));
  OnlineSoftmax<2> softmax;
  typename T::QueryRing::Stage query_stage;
  typename T::KeyRing::Stage key_stage, value_stage;  // NOLINT(readability-isolate-declaration)
  int key = 0;
  int keys_left = 0;  // from the start of the weights' tile on

  auto const begin_item = [&] {
    key = item->last_key;
    query_stage = queries.wait();
    if constexpr (T::queries_in_registers) {
      Tensor tile = get<0>(queries.tiles(query_stage));
      auto const reader = make_shared_reader_A(score_mma, tile.layout());
      auto const my_reader = reader.get_slice(Team::index());
      copy(reader, my_reader.partition_S(tile), my_reader.retile_D(held_queries));
      warpgroup_fence_operand(held_queries);
      queries.release(query_stage);
    }
  };
  auto const start_scores = [&] {
    key_stage = keys.wait();
    Tensor of_keys = ours.partition_B(get<0>(keys.tiles(key_stage)));
    turns.take();
    warpgroup_arrive();
    if constexpr (T::queries_in_registers) {
      gemm(score_mma, held_queries, of_keys, scores);
    } else {
      // The shuffle keeps the queries' many descriptors from being held through the loop, where a variant needs room.
      auto stage = query_stage;
      if constexpr (decltype(Job::rules)::varies) stage.index = __shfl_sync(~0U, stage.index, 0);
      gemm(score_mma, ours.partition_A(get<0>(queries.tiles(stage))), of_keys, scores);
    }
    warpgroup_commit_batch();
  };
  auto const start_values = [&] {
    value_stage = values.wait();
    job.trim_values(get<0>(values.tiles(value_stage)), keys_left);
    warpgroup_fence_operand(output);
    warpgroup_fence_operand(weights);
    warpgroup_arrive();
    gemm(value_mma, weights, value_mma.get_slice(_0{}).partition_B(select<1, 0>(get<0>(values.tiles(value_stage)))),
         output);
    warpgroup_commit_batch();
  };
  // Once the scores are complete.
  auto const weigh = [&](Span plain, int first_key) TILEWORK_DETAIL_INLINED {
    warpgroup_fence_operand(scores);
    keys.release_after_wgmma(key_stage);
    int const next = item->template shown_up_to<T::keys>(key - T::keys, job.rules);
    if (!T::queries_in_registers && next < first_key) queries.release_after_wgmma(query_stage);
    auto const row_of = [&](int row) { return job.row_of(*item, row); };
    item->template adjust<T::variant_run>(mine, scores, job.rules, row_of, key, plain);
    softmax.weigh(mine, scores, job.rules.exponent_scale);
    warpgroup_fence_operand(scores);
    keys_left = item->sequence.keys() - key;
    key = next;
  };
  auto const await_values = [&] {
    warpgroup_wait<0>();
    warpgroup_fence_operand(output);
    values.release_after_wgmma(value_stage);
  };
  auto const finish = [&](Item const* done, OnlineSoftmax<2> const& sums) {
    Tensor logarithms = sums.finish(my_output, output);
    job.store(*done, my_output, output, logarithms);
    items.release(done);
  };

  begin_item();
  start_scores();
  turns.pass();
  warpgroup_wait<0>();
  weigh(item->plain, item->first_key);
  while (true) {
    clear(output);
    weights = accumulator_as_A(mine, scores, value_mma);
    Span const plain = item->plain;
    int const first_key = item->first_key;
    TILEWORK_NO_UNROLL
    while (key >= first_key) {  // NOLINT(bugprone-infinite-loop): `weigh` moves it
      start_scores();
      start_values();
      turns.pass();
      warpgroup_wait<1>();
      weigh(plain, first_key);
      await_values();
      softmax.rescale(value_mma, output);
      weights = accumulator_as_A(mine, scores, value_mma);
    }

    Item const* const next = items.pop();
    if (next == nullptr) break;
    Item const* const done = item;
    OnlineSoftmax<2> const sums = softmax;
    item = next;
    softmax = {};
    begin_item();
    start_scores();
    start_values();
    turns.pass();
    warpgroup_wait<1>();
    weigh(item->plain, item->first_key);
    await_values();
    finish(done, sums);
  }
  start_values();
  await_values();
  finish(item, softmax);
  turns.finish();
}

template <class T, class Job, class File>
__global__ void __launch_bounds__(T::threads, 1) attention_kernel(TILEWORK_DETAIL_GRID_CONSTANT Job const job) {
  if constexpr (compiles_bodies && compiled_for_sm90a) {
    auto& shared = *dynamic_shared_memory<ForwardStorage<T, typename Job::Item>>();
    if (threadIdx.x == 0) {
      constexpr int warps = T::Team::size / warp_size;
      shared.items.initialize(warps + Job::loaders - 1);
      shared.q_pipeline.initialize(warps);
      shared.k_pipeline.initialize(warps);
      shared.v_pipeline.initialize(warps);
    }
    __syncthreads();
    if (threadIdx.x == T::Team::size) job.prepare();
    wait_for_previous_kernel();
    if (warpgroup_number() == T::warpgroups) {
      if constexpr (T::warpgroups > 1) warpgroup_reg_dealloc<T::warpgroups == 2 ? 40 : 32>();
      int const loader = __shfl_sync(~0U, int(threadIdx.x % warpgroup_size / warp_size), 0);
      if (loader == 0) {
        auto const place = job.begin();
        if (elect_one_sync()) produce_forward<T>(job, place, shared);
      }
      if constexpr (Job::loaders > 1) {
        if (0 < loader && loader < Job::loaders) help_produce<T>(job, shared, loader);
      }
    } else {
      if constexpr (T::warpgroups > 1) warpgroup_reg_alloc<T::warpgroups == 2 ? 232 : 160>();
      consume_forward<T>(job, shared);
    }
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail::attention
