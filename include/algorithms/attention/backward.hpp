// The backward kernel on Hopper. With X₁, X₂ the arrays of the side that a block keeps and Y₁, Y₂ the other's, a step
// is
//
//   P = 2^(X₁ Y₁ᵀ − exponent)     dS = P ∘ (X₂ Y₂ᵀ − delta)     dX₁ += dS Y₁     and for keys     dV += P dO
//
// The scores have the kept side as their rows, so P and dS feed the last two products from registers.
#pragma once

#include "../../atom/overlap.hpp"
#include "../accumulator_as_a.hpp"
#include "../parts/bodies.hpp"
#include "../parts/warpgroup_team.hpp"
#include "../store_rows.hpp"
#include "backward_job.hpp"
#include "query_sums.hpp"

namespace tilework::detail::attention {

/// The weights on their way from the warpgroup that has dV to the one that has dK.
template <class T>
struct SharedWeights {
  using OfThreads = Layout<Shape<Shape<_4, Int<T::columns / 8>>, _128>, Stride<Stride<_1, _512>, _4>>;
  struct Storage {
    alignas(16) float weights[2][cosize_v<OfThreads>];
  };
  struct Barriers {
    std::uint64_t full[2], empty[2];

    TILEWORK_DEVICE void initialize() {
      for (int i = 0; i < 2; ++i)
        initialize_barrier(full[i], warpgroup_size), initialize_barrier(empty[i], warpgroup_size);
    }
  };
};

struct NothingShared {
  struct Storage {};
  struct Barriers {
    TILEWORK_DEVICE static void initialize() {}
  };
};

template <class T>
struct BackwardStorage {
  using Between = std::conditional_t<T::pass == Pass::all, QuerySums<T>,
                                     std::conditional_t<T::pass == Pass::split_keys, SharedWeights<T>, NothingShared>>;
  alignas(1024) char kept[T::KeptRing::bytes], streamed[T::Ring::bytes];
  typename Between::Storage between;
  typename Between::Barriers between_barriers;
  typename T::KeptRing::Pipeline kept_pipeline;
  typename T::Ring::Pipeline pipeline;
  ItemQueue<BackwardItem> items;
};

/// A warpgroup's work.
template <class T, class Variant>
class BackwardConsumer {
  using Team = WarpgroupTeam<T::rows / 64, 128 / T::rows>;
  using Stage = typename T::Ring::Stage;
  using Scores = decltype(partition_fragment_C(typename T::ScoreMma{}, Shape<Int<T::rows>, Int<T::columns>>{}));
  using Sums = decltype(partition_fragment_C(typename T::GradientMma{}, Shape<Int<T::rows>, Int<T::features>>{}));

 public:
  TILEWORK_DEVICE BackwardConsumer(BackwardJob<T, Variant> const& job, BackwardStorage<T>& shared)
      : job_(job),
        shared_(shared),
        items_(shared.items),
        kept_({shared.kept, shared.kept_pipeline}),
        ring_({shared.streamed, shared.pipeline}),
        first_thread_(Team::first_of_warpgroup()) {}

  /// A pass in which the warpgroup has 64 rows to itself. `queries` is the `QuerySums` of `Pass::all`.
  template <class Queries>
  TILEWORK_DEVICE void run(Queries queries) {
    while (begin_item()) {
      Sums first, second;  // NOLINT(readability-isolate-declaration)
      clear(first);
      clear(second);
      job_.for_each_step(*item_, [&](int head, int column) { step(head, column, first, second, queries); });
      if constexpr (T::pass == Pass::all) queries.finish_item(get<0>(kept_.tiles({})));
      kept_.release_after_wgmma({});
      store<0>(first);
      if constexpr (T::keeps_keys) store<1>(second);
      items_.release(item_);
    }
    if constexpr (T::pass == Pass::all) tma_store_wait<0>();
  }

