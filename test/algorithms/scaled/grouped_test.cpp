// The grouped GEMM: uneven and empty groups, gathers and scatters, its refusals, and its reports of bad indices.
#include <numeric>

#include "problem.hpp"

namespace scaled_test {
namespace {

struct Case {
  std::vector<int> counts;
  int n, k;
  std::string kernel = {};
  bool gathers = false, scatters = false;
  int spare_rows = 0;  ///< of M, after the last group
};

/// The operands of a case. What it leaves open is drawn.
template <class A, class B, class Scaling, class Epilogue, Order Weights = Order::n>
class Grouped {
 public:
  Case c;
  int groups, m;
  Factors<A, B, Scaling> factors;
  Array<bfloat16_t> out;
  Epilogue epilogue;
  std::vector<int> gather, scatter;
  GemmArguments<A, bfloat16_t, B> product;

  Grouped(Case given, std::mt19937& random)
      : c(std::move(given)),
        groups(int(c.counts.size())),
        m(std::reduce(c.counts.begin(), c.counts.end(), c.spare_rows)),
        factors(Array<A>::aligned(c.gathers ? m / 2 + 1 : m, c.k, 1, Order::t),
                Array<B>::aligned(c.k, c.n, groups, Weights), random),
        out(Array<bfloat16_t>::aligned(c.scatters ? m + 5 : m, c.n / Epilogue::narrowing, 1, Order::t)),
        epilogue(m, c.n, groups, random),
        gather(m + 1),
        scatter(m + 5),
        cumulative_(random() % 2 == 0) {
    for (int row = 0; row < m; ++row) gather[row] = c.gathers ? int(random() % factors.a.rows) : row;
    std::iota(scatter.begin(), scatter.end(), 0);
    if (c.scatters) std::ranges::shuffle(scatter, random);
    float const beta = Epilogue::narrowing == 1 && !c.scatters && random() % 4 == 0 ? 2 : 0;
    if (beta != 0) out.generate([&] { return int(random() % 7) - 3; });
    product = {m, c.n, c.k, factors.a.matrix(), factors.b.matrix(), out.template matrix<bfloat16_t>(), 1, beta};
  }

  std::vector<int> sizes() const {
    std::vector<int> result = c.counts;
    if (cumulative_) std::partial_sum(result.begin(), result.end(), result.begin());
    return result;
  }

  /// The first call takes the lists to the device.
  RowGroups row_groups() {
    if (lists_.empty()) {
      for (auto const& list : {sizes(), gather, scatter}) lists_.emplace_back(list);
    }
    RowGroups result{groups};
    (cumulative_ ? result.ends : result.counts) = lists_[0].get();
    if (c.gathers) result.gather = {lists_[1].get(), factors.a.rows};
    if (c.scatters) result.scatter = {lists_[2].get(), out.rows};
    return result;
  }
  int* sizes_on_device() { return lists_[0].get(); }

  void start(RowGroups const& rows, GemmOptions const& options = {}) {
    if constexpr (std::is_same_v<Scaling, Unscaled>) {
      launch_grouped_gemm<Weights>(product, rows, options, epilogue.functor());
    } else {
      launch_grouped_gemm(product, rows, factors.scales(), options, epilogue.functor());
    }
  }

  GemmPlan planned(RowGroups const& rows, GemmOptions const& options) {
    if constexpr (std::is_same_v<Scaling, Unscaled>) {
      return plan_grouped_gemm<Weights>(product, rows, options, epilogue.functor());
    } else {
      return plan_grouped_gemm(product, rows, factors.scales(), options, epilogue.functor());
    }
  }

  void check() {
    GemmOptions const options{.kernel = c.kernel, .device = GemmDevice{90, 4, 227 << 10, true}};
    RowGroups const rows = row_groups();
    GemmPlan const plan = planned(rows, options);
    SCOPED_TRACE(testing::Message() << plan.name << ", " << m << "x" << c.n << "x" << c.k << " in " << groups
                                    << (c.gathers ? ", gathered" : "") << (c.scatters ? ", scattered" : ""));
    std::vector<Bytes> inputs = factors.memory();
    std::ranges::copy(epilogue.memory(), std::back_inserter(inputs));
    for (int i = 0; i < 3; ++i) inputs.push_back(std::as_bytes(std::span(lists_[i].get(), i == 0 ? groups : m)));
    run_checked(inputs, out.bytes(), plan, options, [&](GemmOptions const& all) { start(rows, all); });
    EXPECT_TRUE(is_right());
  }

