// A planted bug for each report on Hopper's instructions, beside the correct kernel; and the layouts that they refuse.
#include "findings.hpp"
// After the simulator's keywords.
#include "inspect/atoms.hpp"
#include "inspect/expression.hpp"
#include "tilework/hopper.hpp"

using namespace tilework;

namespace {

enum class Bug {
  none,
  no_first_barrier,
  early_parity,
  extra_phase,
  too_many_bytes,
  too_few_bytes,
  no_wait_for_load,
  no_arrive,
  early_release,
  no_acquire,
  no_wait_for_product,
  sums_read_early,
  three_warps,
  no_fence,
  fence_before_write,
  no_named_barrier,
  short_named_barrier,
  tile_reused_early,
  no_wait_for_store,
  odd_corner,
  absent_rank,
  one_consumer
};

using Stage = decltype(tile_to_shape(GMMA::Layout_K_SW32_Atom<half_t>{}, Shape<_64, _16>{}));
using Half = decltype(composition(Stage{}, Shape<_32, _16>{}));
using Result = Layout<Shape<_64, _64>, Stride<_64, _1>>;
constexpr int steps = 4;

struct Storage {
  alignas(1024) half_t stages[2][cosize_v<Stage>];
  alignas(128) float result[cosize_v<Result>];
  TmaPipeline<2, 2> pipeline;
};

/// In each of two blocks, which share the loads, c = a * a^T.
template <class Load, class Store>
__global__ void square(Load const load, Store const store, Bug bug) {
  Storage& shared = *dynamic_shared_memory<Storage>();
  auto& pipeline = shared.pipeline;
  auto const stage = [&](int i) { return make_tensor(make_smem_ptr(shared.stages[i]), Stage{}); };
  int const rank = block_rank_in_cluster();
  int const thread = int(threadIdx.x);
  if (thread == 0) pipeline.initialize(bug == Bug::one_consumer ? 1 : 4);
  bug == Bug::no_first_barrier ? __syncthreads() : cluster_sync();

  PipelineState<2> state;
  if (thread >= warpgroup_size) {
    if (thread > warpgroup_size) return;
    for (int step = 0; step < steps; ++step, ++state) {
      int const bytes = 2048 + (bug == Bug::too_many_bytes ? 16 : bug == Bug::too_few_bytes ? -16 : 0);
      if (bug != Bug::no_acquire) wait_barrier(pipeline.empty[state.index], state.phase ^ 1);
      if (bug == Bug::no_acquire && step >= 2) wait_barrier(pipeline.full[state.index], state.phase ^ 1);
      set_barrier_transaction_bytes(pipeline.full[state.index], bytes);
      Tensor from = domain_offset(make_coord(32 * rank, 16 * step + int(bug == Bug::odd_corner)),
                                  load.get_tma_tensor(Shape<_32, _16>{}));
      Tensor to = local_tile(stage(state.index), Shape<_32, _16>{}, make_coord(rank, 0));
      copy(load.with(pipeline.full[state.index], bug == Bug::absent_rank ? 0b101 : 0b11), from, to);  // load
    }
    return pipeline.producer_tail(state);
  }

  auto const mma = make_tiled_mma(SM90_64xNxK_SS<64, float, half_t>{});
  auto const mine = mma.get_slice(thread);
  Tensor result = make_tensor(make_smem_ptr(shared.result), Result{});
  Tensor sums = partition_fragment_C(mma, shape(result));
  clear(sums);
  for (int step = 0; step < steps; ++step, ++state) {
    int const parity = bug == Bug::early_parity ? 1 - step / 2 : state.phase;
    if (bug != Bug::no_wait_for_load || thread < warp_size) wait_barrier(pipeline.full[state.index], parity);  // wait
    if (bug != Bug::no_arrive) warpgroup_arrive();
    Tensor tile = stage(state.index);
    if (bug != Bug::three_warps || thread < 96)
      gemm(mma, mine.partition_A(tile), mine.partition_B(tile), sums);  // product
    if (bug != Bug::no_wait_for_product || step + 1 < steps) warpgroup_commit_batch();
    if (bug == Bug::sums_read_early) mine.partition_C(result)(0) = sums(0);  // peek
    if (bug == Bug::early_release) pipeline.consumer_release(state, thread % warp_size);
    warpgroup_wait<0>();
    if (bug != Bug::early_release) pipeline.consumer_release(state, thread % warp_size);
  }
  if (bug == Bug::no_wait_for_product) return;
  if (bug == Bug::extra_phase) pipeline.consumer_wait(state);  // once more

  if (bug == Bug::fence_before_write) tma_store_fence();
  copy(sums, mine.partition_C(result));  // write
  if (bug != Bug::no_fence && bug != Bug::fence_before_write) tma_store_fence();
  if (bug != Bug::no_named_barrier) named_barrier_sync(1, bug == Bug::short_named_barrier ? 160 : 128);  // meet
  if (thread != 0) return;
  copy(store, result, domain_offset(make_coord(64 * rank, 0), store.get_tma_tensor(shape(result))));  // store
  tma_store_arrive();
  if (bug == Bug::tile_reused_early) shared.result[5] = 0;  // reuse
  if (bug != Bug::no_wait_for_store) tma_store_wait<0>();
}

std::vector<Finding> findings(Bug bug) {
  std::vector<half_t> a(64 * 64UL, half_t(1.F));
  std::vector<float> c(128 * 64UL);
  auto const load = make_tma_copy(SM90_TMA_LOAD_MULTICAST{}, make_tensor(a.data(), Result{}), Half{});
  auto const store =
      make_tma_copy(SM90_TMA_STORE{}, make_tensor(c.data(), make_shape(128, 64), stride(Result{})), Result{});
  auto found = findings_of([&](Checks& checks) {
    checks.add_buffer("a", a);
    checks.add_buffer("c", c);
    launch(square<std::decay_t<decltype(load)>, std::decay_t<decltype(store)>>, 2, 160,
           LaunchOptions{.shared_bytes = sizeof(Storage), .cluster = 2}, load, store, bug);
  });
  if (bug == Bug::none) {
    EXPECT_THAT(c, testing::Each(64.F));
  }
  return found;
}

/// For a mistake that leads to others.
void expect_among(Bug bug, Problem problem, char const* text, char const* mark, char const* other_mark) {
  std::vector<Finding> found = findings(bug);
  SCOPED_TRACE(testing::PrintToString(found));
  std::erase_if(found, [&](Finding const& finding) {
    return finding.problem != problem || marked(finding.where) != mark || marked(finding.other_where) != other_mark;
  });
  expect_only(found, problem, text, mark, other_mark);
}

TEST(HopperChecks, FindNothingInACorrectPipeline) { EXPECT_THAT(findings(Bug::none), IsEmpty()); }

TEST(HopperChecks, WrongPhasesAndCountsAreReportsAndNoHangs) {
  expect_among(Bug::early_parity, Problem::unwaited_copy, "TMA load", "product", "load");
  expect_only(findings(Bug::extra_phase), Problem::deadlock, "for parity 0, but phase 2 has 0 of 1 arrivals",
              "once more");
  expect_only(findings(Bug::too_many_bytes), Problem::deadlock, "2064 bytes announced and 2048 loaded", "wait");
  expect_only(findings(Bug::too_few_bytes), Problem::deadlock, "2032 bytes announced and 2048 loaded", "wait");
  expect_only(findings(Bug::short_named_barrier), Problem::deadlock, "128 of 160 arrivals", "meet");
  std::vector<Finding> const early = findings(Bug::one_consumer);
  EXPECT_THAT(early.at(0).message, HasSubstr("may count for the phase before"));
  expect_only({early.back()}, Problem::deadlock, "; block 1's thread 0 waits at an mbarrier", "wait");
}

TEST(HopperChecks, FindMissingWaits) {
  expect_among(Bug::no_wait_for_load, Problem::unwaited_copy, "TMA load", "product", "load");
  expect_only(findings(Bug::sums_read_early), Problem::unwaited_copy, "load of the sums", "peek", "product");
  expect_only(findings(Bug::tile_reused_early), Problem::unwaited_copy, "TMA store", "reuse", "store");
  expect_only(findings(Bug::no_wait_for_product), Problem::misuse, "is never waited for", "product");
  expect_only(findings(Bug::no_wait_for_store), Problem::misuse, "is never waited for", "store");
  EXPECT_THAT(findings(Bug::no_named_barrier),
              testing::Contains(testing::Field(&Finding::message, testing::ContainsRegex("store of .* TMA store"))));
}

TEST(HopperChecks, FindAStageThatIsOverwrittenTooEarly) {
  expect_among(Bug::early_release, Problem::unwaited_copy, "wgmma", "load", "product");
  expect_among(Bug::no_acquire, Problem::unwaited_copy, "wgmma", "product", "load");
}

TEST(HopperChecks, FindAMissingProxyFence) {
  expect_only(findings(Bug::no_fence), Problem::missing_fence, "no fence_view_async_shared", "store", "write");
  expect_only(findings(Bug::fence_before_write), Problem::missing_fence, "may not see", "store", "write");
}

TEST(HopperChecks, FindMisusedInstructions) {
  expect_only(findings(Bug::no_first_barrier), Problem::misuse, "before initialize_barrier", "load");
  expect_only(findings(Bug::no_arrive), Problem::misuse, "before any warpgroup_arrive", "product");
  expect_only(findings(Bug::three_warps), Problem::misuse, "not run by all its warpgroup", "product");
  expect_only(findings(Bug::odd_corner), Problem::misuse, "no multiple of 16 bytes", "load");
  expect_only(findings(Bug::absent_rank), Problem::misuse, "rank 2", "load");
}

enum class Fencer { nobody, writer, reader, reader_too_early };

__global__ void multiply_written_tile(Fencer fencer) {
  __shared__ alignas(1024) half_t data[cosize_v<Stage>];
  Tensor tile = make_tensor(make_smem_ptr(data), Stage{});
  for (unsigned i = threadIdx.x; i < cosize_v<Stage>; i += warpgroup_size) data[i] = half_t{};  // fill
  if (fencer == Fencer::writer || (fencer == Fencer::reader_too_early && threadIdx.x % warp_size == 31))
    fence_view_async_shared();
  __syncthreads();
  if (fencer == Fencer::reader) fence_view_async_shared();
  auto const mma = make_tiled_mma(SM90_64xNxK_SS<64, float, half_t>{});
  auto const mine = mma.get_slice(int(threadIdx.x));
  Tensor sums = partition_fragment_C(mma, Shape<_64, _64>{});
  clear(sums);
  warpgroup_arrive();
  gemm(mma, mine.partition_A(tile), mine.partition_B(tile), sums);  // multiply
  warpgroup_commit_batch();
  warpgroup_wait<0>();
}

TEST(HopperChecks, TakeAFenceOnEitherSideOfABarrier) {
  auto const with = [](Fencer fencer, int cluster = 1) {
    return findings_of(
        [=](Checks&) { launch(multiply_written_tile, 2, 128, LaunchOptions{.cluster = cluster}, fencer); });
  };
  EXPECT_THAT(with(Fencer::writer), IsEmpty());
  EXPECT_THAT(with(Fencer::reader), IsEmpty());
  expect_only(with(Fencer::nobody), Problem::missing_fence, "wgmma of data+", "multiply", "fill");
  expect_only(with(Fencer::reader_too_early), Problem::missing_fence, "may not see", "multiply", "fill");
  EXPECT_THAT(with(Fencer::writer, 2), IsEmpty());
}

/// The first warp hands a word to the second, and each block of the cluster has its own.
__global__ void hand_over(int* out, bool arrives_first) {
  int& word = *dynamic_shared_memory<int>();
  if (threadIdx.x < warp_size) {
    if (arrives_first) named_barrier_arrive(3, 64);
    if (threadIdx.x == 0) word = 10 * int(blockIdx.x) + block_rank_in_cluster();  // give
    if (!arrives_first) named_barrier_arrive(3, 64);
  } else {
    named_barrier_sync(3, 64);
  }
  cluster_arrive();
  if (threadIdx.x == 63) out[blockIdx.x] = word;  // take
  cluster_wait();
}

TEST(Clusters, GiveEachBlockItsOwnMemoryAndBarriers) {
  std::vector<int> out(6);
  auto const run = [&](int cluster, bool arrives_first) {
    launch(hand_over, 6, 64, LaunchOptions{.shared_bytes = 4, .cluster = cluster}, out.data(), arrives_first);
  };
  run(3, false);
  EXPECT_THAT(out, testing::ElementsAre(0, 11, 22, 30, 41, 52));
  EXPECT_THAT(findings_of([&](Checks&) { run(3, false); }), IsEmpty());
  expect_only(findings_of([&](Checks&) { run(3, true); }), Problem::race, "thread 63's load", "take", "give");
  EXPECT_ERROR(KernelError, run(4, false), "divides the grid along x, but it has 4 and the grid 6");
}

/// The first warp reads each stage by plain loads, and a thread of the second refills it.
template <class Load>
__global__ void add_up_stages(Load const load, float* sums) {
  __shared__ alignas(128) float stage[warp_size];
  __shared__ TmaPipeline<1> pipeline;
  if (threadIdx.x == 0) pipeline.initialize(1);
  __syncthreads();
  PipelineState<1> state;
  for (int step = 0; step < steps; ++step, ++state) {
    if (threadIdx.x == warp_size) {
      copy(load.with(pipeline.producer_acquire(state, sizeof(stage))), load.get_tma_tensor(warp_size),
           make_tensor(make_smem_ptr(stage), Shape<_32>{}));
    } else {
      pipeline.consumer_wait(state);
      sums[threadIdx.x] += stage[threadIdx.x];
      pipeline.consumer_release_after_loads(state, int(threadIdx.x));
    }
  }
}

TEST(HopperChecks, TakeTheReleaseAfterPlainLoads) {
  std::vector<float> ones(warp_size, 1), sums(warp_size);
  auto load = make_tma_copy(SM90_TMA_LOAD{}, make_tensor(ones.data(), Shape<_32>{}), Layout<Shape<_32>>{});
  EXPECT_THAT(findings_of([&](Checks&) { launch(add_up_stages<decltype(load)>, 1, warp_size + 1, load, sums.data()); }),
              IsEmpty());
  EXPECT_THAT(sums, testing::Each(float(steps)));
}

enum class Visit { right, too_early, too_late, by_cp_async, unwaited_copy };

/// One block writes to the other's memory. Then each hands a cp.async to an mbarrier.
__global__ void visit(int const* in, int* out, int visitor, Visit how) {
  struct Words {
    std::uint64_t landed;
    int given, copied[1];
  };
  Words& mine = *dynamic_shared_memory<Words>();
  Words& theirs = *map_shared_rank(&mine, 1 - block_rank_in_cluster());
  if (threadIdx.x == 0) initialize_barrier(mine.landed);
  how == Visit::too_early ? __syncthreads() : cluster_sync();
  if (threadIdx.x == 0 && block_rank_in_cluster() == visitor) theirs.given = 1;  // visit
  if (how != Visit::too_late) cluster_sync();
  if (threadIdx.x == 0) {
    auto const& from = *reinterpret_cast<int const(*)[1]>(in);
    SM80_CP_ASYNC_CACHEALWAYS<int>::copy(from, (how == Visit::by_cp_async ? theirs : mine).copied);  // copy
    cp_async_arrive_barrier(mine.landed);
  } else {
    if (how != Visit::unwaited_copy) wait_barrier(mine.landed, 0);
    out[blockIdx.y] = mine.copied[0];  // use
  }
}

TEST(Clusters, ReachOnlyBlocksThatAreSureToRun) {
  int const in = 7;
  std::vector<int> out(2);
  auto const with = [&](Visit how, int visitor = 0) {
    return findings_of([&](Checks&) {
      launch(visit, dim3(1, 2), 2, {.shared_bytes = 16, .cluster_y = 2}, std::vector{in}.data(), out.data(), visitor,
             how);
    });
  };
  for (int const visitor : {0, 1}) {
    EXPECT_THAT(with(Visit::right, visitor), IsEmpty());
    EXPECT_THAT(out, testing::Each(in));
    expect_only(with(Visit::too_early, visitor), Problem::misuse, "may not have started", "visit");
    expect_only(with(Visit::too_late, visitor), Problem::misuse, "may have returned", "visit");
  }
  expect_only(with(Visit::by_cp_async), Problem::misuse, "only plain loads, stores and atomics", "copy");
  expect_only(with(Visit::unwaited_copy), Problem::race, "thread 1's load", "copy", "use");
  EXPECT_ERROR(KernelError,
               launch(visit, dim3(4, 4), 2, {.cluster = 4, .cluster_y = 4}, &in, out.data(), 0, Visit::right),
               "at most 8 blocks in all, but this has 16");
}

// The operations that refuse a layout at compile time also run on terms.

Term matrix(char const* layout, int bytes = 2) {
  return detail::perform<detail::op::describe_matrix>(evaluate(layout), Term::tuple({16, 32 / bytes, bytes}));
}
Term box(char const* layout, int bytes = 2, char const* extents = "(1024,1024)", int sharers = 1) {
  return detail::perform<detail::op::tma_box>(evaluate(layout),
                                              Term::tuple({evaluate(extents), evaluate("_"), 8 * bytes, sharers}));
}

TEST(HopperLayouts, WgmmaRefusesWhatNoDescriptorSays) {
  EXPECT_EQ(matrix("(((8,2),(8,2)),1):(((8,64),(1,128)),0)").at(0).integer(), int64_t(16) << 16 | int64_t(8) << 32);
  EXPECT_REFUSED(matrix("((16,16),1):((16,1),0)"), "blocks of 8 adjacent lines of 16 bytes");
  EXPECT_REFUSED(matrix("((16,16),1):((2,32),0)"), "contiguous along K, or along M or N");
  EXPECT_REFUSED(matrix("((16,8),1):((1,16),0)", 4), "transposes only 16-bit elements");
  EXPECT_REFUSED(matrix("((16,8),1):((8,1),0)"), "a static 16x16 matrix");
  EXPECT_REFUSED(matrix("(((8,2),(8,2)),1):(((8,68),(1,256)),0)"), "blocks are 136 bytes apart");
  EXPECT_REFUSED(matrix("composition(Swizzle<3,2,3>, ((16,16),1):((64,1),0))"), "it has Swizzle<B,3,3>");
}

TEST(HopperLayouts, NameTheFieldsOfADescriptor) {
  GmmaDescriptor descriptor;
  descriptor.bitfield = {0x3fff, 16, 8, 7, int(GMMA::LayoutType::B64)};
  EXPECT_EQ(std::uint64_t(descriptor), 0x800e'0008'0010'3fff);
}

TEST(HopperLayouts, TmaRefusesWhatNoBoxSays) {
  EXPECT_EQ(box("(8,512):(256,1)", 4).at(0).to_string(), "(8,256)");
  EXPECT_REFUSED(box("(8,8):(2,16)"), "no mode of the shared layout is contiguous");
  EXPECT_REFUSED(box("(8,4):(4,1)"), "the contiguous run has 8 bytes");
  EXPECT_REFUSED(box("(8,64):(72,1)"), "would start 144 bytes apart");
  EXPECT_REFUSED(box("composition(Swizzle<3,3,3>, (8,32):(32,1))"),
                 "lines of 128 bytes, but the contiguous run has 64");
  EXPECT_REFUSED(box("(8,8):(8,1)", 2, "((2,4),8,2,2,2)"), "up to 5 modes");
  EXPECT_REFUSED(box("(8,8):(8,1)", 2, "(64)"), "the tile has 2 modes, but the tensor has only 1");
  EXPECT_EQ(box("(64,64):(64,1)", 2, "((4,100),64)", 4).at(0).to_string(), "(4,4,64)");
  EXPECT_EQ(box("(8,(64,2)):(64,(1,512))", 2, "(64,128)", 2).at(0).to_string(), "(8,64)");
  EXPECT_REFUSED(box("(8,64):(64,1)", 2, "(64,64)", 3), "cannot be cut into equal shares for 3 blocks");
  EXPECT_REFUSED(box("composition(Swizzle<3,3,3>, (8,64):(64,1))", 2, "(64,64)", 2),
                 "would start 512 bytes apart, but TMA needs a multiple of 1024");
}

template <class Op>
void expect_catalogued(char const* name) {
  AtomDescription const real = describe_mma<MMA_Traits<Op>>("", 0, "");
  EXPECT_EQ(find_atom(name).shape.to_string(), real.shape.to_string());
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(find_atom(name).operands[i].layout.to_string(), real.operands[i].layout.to_string()) << name;
    EXPECT_EQ(find_atom(name).operands[i].type, real.operands[i].type) << name;
  }
}

TEST(HopperLayouts, AreInTheCatalogue) {
  expect_catalogued<SM90_64xNxK_SS<16, float, half_t>>("SM90_64xNxK_SS");
  expect_catalogued<SM90_64xNxK_SS<256, float, bfloat16_t>>("SM90_64xNxK_SS<256, float, bfloat16_t>");
  expect_catalogued<SM90_64xNxK_RS<8, float, tfloat32_t>>("SM90_64xNxK_RS<8,float,tfloat32_t>");
  expect_catalogued<SM90_64xNxK_RS<48, int, std::int8_t, std::uint8_t>>("SM90_64xNxK_RS<48,int,int8_t,uint8_t>");
  EXPECT_EQ(find_atom("SM90_64xNxK_RS<24,half_t,float_e4m3_t>").instruction,
            "wgmma.mma_async.sync.aligned.m64n24k32.f16.e4m3.e4m3");
  EXPECT_ERROR(std::invalid_argument, find_atom("SM90_64xNxK_SS<12,float,half_t>"), "N is a multiple of 8");
  EXPECT_ERROR(std::invalid_argument, find_atom("SM90_64xNxK_SS<8,int,half_t>"), "wgmma multiplies");
  EXPECT_ERROR(std::invalid_argument, find_atom("SM90_64xNxK_SS<8>"), "<N,Sum,A,B>");
}

}  // namespace