  /// `Pass::split_keys`. The warpgroup with `Which` 0 has dK, and the other has dV and the weights.
  template <int Which>
  TILEWORK_DEVICE void run_split() {
    auto& barriers = shared_.between_barriers;
    PipelineState<2> buffer;
    while (begin_item()) {
      Sums sums;
      clear(sums);
      job_.for_each_step(*item_, [&](int head, int column) {
        Stage const stage = ring_.wait();
        Scores scores, passed;  // NOLINT(readability-isolate-declaration)
        Tensor mine = make_tensor(make_smem_ptr(shared_.between.weights[buffer.index]),
                                  typename SharedWeights<T>::OfThreads{})(_, Team::index());
        warpgroup_arrive();
        start_scores<1 - Which>(stage, scores);
        if constexpr (Which == 1) {
          warpgroup_wait<0>();
          fill(passed, 1.F);
          weigh(stage, head, column, scores, passed);
          multiply(passed, scores);
          wait_barrier(barriers.empty[buffer.index], buffer.phase ^ 1);
          copy(AutoVectorizingCopy{}, make_tensor(passed.data(), size(passed)), mine);
          arrive_barrier(barriers.full[buffer.index]);
        } else {
          await_gradient(stage, scores);
          wait_barrier(barriers.full[buffer.index], buffer.phase);
          copy(AutoVectorizingCopy{}, mine, make_tensor(passed.data(), size(passed)));
          arrive_barrier(barriers.empty[buffer.index]);
          multiply(scores, passed);
        }
        ++buffer;
        Tensor operand = as_operand(scores);
        warpgroup_arrive();
        start_sums<Which>(stage, operand, sums);
        fence_statistics();
        warpgroup_wait<0>();
        warpgroup_fence_operand(sums);
        release(stage);
      });
      kept_.release_after_wgmma({});
      store<Which>(sums);
      items_.release(item_);
    }
  }

 private:
  TILEWORK_DEVICE static auto mine() { return typename T::ScoreMma{}.get_slice(Team::index()); }

  template <class Queries>
  TILEWORK_DEVICE void step(int head, int column, Sums& first, Sums& second, Queries& queries) {
    Stage const stage = ring_.wait();
    Scores weights, gradient;  // NOLINT(readability-isolate-declaration)
    warpgroup_arrive();
    start_scores<0>(stage, weights);
    start_scores<1>(stage, gradient);
    // A variant's slope goes into the gradient as the weights are computed. Otherwise they need not wait for it.
    // One wait must not follow the other: ptxas would reserve the gradient's registers until the second.
    ChangesScores<Variant> ? await_gradient(stage, gradient) : warpgroup_wait<1>();
    weigh(stage, head, column, weights, gradient);
    if constexpr (!ChangesScores<Variant>) await_gradient(stage, gradient);
    multiply(gradient, weights);

    Tensor of_gradient = as_operand(gradient);
    Tensor of_weights = as_operand<T::keeps_keys>(weights);
    auto const start_own = [&] {
      if constexpr (T::keeps_keys) start_sums<1>(stage, of_weights, second);
      start_sums<0>(stage, of_gradient, first);
    };
    if constexpr (T::pass == Pass::all) queries.share(convert<typename T::Element>(gradient));
    if constexpr (T::pass == Pass::all) {
      int64_t const first_query = job_.statistics.index(job_.grid.sizes, item_->sequence, head, column);
      queries.step(get<0>(kept_.tiles({})), job_.query_sums + first_query * T::features, start_own);
    } else {
      warpgroup_arrive();
      start_own();
      if constexpr (T::keeps_keys) fence_statistics();
      warpgroup_wait<0>();
    }
    warpgroup_fence_operand(first);
    if constexpr (T::keeps_keys) warpgroup_fence_operand(second);
    release(stage);
  }

  /// Where a stage has statistics, each thread releases it for itself. compute-sanitizer would not see that one lane
  /// can speak for the reads of its warp.
  TILEWORK_DEVICE void release(Stage stage) const {
    if constexpr (T::keeps_keys) {
      arrive_barrier(shared_.pipeline.empty[stage.index]);
    } else {
      ring_.release_after_wgmma(stage);
    }
  }

