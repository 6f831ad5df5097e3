// A product on the GPU, with its operands, its float64 reference and a timer.
#pragma once

#include <algorithm>
#include <functional>

#include "accuracy.hpp"
#include "device.hpp"

namespace tools {

using Gemm = std::function<void(GemmArguments const&)>;

static __global__ void fill_random(half_t* data, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += std::size_t(gridDim.x) * blockDim.x) {
    data[i] = random_half(seed, i);
  }
}

constexpr int reference_tile = 16;

/// Plain index arithmetic, so that it shares nothing with the kernels that it checks.
static __global__ void multiply_in_float64(GemmArguments p, double* product) {
  __shared__ double a[reference_tile][reference_tile + 1];
  __shared__ double b[reference_tile][reference_tile + 1];
  int const x = int(threadIdx.x);
  int const y = int(threadIdx.y);
  int64_t const columns = (p.n + reference_tile - 1) / reference_tile;
  int64_t const m = blockIdx.x / columns * reference_tile;
  int64_t const n = blockIdx.x % columns * reference_tile;
  double sum = 0;
  for (int64_t k = 0; k < p.k; k += reference_tile) {
    a[y][x] = m + y < p.m && k + x < p.k ? float(p.a[(m + y) * p.lda + k + x]) : 0;
    b[y][x] = n + y < p.n && k + x < p.k ? float(p.b[(n + y) * p.ldb + k + x]) : 0;
    __syncthreads();
    for (int i = 0; i < reference_tile; ++i) sum += a[y][i] * b[x][i];
    __syncthreads();
  }
  if (m + y < p.m && n + x < p.n) product[(m + y) * p.n + n + x] = sum;
}

static __global__ void compare(half_t const* product, double const* reference, std::size_t count, int k,
                               Accuracy* total) {
  Accuracy mine;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += std::size_t(gridDim.x) * blockDim.x) {
    mine.add(float(product[i]), reference[i], k);
  }
  atomicAdd(&total->squared_error, mine.squared_error);
  atomicAdd(&total->squared_reference, mine.squared_reference);
  atomicAdd(&total->wrong, mine.wrong);
}

/// Several sets of random operands, together larger than the L2, so that no launch finds its data there.
class Problem {
 public:
  static constexpr int launches_per_round = 10;

  Problem(int m, int n, int k)
      : m_(m),
        n_(n),
        k_(k),
        sets_(2 + 2 * std::size_t(device_properties().l2CacheSize) / (sizeof(half_t) * (area(m, k) + area(n, k)))),
        a_(sets_ * area(m, k)),
        b_(sets_ * area(n, k)),
        c_(std::min<std::size_t>(sets_, launches_per_round) * area(m, n)),
        reference_(area(m, n)) {
    tilework::launch(fill_random, 1024, 256, a_.get(), a_.size(), 1);
    tilework::launch(fill_random, 1024, 256, b_.get(), b_.size(), 2);
    auto const tiles = unsigned(area(tilework::ceil_div(m, reference_tile), tilework::ceil_div(n, reference_tile)));
    tilework::launch(multiply_in_float64, tiles, dim3(reference_tile, reference_tile), arguments(0), reference_.get());
  }

  /// Poisons C with NaNs, multiplies, and compares every element.
  Accuracy check(Gemm const& gemm) const {
    c_.set_bytes(0xff);
    gemm(arguments(0));
    DeviceArray<Accuracy> const total(std::vector<Accuracy>(1));
    tilework::launch(compare, 256, 256, c_.get(), reference_.get(), reference_.size(), k_, total.get());
    return total.to_host()[0];
  }

  /// The median rate of each in TFLOP/s. They take turns, so that a drift in the clock hits all alike.
  std::vector<double> rates(std::vector<Gemm> const& gemms, int rounds) {
    std::vector<std::vector<double>> seconds(gemms.size());
    for (Gemm const& gemm : gemms) time_round(gemm);  // warm-up
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t turn = 0; turn < gemms.size(); ++turn) {
        std::size_t const i = (turn + round) % gemms.size();
        seconds[i].push_back(time_round(gemms[i]));
      }
    }
    std::vector<double> result;
    for (std::vector<double>& times : seconds) {
      std::sort(times.begin(), times.end());
      result.push_back(2e-12 * m_ * n_ * k_ / times[times.size() / 2]);
    }
    return result;
  }

 private:
  struct Event {
    cudaEvent_t handle = nullptr;
    Event() { check_cuda(cudaEventCreate(&handle)); }
    Event(Event const&) = delete;
    ~Event() { cudaEventDestroy(handle); }
  };

  static std::size_t area(int rows, int columns) { return std::size_t(rows) * columns; }

  GemmArguments arguments(std::size_t turn) const {
    std::size_t const set = turn % sets_;
    return {m_, n_,
            k_, a_.get() + set * area(m_, k_),
            k_, b_.get() + set * area(n_, k_),
            k_, c_.get() + set * area(m_, n_) % c_.size(),
            n_};
  }

  double time_round(Gemm const& gemm) {
    check_cuda(cudaEventRecord(start_.handle));
    for (int i = 0; i < launches_per_round; ++i) gemm(arguments(++turn_));
    check_cuda(cudaEventRecord(stop_.handle));
    check_cuda(cudaEventSynchronize(stop_.handle));
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_.handle, stop_.handle));
    return 1e-3 * milliseconds / launches_per_round;
  }

  int m_, n_, k_;
  std::size_t sets_;
  std::size_t turn_ = 0;
  DeviceArray<half_t> a_, b_, c_;
  DeviceArray<double> reference_;
  Event start_, stop_;
};

}  // namespace tools
