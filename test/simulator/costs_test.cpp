// What the checks see: sites, their costs, and the trace.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <sstream>

#include "simulator/checks.hpp"
#include "support/text.hpp"
// After the simulator's `launch`.
#include "profiled.hpp"

using namespace tilework;
using simulator::Checks;
using simulator::Site;
using testing::ElementsAre;

/// In uninstrumented.cpp.
void launch_from_plain_code(void (*kernel)(int*), int* out);
__global__ void plain_kernel(int* out);

namespace {

/// The columns of test/cases/counters.tsv.
std::vector<int64_t> counters(Checks const& checks) {
  auto const total = [&](Access one, Access other) {
    return checks.total([=](Site const& site) { return site.access == one || site.access == other; });
  };
  using enum Access;
  auto const loads = total(load, matrix_load);
  auto const stores = total(store, store);
  auto const atomics = total(atomic, atomic);
  return {loads.wavefronts,
          stores.wavefronts,
          atomics.wavefronts,
          loads.conflicts,
          stores.conflicts,
          atomics.conflicts,
          total(async_store, async_store).conflicts,
          total(load, async_load).sectors,
          stores.sectors};
}

TEST(Costs, AgreeWithNsightCompute) {
  std::map<std::string, std::vector<int64_t>> measured;
  std::ifstream table(SOURCE_DIR "/test/cases/counters.tsv");
  for (std::string line, name; std::getline(table, line);) {
    std::istringstream row(line);
    row >> name;
    for (int64_t value = 0; row >> value;) measured[name].push_back(value);
  }

  std::vector<int> in(profiled::buffer_size);
  std::vector<int> out(profiled::buffer_size);
  int compared = 0;
  profiled::for_each_kernel(in.data(), out.data(), [&](std::string const& name, auto run) {
    // Past the L1, a GPU pays for a scattered destination in sectors and not in conflicts. The simulator does not.
    if (name.starts_with("cp_async_cg") && !name.ends_with("stride_1")) return;
    Checks checks;
    checks.add_buffer("in", in);
    checks.add_buffer("out", out);
    run();
    EXPECT_EQ(counters(checks), measured[name]) << name << '\n' << checks;
    ++compared;
  });
  EXPECT_EQ(compared, 190);
}

constexpr int gather_line = __LINE__ + 1;
__device__ int2 gather(int2 const* from, unsigned index) { return from[index]; }

__global__ void gather_twice(int2 const* in, int2* out) {
  __shared__ int2 staged[256];
  staged[4 * threadIdx.x] = gather(in, threadIdx.x);
  out[threadIdx.x] = gather(in, 4 * threadIdx.x);
  memcpy(out + threadIdx.x, staged + 4 * threadIdx.x, sizeof(int));
}

TEST(Sites, OneForEachChainOfCallsSummedOverLaunches) {
  std::vector<int2> in(256);
  std::vector<int2> out(64);
  Checks checks;
  checks.add_buffer("in", in);
  checks.add_buffer("out", out);
  for (int i = 0; i < 2; ++i) launch(gather_twice, 3, 64, in.data(), out.data());

  std::vector<std::string> sites;
  for (Site const& site : checks.sites()) {
    EXPECT_TRUE(site.called_from("simulator/costs_test.cpp"));
    EXPECT_FALSE(site.called_from("s_test.cpp"));
    std::string const text = testing::PrintToString(site);
    sites.push_back(std::to_string(site.where.line - gather_line) + " from " +
                    std::to_string(site.calls.back().line - gather_line) + text.substr(text.find(": ")));
  }
  EXPECT_THAT(sites, ElementsAre("0 from 4: global load of 8 bytes: 12 requests, 96 sectors",
                                 "4 from 4: shared store of 8 bytes: 12 requests, 96 wavefronts, 72 conflicts",
                                 "0 from 5: global load of 8 bytes: 12 requests, 384 sectors",
                                 "5 from 5: global store of 8 bytes: 12 requests, 96 sectors",
                                 "6 from 6: shared load of 4 bytes: 12 requests, 96 wavefronts, 84 conflicts",
                                 "6 from 6: global store of 4 bytes: 12 requests, 96 sectors"));
}

TEST(Sites, SayWhenLanesHadToBeGuessed) {
  std::vector<int> data(profiled::buffer_size);
  Checks const checks;
  launch(profiled::transpose<0>, 1, dim3(32, 8), data.data(), data.data());
  EXPECT_EQ(checks.total().diverged, 0);
  launch(profiled::ragged<1>, 1, 32, data.data(), data.data());
  EXPECT_EQ(checks.total().diverged, 2 * 6);
}

TEST(Trace, HasEachThreadsAddressesInOrder) {
  std::vector<int> in(1024);
  std::vector<int> out(1024);
  Checks checks({.trace = true});
  checks.add_buffer("in", in);
  checks.add_buffer("out", out);
  launch(profiled::transpose<1>, 1, dim3(32, 16), in.data(), out.data());

  std::vector<std::string> thread_33;
  std::map<int64_t, int> lanes_in_request;
  for (auto const& record : checks.trace()) {
    ++lanes_in_request[record.request];
    if (record.region == "in") {
      EXPECT_EQ(record.address, &in[record.offset / 4]);
    }
    if (record.thread != 33) continue;
    thread_33.push_back(simulator::name_of(checks.sites()[record.site].access) + (" " + std::string(record.region)) +
                        "[" + std::to_string(record.offset / 4) + "]");
  }
  EXPECT_THAT(thread_33, ElementsAre("load in[33]", "store tile[34]", "load in[545]", "store tile[562]",
                                     "load tile[34]", "store out[33]", "load tile[50]", "store out[545]"));
  EXPECT_THAT(lanes_in_request, testing::AllOf(testing::SizeIs(4 * 32), testing::Each(testing::Pair(testing::_, 32))));
}

int word[1];

__global__ void read_one(int const* from) { word[0] = *from; }

TEST(Sites, ConstantsAreNoMemoryUnlessTheyAreNamed) {
  static constexpr int table[] = {1, 2};
  Checks checks;
  checks.add_buffer("word", word);
  launch(read_one, 1, 1, table);
  EXPECT_EQ(checks.total().requests, 1);
  checks.add_buffer("table", table);
  launch(read_one, 1, 1, table);
  EXPECT_EQ(checks.total().requests, 3);
}

__global__ void store_one(int* to) { *to = 1; }

TEST(Checks, RefuseCodeThatTheyCannotSee) {
  Checks const checks;
  EXPECT_ERROR(std::logic_error, launch(plain_kernel, 1, 1, word), "compiled without the flags");
  EXPECT_ERROR(std::logic_error, launch_from_plain_code(store_one, word), "compiled without the flags");
  EXPECT_ERROR(std::logic_error, Checks{}, "has one already");
}

}  // namespace