  /// Orders the thread's reads of a stage's statistics before TMA refills it. `QuerySums::share` does the same.
  TILEWORK_DEVICE static void fence_statistics() { fence_view_async_shared(); }

  /// Leaves dP − delta.
  TILEWORK_DEVICE void await_gradient(Stage stage, Scores& gradient) const {
    warpgroup_wait<0>();
    warpgroup_fence_operand(gradient);
    for_each_statistic<1>(stage, gradient, [](float& value, float delta) { value -= delta; });
  }

  TILEWORK_DEVICE bool begin_item() {
    item_ = items_.pop();
    if (item_ == nullptr) return false;
    if constexpr (!T::keeps_keys) {
      Tensor places = rows_and_columns(mine(), accumulator_coordinates(mine(), Scores{}));
      TILEWORK_UNROLL
      for (int row = 0; row < 2; ++row) {
        int64_t const index = job_.statistics.index(job_.grid.sizes, item_->sequence, item_->head,
                                                    item_->first_row + int(get<0>(places(row, 0))));
        of_rows_[0][row] = job_.statistics.exponents[index];
        of_rows_[1][row] = job_.statistics.deltas[index];
      }
    }
    kept_.wait();
    return true;
  }

  /// Starts X₁ Y₁ᵀ or X₂ Y₂ᵀ.
  template <int Which>
  TILEWORK_DEVICE void start_scores(Stage stage, Scores& scores) const {
    typename T::ScoreMma mma;
    mma.accumulate_ = GMMA::ScaleOut::Zero;
    auto const ours = mma.get_slice(first_thread_);
    gemm(mma, ours.partition_A(get<Which>(kept_.tiles({}))), ours.partition_B(get<Which>(ring_.tiles(stage))), scores);
    warpgroup_commit_batch();
  }

  /// Starts to add the product with Y₁ or Y₂.
  template <int Which, TensorLike Operand>
  TILEWORK_DEVICE void start_sums(Stage stage, Operand const& operand, Sums& sums) const {
    typename T::GradientMma const mma;
    gemm(mma, operand, mma.get_slice(_0{}).partition_B(select<1, 0>(get<Which>(ring_.tiles(stage)))), sums);
    warpgroup_commit_batch();
  }

  template <bool Used = true>
  TILEWORK_DEVICE static auto as_operand(Scores const& scores) {
    Tensor operand = accumulator_as_A(mine(), scores, typename T::GradientMma{});
    if constexpr (Used) warpgroup_fence_operand(operand);
    return operand;
  }

  TILEWORK_DEVICE static void multiply(Scores& scores, Scores const& factors) {
    TILEWORK_UNROLL
    for (int i = 0; i < size(scores); ++i) scores(i) *= factors(i);
  }

  /// Calls `use(score, number)` with the exponent or the delta of each score's query.
  template <int Which, class Use>
  TILEWORK_DEVICE void for_each_statistic([[maybe_unused]] Stage stage, Scores& scores, Use const& use) const {
    Tensor matrix = rows_and_columns(mine(), scores);
    Tensor places = rows_and_columns(mine(), accumulator_coordinates(mine(), scores));
    TILEWORK_UNROLL
    for (int column = 0; column < size<1>(matrix); column += 2) {
      float2 pair{};
      if constexpr (T::keeps_keys) {
        float const* const first = &get<2 + Which>(ring_.tiles(stage))(get<1>(places(0, 0)));
        pair = *reinterpret_cast<float2 const*>(first + column_offset(mine(), scores, column));
      }
      TILEWORK_UNROLL
      for (int row = 0; row < 2; ++row) {
        use(matrix(row, column), T::keeps_keys ? pair.x : of_rows_[Which][row]);
        use(matrix(row, column + 1), T::keeps_keys ? pair.y : of_rows_[Which][row]);
      }
    }
  }

