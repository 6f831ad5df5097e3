// What the tests of `tilework.load` call, in the simulator and on a GPU.
#include <optional>
#include <tilework.hpp>
// After the library, as it needs the simulator's keywords.
#include <algorithms/runtime/workspace.hpp>

using namespace tilework;

using Rows = GlobalTensor<float const, Shape<int, int>>;
using Vector = GlobalTensor<float, Shape<int>, Stride<int64_t>>;

template <int Threads>
__global__ void sum_kernel(Rows x, Vector sums, float scale, bool waits) {
  __shared__ float parts[Threads];
  float sum = 0;
  for (int column = int(threadIdx.x); column < size<1>(x); column += Threads) sum += x(blockIdx.x, column);
  parts[threadIdx.x] = sum;
  if (waits) __syncthreads();
  if (threadIdx.x > 0) return;
  for (int thread = 1; thread < Threads; ++thread) sum += parts[thread];
  sums(blockIdx.x) = scale * sum;
}

void row_sums(Rows x, Vector const& sums, float scale = 1.F, bool waits = true) {
  if (size<0>(x) > 0) launch(sum_kernel<32>, size<0>(x), 32, x, sums, scale, waits);
}

/// It forgets its barrier with 48 threads, and the last row with 96.
template <int Threads>
void tuned_sums(Rows x, Vector sums) {
  static_assert(Threads >= 32, "a block needs a warp");
  launch(sum_kernel<Threads>, size<0>(x) - int(Threads == 96), Threads, x, sums, 1.F, Threads != 48);
}

__device__ int launches;

__global__ void copy_kernel(int const* from, int* to, int count, int step) {
  int* const staged = dynamic_shared_memory<int>();
  if (threadIdx.x == 0) atomicAdd(&launches, 1);
  staged[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  to[threadIdx.x] = staged[(threadIdx.x + step) % count];
}

namespace plain {

/// Rotates by two places, through scratch memory.
void rotate(int const* from, cudaStream_t stream, int* to, int count) {
  StreamMemory scratch(count * sizeof(int), stream);
  auto* const between = static_cast<int*>(scratch.get());
  launch(copy_kernel, 1, count, {.shared_bytes = count * sizeof(int), .stream = stream}, from, between, count, 1);
  launch(copy_kernel, 1, count, {.shared_bytes = count * sizeof(int)}, between, to, count, 1);
}

}  // namespace plain

using Aligned = GlobalTensor<half_t const, Shape<int, _8>, Stride<MultipleOf<4>, _1>>;
using Nested = GlobalTensor<std::int8_t const, Shape<Shape<_2, int>, int>, Stride<Stride<int, int>, int>>;

int leading(Aligned tile) { return stride<0>(tile); }

int offset(Nested nested, int row, int column) { return nested.layout()(row, column); }

enum class Sign : std::int8_t { minus = -1, plus = 1 };

double mix(std::uint8_t small, MultipleOf<4> four, _3 three, Sign sign, half_t half, std::optional<double> more = {}) {
  return int(sign) * (small + four + three + double(float(half)) + more.value_or(0.25));
}

bool refuse(int /*unused*/, bool by_layout) {
  if (by_layout) return size(complement(make_layout(4, -1), 8)) > 0;
  throw std::runtime_error("no reason");
}
