// A ring of stages in shared memory, each with one tile from every source, and the mbarriers that guard them.
#pragma once

#include "../../atom/hopper/pipeline.hpp"
#include "../../layout/tensor.hpp"
#include "team.hpp"
#include "work_list.hpp"

namespace tilework {

/// What one stage holds of a source: elements of type `Element` in the static layout `Stage`. A load delivers `bytes`
/// to a stage's mbarrier.
template <class T>
concept StageTileLike = LayoutLike<typename T::Stage> && requires {
  typename T::Element;
  { T::bytes } -> std::convertible_to<int>;
};

namespace detail {

template <StageTileLike T>
using StageTensor = decltype(make_tensor(make_smem_ptr(declval<typename T::Element*>()), typename T::Stage{}));

}  // namespace detail

/// Something that fills its tile of a stage. `load(item, k, tile, barrier)` is called by one thread, and starts the
/// copies for the item's step that begins at `k`. `prefetch()` is called once, before the previous kernel has ended.
template <class S>
concept SourceLike =
    StageTileLike<S> && requires(S const source, WorkItem item, detail::StageTensor<S> tile, std::uint64_t barrier) {
      source.load(item, 0, tile, barrier);
      source.prefetch();
    };

/// A view of `Stages` stages and their mbarriers. In a cluster, a stage is refilled only once all `Cluster` blocks have
/// released it, so a source may multicast.
template <int Stages, int Cluster, StageTileLike... Tiles>
class StageRing {
  /// From one stage of a source to the next. TMA needs 128 bytes, and a swizzled tile is a multiple of its pattern.
  template <class Tile>
  static constexpr int stride = round_up(int(sizeof(typename Tile::Element)) * cosize_v<typename Tile::Stage>, 128);

  /// Where the stages of source `index` start. They lie together, from a multiple of the longest swizzle pattern.
  TILEWORK_HOST_DEVICE static constexpr int offset_of(int index) {
    int const strides[] = {stride<Tiles>...};
    int offset = 0;
    for (int i = 0; i < index; ++i) offset += (Stages * strides[i] + 1023) / 1024 * 1024;
    return offset;
  }

 public:
  using Pipeline = TmaPipeline<Stages, Cluster>;
  /// A place in the ring.
  using Stage = PipelineState<Stages>;
  static constexpr int stages = Stages;
  static constexpr int cluster = Cluster;
  static constexpr int tile_count = sizeof...(Tiles);
  /// What the loads of one stage deliver.
  static constexpr int stage_bytes = (Tiles::bytes + ...);
  /// The shared memory of all stages.
  static constexpr int bytes = offset_of(sizeof...(Tiles));

  /// What a ring views, for a kernel's dynamic shared memory.
  struct Storage {
    alignas(1024) char memory[bytes];
    Pipeline pipeline;
  };

  /// `memory` has `bytes`, and is aligned to 1024.
  TILEWORK_DEVICE StageRing(void* memory, Pipeline& pipeline)
      : memory_(static_cast<char*>(memory)), pipeline_(pipeline) {}
  TILEWORK_DEVICE explicit StageRing(Storage& storage) : StageRing(storage.memory, storage.pipeline) {}

  TILEWORK_DEVICE Pipeline& pipeline() const { return pipeline_; }

  /// A stage's tile of each source, as a tuple of tensors.
  TILEWORK_DEVICE auto tiles(Stage stage) const { return tiles(stage, detail::IndicesTo<sizeof...(Tiles)>{}); }

  /// The producer's whole job, for one thread: loads every step of the block's items, as far ahead of the consumers as
  /// there are stages. `work` is a `WorkList`.
  template <class Work, SourceLike... Sources>
    requires(sizeof...(Sources) == sizeof...(Tiles))
  TILEWORK_DEVICE void produce(Work const& work, Sources const&... sources) const {
    Stage stage;
    for (int turn = 0; work.has(turn); ++turn) {
      WorkItem const item = work.item(turn);
      TILEWORK_NO_UNROLL
      for (int step = 0; step < item.steps; ++step, ++stage) {
        std::uint64_t& landed = pipeline_.producer_acquire(stage, stage_bytes);
        load(item, item.first_k + step * work.tile_depth(), stage, landed, detail::IndicesTo<sizeof...(Tiles)>{},
             sources...);
      }
    }
    if constexpr (Cluster > 1) pipeline_.producer_tail(stage);
  }

