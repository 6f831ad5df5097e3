// What the checks take from declarations: alignments, launch bounds and the size of shared memory.
#include "findings.hpp"
// After the simulator's keywords.
#include "tilework/hopper.hpp"

using namespace tilework;

namespace {

template <class T, int Alignment>
__global__ void store_vector() {
  __shared__ alignas(Alignment) T values[64];
  *reinterpret_cast<float4*>(values) = {};  // store
}

__global__ void store_to_plain_array(bool of_vectors) {
  __shared__ float scalars[64];
  __shared__ float4 vectors[16];
  *(of_vectors ? vectors : reinterpret_cast<float4*>(scalars)) = {};  // store
}

TEST(SharedArray, IsOnlyAsAlignedAsItsDeclaration) {
  auto const of = [](auto kernel, auto... arguments) {
    return findings_of([&](Checks&) { launch(kernel, 1, 1, arguments...); });
  };
  EXPECT_THAT(of(store_vector<float, 16>), IsEmpty());
  EXPECT_THAT(of(store_vector<int4, 16>), IsEmpty());
  EXPECT_THAT(of(store_to_plain_array, true), IsEmpty());
  expect_only(of(store_vector<float, 8>), Problem::misaligned, "values may start at any multiple of 8 bytes", "store");
  expect_only(of(store_to_plain_array, false), Problem::misaligned, "multiple of 4 bytes; declare it with alignas(16)",
              "store");
}

struct alignas(32) Pack {
  float values[8];
};

__global__ void use_object(float* words, int which) {
  if (which == 0) *reinterpret_cast<Pack*>(words + 8) = *reinterpret_cast<Pack*>(words + 1);  // pack
  if (which == 1) words[8] = reinterpret_cast<float4 const&>(words[1]).y;                     // member
}

TEST(Misaligned, ObjectsWhoseMembersAreAligned) {
  alignas(32) float words[16] = {};
  expect_only(findings_of([&](Checks&) { launch(use_object, 1, 1, words, 0); }), Problem::misaligned, "by 4 bytes",
              "pack");
  expect_only(findings_of([&](Checks&) { launch(use_object, 1, 1, words, 1); }), Problem::misaligned, "by 4 bytes",
              "member");
}

struct Entry {
  double key;
  std::int64_t place;
};

__global__ void copy_entry(double* words) {
  *reinterpret_cast<Entry*>(words + 3) = *reinterpret_cast<Entry*>(words + 1);
}

TEST(Misaligned, NotAStructOfTwoAlignedWords) {
  alignas(16) double words[5] = {0, 7};
  EXPECT_THAT(findings_of([&](Checks&) { launch(copy_entry, 1, 1, words); }), IsEmpty());
  EXPECT_EQ(words[3], 7);
}

__global__ void __cluster_dims__(2) in_pairs(int* size) { *size = int(__clusterSizeInBlocks()); }
__global__ void alone(int* size) { *size = int(__clusterSizeInBlocks()); }
__global__ void __cluster_dims__(4) __launch_bounds__(32) in_fours(int* size) { *size = int(__clusterSizeInBlocks()); }

TEST(ClusterDims, AreEachKernelsOwn) {
  int size = 0;
  for (auto const& [kernel, expected] : {std::pair{&in_pairs, 2}, {&alone, 1}, {&in_fours, 4}}) {
    launch(kernel, 4, 1, &size);
    EXPECT_EQ(size, expected);
  }
  EXPECT_ERROR(KernelError, launch(in_pairs, 4, 1, {.cluster = 4}, &size), "the kernel's __cluster_dims__");
  EXPECT_ERROR(KernelError, launch(in_fours, 4, 33, &size), "__launch_bounds__");
}

template <int Threads>
__global__ void __launch_bounds__(2 * Threads, 1) bounded(int* out) {
  out[threadIdx.x] = 1;
}
__global__ void unbounded(int* out) { out[threadIdx.x] = 1; }

TEST(LaunchBounds, RefuseALargerBlock) {
  std::vector<int> out(65);
  Checks const checks;
  EXPECT_NO_THROW(launch(bounded<32>, 1, 64, out.data()));
  EXPECT_NO_THROW(launch(unbounded, 1, 65, out.data()));
  EXPECT_ERROR(KernelError, launch(bounded<32>, 1, 65, out.data()), "has 65 threads, but the __launch_bounds__ at");
}

__global__ void use_table() {
  __shared__ float table[10000];
  *static_cast<float volatile*>(table) = 1;  // store
}

TEST(SharedMemory, CountsStaticAndDynamicTogether) {
  auto const with = [](std::size_t bytes) { return findings_of([=](Checks&) { launch(use_table, 1, 1, {bytes}); }); };
  EXPECT_THAT(with((227 << 10) - 40000), IsEmpty());
  expect_only(with((227 << 10) - 39999), Problem::misuse, "40000 bytes of static shared memory", "store");
}

}  // namespace