  testing::AssertionResult is_right() {
    for (int group = 0, row = 0; group < groups; ++group) {
      for (int const end = row + c.counts[group]; row < end; ++row) {
        std::vector<float> sums = factors.product(gather[row], 0, group);
        for (int column = 0; column < c.n && product.beta != 0; ++column)
          sums[column] += product.beta * float(out(row, column));
        for (int column = 0; column < out.columns; ++column)
          out(scatter[row], column) = epilogue.result(sums, {row, column, group});
      }
    }
    return out.is_on_device(Epilogue::tolerance);
  }

 private:
  bool cumulative_;
  std::vector<Buffer<int>> lists_;
};

using Halves = Grouped<bfloat16_t, bfloat16_t, Unscaled, Plain>;
using Blocks = Grouped<E4, E5, BlockScales, Fused<true>>;

/// Each tiling meets groups that are empty, short, and longer than a tile, with and without indices.
template <class Problem>
void check_tilings(std::string const& type, int step) {
  std::mt19937 random(1);
  for (int way = 0; way < std::min(2 * repeats, 4); ++way) {
    auto const check = [&](std::vector<int> const& counts, int n, int k, std::string const& kernel) {
      Problem({counts, n, k, kernel, way % 2 == 1, (way + way / 2) % 2 == 1, int(random() % 2) * 9}, random).check();
    };
    check({0, 3, 70, 0, 0, 24, 1}, 136, 2 * step + 16, tiling(type, 24, 128));
    check({150, 9, 64}, 70, step + 5, tiling(type, 152, 64, "", "1x1x1", 3));
    check({7, 0, 81}, 264, step, tiling(type, 72, 256, "_tall"));
    check({33, 5, 0}, 144, 3 * step, tiling(type, 32, 64));
    check({12, 0, 31}, 40, 0, "");
    check({0, 0}, 40, step, "");
    std::vector<int> counts(70 * repeats);
    for (int& count : counts) count = random() % 10 == 0 ? int(random() % (20 * repeats)) : 0;
    check(counts, 16, 32, "");
  }
}

TEST(GroupedGemm, MultipliesHalves) {
  REQUIRE_HOPPER();
  check_tilings<Halves>("bf16", 64);
}

TEST(GroupedGemm, MultipliesScaledFp8) {
  REQUIRE_HOPPER();
  check_tilings<Blocks>("e4m3", 128);
}

TEST(GroupedGemm, RefusesWhatDoesNotFit) {
  REQUIRE_HOPPER();
  std::mt19937 random(2);
  Halves p({{3, 4}, 16, 16, "", true, true}, random);
  RowGroups const good = p.row_groups();
  int const* const list = good.gather.indices;
  using Refusal = std::invalid_argument;
  EXPECT_ERROR(Refusal, p.start({0, list}), "there are 1 to 4096 groups, not 0");
  EXPECT_ERROR(Refusal, p.start({2}), "either `counts` or `ends`");
  EXPECT_ERROR(Refusal, p.start({2, list, list}), "either `counts` or `ends`");
  EXPECT_ERROR(Refusal, p.start({.groups = 2, .counts = list, .gather = {list}}),
               "the gather needs the number of A's rows");
  EXPECT_ERROR(Refusal, p.start({.groups = 2, .counts = list, .scatter = {nullptr, 7}}),
               "the scatter has rows, but its indices are a null pointer");
  EXPECT_ERROR(Refusal, p.start({2, reinterpret_cast<int const*>(p.product.c.data)}), "shares elements with C");
  EXPECT_ERROR(Refusal, p.start(good, {.splits = 2}), "does not split K");
  EXPECT_ERROR(Refusal, p.start(good, {.kernel = tiling("bf16", 8, 64, "", "2x1x1")}),
               "no ping-pong, stream-K or cluster");
  EXPECT_ERROR(Refusal, p.start(good, {.device = GemmDevice{89, 4, 99 << 10}}), "needs sm_90a");
  auto const changed = [&](auto const& change) {
    auto const before = p.product;
    change(p.product);
    std::string message;
    try {
      p.start(good);
    } catch (Refusal const& refusal) {
      message = refusal.what();
    }
    p.product = before;
    return message;
  };
  EXPECT_THAT(changed([](auto& product) { product.beta = 1; }), testing::HasSubstr("with a scatter, beta must be 0"));
  EXPECT_THAT(changed([](auto& product) { product.b.batch_stride = 0; }),
              testing::HasSubstr("B has the batch_stride 0"));
  EXPECT_THAT(changed([](auto& product) { product.batches = 2; }), testing::HasSubstr("has no batches"));
  EXPECT_THAT(changed([](auto& product) { product.c.order = Order::n; }), testing::HasSubstr("must be row-major"));
  EXPECT_TRUE(p.out.is_on_device(0));
}

#if !defined(__CUDACC__)

TEST(GroupedGemm, ReportsBadCountsAndIndices) {
  auto const start = [](auto const& spoil) {
    std::mt19937 random(3);
    Halves p({{3, 4}, 16, 16, "", true, true}, random);
    spoil(p);
    p.start(p.row_groups());
  };
  EXPECT_REFUSED(start([](Halves& p) { p.gather[6] = p.factors.a.rows; }), "an index of the gather is no row of A");
  EXPECT_REFUSED(start([](Halves& p) { p.scatter[0] = -1; }), "an index of the scatter is no row of C");
  EXPECT_REFUSED(start([](Halves& p) { p.scatter[4] = p.scatter[1]; }), "no row of C may come twice");
  EXPECT_REFUSED(start([](Halves& p) { p.c.counts[1] = -1; }), "so a group has a negative number of rows");
  EXPECT_REFUSED(start([](Halves& p) { p.c.counts[1] = 5; }), "the groups have more rows than M");
}

#else

TEST(GroupedGemm, TakesOtherLayoutsScalesAndFunctors) {
  REQUIRE_HOPPER();
  std::mt19937 random(4);
  for (int way = 0; way < 4; ++way) {
    Case const c{{0, 300, 17, 64, 129}, 267, 200, "", way % 2 == 1, way / 2 % 2 == 1};
    Grouped<half_t, half_t, Unscaled, Fused<false>, Order::t>(c, random).check();
    Grouped<E4, E4, RowScales, Plain>(c, random).check();
  }
}

TEST(GroupedGemm, StaysWithinItsMatricesOnBadCounts) {
  REQUIRE_HOPPER();
  std::mt19937 random(5);
  Halves p({{3, 0, 4}, 16, 16}, random);
  Buffer<int> bad(std::vector{3, -8, INT32_MAX});
  p.start({3, bad.get()});
  EXPECT_TRUE(p.is_right());
}

TEST(GroupedGemm, IsReplayedWithOtherCounts) {
  REQUIRE_HOPPER();
  std::mt19937 random(6);
  Blocks p({{100, 0, 200}, 256, 256, "", true, true}, random);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  RowGroups const rows = p.row_groups();
  p.factors.scales(), p.epilogue.functor();  // no memory may be allocated during the capture
  check_cuda(cudaStreamCreate(&stream));
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  p.start(rows, {.stream = stream});
  check_cuda(cudaStreamEndCapture(stream, &graph));
  check_cuda(cudaGraphInstantiate(&ready, graph));
  for (std::vector<int> const& counts : {std::vector{1, 290, 9}, std::vector{300, 0, 0}}) {
    p.c.counts = counts;
    check_cuda(cudaMemcpy(p.sizes_on_device(), p.sizes().data(), 3 * sizeof(int), cudaMemcpyHostToDevice));
    check_cuda(cudaGraphLaunch(ready, stream));
    EXPECT_TRUE(p.is_right());
  }
  check_cuda(cudaGraphExecDestroy(ready));
  check_cuda(cudaGraphDestroy(graph));
  check_cuda(cudaStreamDestroy(stream));
}

#endif

}  // namespace
}  // namespace scaled_test