 private:
  template <class Tile, int I>
  TILEWORK_DEVICE auto tile(Stage stage) const {
    constexpr int first = offset_of(I);
    auto* const data = reinterpret_cast<typename Tile::Element*>(memory_ + first + stage.index * stride<Tile>);
    return make_tensor(make_smem_ptr(data), typename Tile::Stage{});
  }

  template <int... I>
  TILEWORK_DEVICE auto tiles(Stage stage, detail::Indices<I...>) const {
    return make_tuple(tile<Tiles, I>(stage)...);
  }

  template <int... I, class... Sources>
  TILEWORK_DEVICE void load(WorkItem const& item, int k, Stage stage, std::uint64_t& landed, detail::Indices<I...>,
                            Sources const&... sources) const {
    (sources.load(item, k, tile<Tiles, I>(stage), landed), ...);
  }

  char* memory_;
  Pipeline& pipeline_;
};

/// A producer's way through a ring, for a kernel whose loads `StageRing::produce` cannot describe. One thread uses it.
template <class Ring>
class StageWriter {
 public:
  TILEWORK_DEVICE explicit StageWriter(Ring const& ring) : ring_(ring) {}

  /// Waits until the next stage is free, and calls `load(landed, tiles...)`, which must bring the bytes of all its
  /// tiles to the mbarrier `landed`.
  template <class Load>
  TILEWORK_DEVICE void fill(Load const& load) {
    std::uint64_t& landed = ring_.pipeline().producer_acquire(next_, Ring::stage_bytes);
    call(load, landed, detail::IndicesTo<Ring::tile_count>{});
    ++next_;
  }

  /// The same for a further thread that brings some of those bytes to every stage, where one could not keep up.
  template <class Load>
  TILEWORK_DEVICE void help_fill(Load const& load) {
    wait_barrier(ring_.pipeline().empty[next_.index], next_.phase ^ 1);
    call(load, ring_.pipeline().full[next_.index], detail::IndicesTo<Ring::tile_count>{});
    ++next_;
  }

 private:
  template <class Load, int... I>
  TILEWORK_DEVICE void call(Load const& load, std::uint64_t& landed, detail::Indices<I...>) const {
    load(landed, get<I>(ring_.tiles(next_))...);
  }

  Ring ring_;
  typename Ring::Stage next_;
};

/// A team's way through a ring. All its threads make the same calls: one `wait` and one release for each step.
template <class Ring, TeamLike Team>
class StageReader {
 public:
  using Stage = typename Ring::Stage;

  TILEWORK_DEVICE explicit StageReader(Ring const& ring) : ring_(ring) {}

  /// Waits until the next stage has landed, and returns its place.
  TILEWORK_DEVICE Stage wait() {
    ring_.pipeline().consumer_wait(next_);
    Stage const stage = next_;
    ++next_;
    return stage;
  }

  /// The stage's tile of each source, as a tuple of tensors.
  TILEWORK_DEVICE auto tiles(Stage stage) const { return ring_.tiles(stage); }

  /// Lets the producer refill the stage, once this warp's loads from it and its wgmmas on it are complete. The fence
  /// orders plain loads before TMA's writes.
  TILEWORK_DEVICE void release(Stage stage) const {
    fence_view_async_shared();
    __syncwarp();
    release_after_wgmma(stage);
  }
  /// The same without the fence, if nothing but wgmma has read the stage.
  TILEWORK_DEVICE void release_after_wgmma(Stage stage) const {
    ring_.pipeline().consumer_release(stage, int(Team::index() % warp_size));
  }

  /// Passes over stages that another team reads.
  TILEWORK_DEVICE void skip(int steps) {
    auto const index = unsigned(next_.index + steps);
    next_ = {int(index % Ring::stages), next_.phase ^ int(index / Ring::stages % 2)};
  }

 private:
  Ring ring_;
  Stage next_;
};

}  // namespace tilework
