// The fitted kernel: a warp-specialised Hopper GEMM whose tile, cluster, roles and schedule are all arguments. The
// planner can thus fit them to each problem, and a program still compiles only a few kernels.
#pragma once

#include "../../parts/any_width_loop.hpp"
#include "epilogue.hpp"
#include "reduction.hpp"

namespace tilework::detail {

static_assert(fitted_depth == sized_depth);

/// The constants and parts of one kernel. This is the form for 16-bit inputs; scaled and grouped products have their
/// own.
template <class Element, bool AAlongK, bool BAlongK, Build Kind, int Widest = widths_of(Kind, BAlongK).widest>
struct FittedForm {
  using Input = Element;
  using A = SizedSource<AAlongK>;
  using B = SizedSource<BAlongK>;
  static constexpr bool light = Kind == Build::light;
  static constexpr Widths widths = widths_of(Kind, BAlongK);
  static constexpr int blocks = blocks_of(Kind), widest = Widest;
  using Loop = AnyWidthLoop<Input, AAlongK, BAlongK, blocks, widths.narrowest, widest, widths.step>;
  using Accumulator = typename Loop::Accumulator;
  using Work = ClusterWorkList;
  static constexpr Build build = Kind;
  static constexpr Promotion promotion = Promotion::none;
  static constexpr int consumers = light ? 1 : 2;
  static constexpr int consumer_registers = blocks > 1 ? 240 : 232;
  /// The threads after the producers' warps, which bring by cp.async what TMA cannot.
  static constexpr int feeders = 0;
  /// Only whole warpgroups can give up registers.
  static constexpr int threads =
      consumers * warpgroup_size + (light ? SizedRing::producers * warp_size : warpgroup_size);
};

/// A form that promotes its sums runs its loop through its own `multiply`, which knows the call's scales.
template <class Form>
concept PromotingForm = Form::promotion != Promotion::none;

/// The producer of A, or of B. It finds its first item while the block is still setting up its mbarriers.
template <class Form>
class FittedProducer {
 public:
  TILEWORK_DEVICE FittedProducer(typename Form::A const& a, typename Form::B const& b, bool for_a)
      : a_(a), b_(b), for_a_(for_a) {}

  TILEWORK_DEVICE void prepare(SizedRing const& ring, typename Form::Work const& work) {
    item_ = work.item(0);
    duty_ = ring.duty_for(for_a_);
    if (elect_one_sync()) with_source([&](auto const& source) { ring.prefetch(source, duty_, item_, row()); });
  }

  /// By one thread.
  TILEWORK_DEVICE void run(SizedRing const& ring, typename Form::Work const& work) {
    wait_for_previous_kernel();
    SizedStage stage;
    for (int turn = 1;; ++turn) {
      with_source(
          [&](auto const& source) { ring.produce(source, duty_, item_, row(), for_a_ ? 0 : a_.bytes(), stage); });
      if (!work.has(turn)) break;
      item_ = work.item(turn);
    }
    release_next_kernel();  // any sooner, and what it prefetches could leave L2 again before it is used
    if (for_a_) ring.await_releases(stage);
  }

 private:
  template <class Use>
  TILEWORK_DEVICE void with_source(Use const& use) const {
    for_a_ ? use(a_) : use(b_);
  }
  TILEWORK_DEVICE int row() const { return for_a_ ? item_.row : item_.column; }