  /// Turns complete scores into the softmax's weights, and multiplies `factors` by the variant's slope.
  TILEWORK_DEVICE void weigh(Stage stage, int head, int column, Scores& scores, Scores& factors) const {
    warpgroup_fence_operand(scores);
    auto const row_of = [&](int row) { return ScoreRow{head, item_->first_row + row}; };
    job_.rules.template vary<T::keeps_keys, 16>(
        mine(), scores, item_->sequence, row_of, column, [&](int row, int at_column, float score, auto at) {
          if constexpr (ChangesScores<Variant>)
            rows_and_columns(mine(), factors)(row, at_column) *= job_.rules.variant.slope(score, at);
        });
    mask_band(mine(), scores, item_->band, item_->plain, row_of, column);
    float const scale = job_.rules.exponent_scale;
    for_each_statistic<0>(stage, scores,
                          [scale](float& score, float exponent) { score = fast_exp2(fmaf(score, scale, -exponent)); });
    warpgroup_fence_operand(scores);
  }

  template <int Which>
  TILEWORK_DEVICE void store(Sums& sums) const {
    auto const& target = job_.targets[Which];
    Sequence const& s = item_->sequence;
    TILEWORK_UNROLL
    for (int i = 0; i < size(sums); ++i) sums(i) *= target.factor;
    auto const store_in = [&](auto const& array, int outer) {
      store_rows(typename T::GradientMma{}.get_slice(Team::index()), sums, [&](int row) {
        int const position = item_->first_row + row;
        if (position >= item_->band.rows) return decltype(array.data){};
        return T::keeps_keys ? array.at(outer, item_->key_head, s.key_start + position)
                             : array.at(outer, item_->head, s.query_start + position);
      });
    };
    if (T::keeps_keys && job_.parts > 1) return store_in(target.parts, s.outer * job_.parts + item_->part);
    store_in(target.whole, s.outer);
  }

  BackwardJob<T, Variant> const& job_;
  BackwardStorage<T>& shared_;
  ItemQueue<BackwardItem>::Reader items_;
  StageReader<typename T::KeptRing, Team> kept_;
  StageReader<typename T::Ring, Team> ring_;
  int first_thread_;
  BackwardItem const* item_ = nullptr;
  float of_rows_[2][2] = {};  // the exponents and the deltas, where the rows are queries
};

template <class T, class Variant, class File>
__global__ void __launch_bounds__(T::threads, 1)
    attention_backward_kernel(TILEWORK_DETAIL_GRID_CONSTANT BackwardJob<T, Variant> const job) {
  if constexpr (compiles_bodies && compiled_for_sm90a) {
    auto& shared = *dynamic_shared_memory<BackwardStorage<T>>();
    if (threadIdx.x == 0) {
      shared.between_barriers.initialize();
      shared.items.initialize(T::warps);
      shared.kept_pipeline.initialize(T::warps);
      shared.pipeline.initialize(T::keeps_keys ? T::consumers : T::warps);
    }
    __syncthreads();
    wait_for_previous_kernel();
    int const warpgroup = warpgroup_number();
    constexpr int registers = T::pass == Pass::all ? 240 : 232;  // the others' producers need the difference
    if (warpgroup == 2) {
      warpgroup_reg_dealloc<3 * 168 - 2 * registers>();
      if (threadIdx.x < T::consumers + warp_size && elect_one_sync()) job.produce(shared);
    } else {
      warpgroup_reg_alloc<registers>();
      BackwardConsumer<T, Variant> consumer(job, shared);
      if constexpr (T::pass == Pass::split_keys) {
        warpgroup == 0 ? consumer.template run_split<0>() : consumer.template run_split<1>();
      } else if constexpr (T::pass == Pass::all) {
        consumer.run(QuerySums<T>(shared.between, shared.between_barriers));
      } else {
        consumer.run(NothingShared{});
      }
    }
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail::attention
