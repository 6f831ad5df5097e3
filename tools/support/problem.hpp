// A product on the GPU, with its operands, its float64 reference and a timer.
#pragma once

#include <algorithm>
#include <functional>

#include "accuracy.hpp"
#include "device.hpp"

namespace tools {

using Gemm = std::function<void(Product const&)>;

static __global__ void fill_random(Type type, void* data, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += std::size_t(gridDim.x) * blockDim.x) {
    store(type, data, int64_t(i), random_value(type, seed, i));
  }
}

constexpr int reference_tile = 16;

/// Plain index arithmetic, so that it shares nothing with the kernels that it checks.
static __global__ void multiply_in_float64(Product p, double* product) {
  __shared__ double a[reference_tile][reference_tile + 1];
  __shared__ double b[reference_tile][reference_tile + 1];
  int const x = int(threadIdx.x);
  int const y = int(threadIdx.y);
  int64_t const columns = (p.n + reference_tile - 1) / reference_tile;
  int64_t const m = blockIdx.x / columns * reference_tile;
  int64_t const n = blockIdx.x % columns * reference_tile;
  double sum = 0;
  for (int64_t k = 0; k < p.k; k += reference_tile) {
    a[y][x] = m + y < p.m && k + x < p.k ? load(p.input, p.a.data, offset_of(p.a, m + y, k + x)) : 0;
    b[y][x] = n + y < p.n && k + x < p.k ? load(p.input, p.b.data, offset_of(p.b, k + x, n + y)) : 0;
    __syncthreads();
    for (int i = 0; i < reference_tile; ++i) sum += a[y][i] * b[x][i];
    __syncthreads();
  }
  if (m + y < p.m && n + x < p.n) product[offset_of(p.c, m + y, n + x)] = sum;
}

static __global__ void compare(Product p, double const* reference, std::size_t count, Tolerance tolerance,
                               Accuracy* total) {
  Accuracy mine;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += std::size_t(gridDim.x) * blockDim.x) {
    mine.add(load(p.output, p.c.data, int64_t(i)), reference[i], p.k, tolerance);
  }
  atomicAdd(&total->squared_error, mine.squared_error);
  atomicAdd(&total->squared_reference, mine.squared_reference);
  atomicAdd(&total->wrong, mine.wrong);
}

/// Several sets of random operands, together larger than the L2, so that no launch finds its data there.
class Problem {
 public:
  static constexpr int launches_per_round = 10;

  /// `shape` gives the types, sizes and orders. The matrices are compact.
  explicit Problem(Product const& shape)
      : shape_(shape),
        sets_(2 + 2 * std::size_t(device_properties().l2CacheSize) / (a_bytes() + b_bytes())),
        a_(sets_ * a_bytes()),
        b_(sets_ * b_bytes()),
        c_(std::min<std::size_t>(sets_, launches_per_round) * c_bytes()),
        reference_(area(shape.m, shape.n)) {
    shape_.a.leading = shape.a.order == Order::n ? shape.m : shape.k;
    shape_.b.leading = shape.b.order == Order::n ? shape.k : shape.n;
    shape_.c.leading = shape.c.order == Order::n ? shape.m : shape.n;
    tilework::launch(fill_random, 1024, 256, shape.input, a_.get(), a_.size() / bytes_of(shape.input), 1);
    tilework::launch(fill_random, 1024, 256, shape.input, b_.get(), b_.size() / bytes_of(shape.input), 2);
    auto const tiles =
        unsigned(area(tilework::ceil_div(shape.m, reference_tile), tilework::ceil_div(shape.n, reference_tile)));
    tilework::launch(multiply_in_float64, tiles, dim3(reference_tile, reference_tile), arguments(0), reference_.get());
  }

  /// The operands of one launch.
  Product arguments(std::size_t turn = 0) const {
    Product p = shape_;
    p.a.data = a_.get() + turn % sets_ * a_bytes();
    p.b.data = b_.get() + turn % sets_ * b_bytes();
    p.c.data = c_.get() + turn % sets_ * c_bytes() % c_.size();
    return p;
  }

  /// Poisons C, multiplies, and compares every element.
  Accuracy check(Gemm const& gemm, int sum_bytes = 4) const {
    c_.set_bytes(shape_.output == Type::s32 ? 0x7f : 0xff);
    gemm(arguments());
    DeviceArray<Accuracy> const total(std::vector<Accuracy>(1));
    tilework::launch(compare, 256, 256, arguments(), reference_.get(), reference_.size(),
                     tolerance_of(shape_.input, shape_.output, sum_bytes), total.get());
    return total.to_host()[0];
  }

  /// The median rate of each in tera-operations a second. They take turns, so that a drift in the clock hits all alike.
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
      result.push_back(2e-12 * shape_.m * shape_.n * shape_.k / times[times.size() / 2]);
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

  /// Each set starts as aligned as an allocation does.
  static std::size_t bytes(Type type, int rows, int columns) {
    return tilework::round_up(area(rows, columns) * bytes_of(type), 256);
  }
  std::size_t a_bytes() const { return bytes(shape_.input, shape_.m, shape_.k); }
  std::size_t b_bytes() const { return bytes(shape_.input, shape_.k, shape_.n); }
  std::size_t c_bytes() const { return bytes(shape_.output, shape_.m, shape_.n); }

  double time_round(Gemm const& gemm) {
    check_cuda(cudaEventRecord(start_.handle));
    for (int i = 0; i < launches_per_round; ++i) gemm(arguments(++turn_));
    check_cuda(cudaEventRecord(stop_.handle));
    check_cuda(cudaEventSynchronize(stop_.handle));
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_.handle, stop_.handle));
    return 1e-3 * milliseconds / launches_per_round;
  }

  Product shape_;
  std::size_t sets_;
  std::size_t turn_ = 0;
  DeviceArray<char> a_, b_, c_;
  DeviceArray<double> reference_;
  Event start_, stop_;
};

}  // namespace tools