  typename Form::A const& a_;
  typename Form::B const& b_;
  bool for_a_;
  SizedRing::Duty duty_{};
  WorkItem item_{};
};

/// The number of threads that call `feed_fitted`.
template <class Form, class Call>
TILEWORK_DEVICE int feeders_of(Call const& call) {
  return has_slots(Form::promotion) || gathers(call) ? Form::feeders : 0;
}

/// A feeder's whole job. `thread` is its number among them.
template <class Form, class Call>
TILEWORK_DEVICE void feed_fitted(Call const& call, SizedRing const& ring, typename Form::Work const& work,
                                 FittedTile const& tile, int thread) {
  wait_for_previous_kernel();
  SizedStage stage;
  for (int turn = 0; work.has(turn); ++turn) Form::feed(call, ring, tile, work.item(turn), stage, thread);
  cp_async_wait<0>();
}

/// A warpgroup's part of its team's item.
TILEWORK_DEVICE WorkItem own_part(WorkItem item, FittedTile const& tile, int member) {
  item.row += tile.first_row(member);
  item.rows_left -= tile.first_row(member);
  item.column += tile.first_column(member);
  item.columns_left = min(item.columns_left - tile.first_column(member), tile.width);
  item.slot = item.slot * tile.warpgroups + member;
  return item;
}

/// With two teams, a warpgroup waits for its first stage only once the other has seen its own last, since an mbarrier
/// tells only two phases apart. A named barrier for each passes that news on.
template <class Form, class Call, class Ring, class Work>
TILEWORK_DEVICE void consume_fitted(Call const& call, Ring const& ring, Work const& work, FittedTile const& tile,
                                    ChunkStore const& store, int warp, std::uint64_t* sums_arrived,
                                    typename Form::Accumulator& sums) {
  using Epilogue = FittedEpilogue<Form, Call>;
  int const warpgroup = Form::light ? 0 : warp / (warpgroup_size / warp_size);
  constexpr bool may_alternate = !Form::light && !PromotingForm<Form> && !GroupedCall<Call>;
  bool const alternates = may_alternate && tile.teams == 2;
  int const member = alternates ? 0 : warpgroup;
  typename Form::Loop loop(ring, tile.first_row(member), tile.rows(), tile.first_column(member));
  if constexpr (PromotingForm<Form>) loop.use_slots(tile.scales_offset(), tile.scale_bytes);
  Epilogue epilogue(call, tile, store, ring.memory(), warp);

  sums.clear();
  bool more = true;
  for (int turn = 0; more; ++turn) {
    WorkItem const item = own_part(work.item(turn), tile, int(opaque(member)));
    more = work.has(turn + 1);
    if constexpr (may_alternate) {
      if (alternates && turn % 2 != warpgroup) {
        loop.skip(item.steps);
        continue;
      }
    }
    ChunkSet chunks = Chunks<Form>::within(item.rows_left, item.columns_left);
    wait_for_previous_kernel();
    call.output(item).template prefetch<ChunkTeam>(Form::blocks * chunk_side, tile.width);
    if constexpr (GroupedCall<Call>) epilogue.look_up_rows(item);
    if (item.parts == 1 && (more || alternates || epilogue.fetches_last_tile_ahead())) epilogue.prepare(item, chunks);
    if (item.steps > 0) {
      if (alternates && turn > 0) named_barrier_sync(Epilogue::first_free_barrier + warpgroup, 2 * warpgroup_size);
      int const width = GroupedCall<Call> ? round_up(item.columns_left, 8) : tile.width;
      if constexpr (PromotingForm<Form>) {
        Form::multiply(loop, sums, call, item, width);
      } else {
        loop.run(sums, item.steps, width, alternates && more ? Epilogue::first_free_barrier + (warpgroup ^ 1) : 0);
      }
    } else {
      sums.clear();  // K is 0
    }
    if constexpr (!GroupedCall<Call>) {
      // Without `opaque`, all that these rare ways compute would be kept in registers from the start.
      FittedReduction<Form> const reduction(tile, ring, int(opaque(member)));
      if (work.cluster().depth > 1)
        chunks = reduction.within_cluster(sums, chunks, work.cluster().depth, sums_arrived[member]);
      if (item.parts > 1) [[unlikely]]
        chunks = reduction.through_workspace(sums, chunks, item, call.partial);
    }
    if (!more && !alternates && !epilogue.fetches_last_tile_ahead()) epilogue.move_into_stages(int(opaque(member)));
    epilogue.run(sums, item, chunks);
  }
  Epilogue::await();
}

template <class Form, class Call, class File>
__global__ void __launch_bounds__(Form::threads, Form::light ? 2 : 1)
    fitted_kernel(TILEWORK_DETAIL_GRID_CONSTANT Call const call,
                  TILEWORK_DETAIL_GRID_CONSTANT typename Form::Work const work,
                  TILEWORK_DETAIL_GRID_CONSTANT FittedTile const tile,
                  TILEWORK_DETAIL_GRID_CONSTANT typename Form::A const a,
                  TILEWORK_DETAIL_GRID_CONSTANT typename Form::B const b,
                  TILEWORK_DETAIL_GRID_CONSTANT ChunkStore const store) {
  if constexpr (compiles_bodies && compiled_for_sm90a) {
    typename Form::Accumulator sums;
    char* const memory = sized_shared_memory();
    ClusterShape const& cluster = work.cluster();
    auto* const barriers = reinterpret_cast<std::uint64_t*>(memory + tile.barriers_offset());
    SizedRing const ring(memory, barriers + 2, tile.stages, tile.stage_bytes(), cluster, work.member(blockIdx),
                         gathers(call));
    ring.spoil_in_simulator();
    int const warp = __shfl_sync(~0U, int(threadIdx.x / warp_size), 0);
    constexpr int consumer_warps = Form::consumers * warpgroup_size / warp_size;
    bool const produces = consumer_warps <= warp && warp < consumer_warps + SizedRing::producers;
    if (warp < consumer_warps && elect_one_sync()) {
      if (warp >= consumer_warps - 2 && cluster.depth > 1) initialize_barrier(barriers[warp % 2], 1);
      ring.initialize(warp, consumer_warps, tile.warpgroups * warpgroup_size / warp_size, feeders_of<Form>(call),
                      has_slots(Form::promotion));
    }
    if (cluster.tiles() > 1) cluster_arrive_relaxed();
    bool has_work = true;
    if constexpr (GroupedCall<Call>) has_work = work.read_groups();
    FittedProducer<Form> producer(a, b, warp == consumer_warps);
    if (produces && has_work) producer.prepare(ring, work);
    cluster.tiles() > 1 ? cluster_wait() : __syncthreads();
    if (!has_work) return;

    if (warp >= consumer_warps) {
      if constexpr (!Form::light) warpgroup_reg_dealloc<3 * 168 - 2 * Form::consumer_registers>();
      if (produces) {
        if (elect_one_sync()) producer.run(ring, work);
      } else if constexpr (Form::feeders > 0) {
        if (feeders_of<Form>(call) > 0) feed_fitted<Form>(call, ring, work, tile, int(threadIdx.x % Form::feeders));
      }
    } else {
      if constexpr (!Form::light) warpgroup_reg_alloc<Form::consumer_registers>();
      if (warp == 1 && store.usable && elect_one_sync()) {
        prefetch_tma_descriptor(&store.whole);
        if (tile.width % chunk_side != 0) prefetch_tma_descriptor(&store.inner);
      }
      if (warp < tile.consumers() * warpgroup_size / warp_size)
        consume_fitted<Form>(call, ring, work, tile, store, warp, barriers, sums);
    }
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail
