// Matrices at any alignment, with NaNs in every gap, and the sizes and devices that reach each path of the row kernels.
#pragma once

#include "support/target.hpp"
// After the simulator's keywords.
#include <cmath>
#include <cstdlib>
#include <functional>
#include <random>

#include "support/text.hpp"
#include "tilework/rows.hpp"

namespace rows_test {

using namespace tilework;

/// The elements before the first row, and between rows.
struct Placement {
  int skip = 0, gap = 0;
};

template <class T>
class Rows {
 public:
  using Values = std::function<double(int row, int column)>;

  Rows(int rows, int columns, Placement placement, Values const& values = nullptr)
      : rows_(rows),
        columns_(columns),
        skip_(placement.skip),
        stride_(columns + placement.gap),
        host_(initial(values)),
        device_(host_) {}

  RowArray<T> output() { return {device_.get() + skip_, stride_}; }
  RowArray<T const> input() { return {device_.get() + skip_, stride_}; }
  std::size_t bytes() const { return ((rows_ - 1) * stride_ + columns_) * sizeof(T); }
  /// As it was before any kernel ran.
  double operator()(int row, int column) const { return float(host_[skip_ + row * stride_ + column]); }

  /// The gaps must still be NaNs. `slack` is allowed beside the rounding to a `T`.
  testing::AssertionResult has(Values const& wanted, double slack) const {
    std::vector<T> const found = device_.to_host();
    for (int64_t i = 0; i < int64_t(found.size()); ++i) {
      int const row = int((i - skip_) / stride_), column = int((i - skip_) % stride_);
      double const got = float(found[i]);
      double const value = i >= skip_ && row < rows_ && column < columns_ ? wanted(row, column) : NAN;
      double const error = slack * (1 + std::abs(value)) + (slack > 0 ? rounding * std::abs(value) : 0);
      if (std::isnan(value) ? std::isnan(got) : got == value || std::abs(got - value) <= error) continue;
      return testing::AssertionFailure() << "(" << row << ", " << column << ") is " << got << ", not " << value;
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr double rounding = sizeof(T) == 4 ? 0x1p-18 : std::is_same_v<T, half_t> ? 0x1p-11 : 0x1p-8;

  std::vector<T> initial(Values const& values) const {
    std::vector<T> all(skip_ + rows_ * stride_ + 16, T(NAN));
    for (int row = 0; values && row < rows_; ++row) {
      for (int column = 0; column < columns_; ++column)
        all[skip_ + row * stride_ + column] = T(float(values(row, column)));
    }
    return all;
  }

  int rows_, columns_, skip_;
  int64_t stride_;
  std::vector<T> host_;
  Buffer<T> device_;
};

/// Normally distributed values.
inline auto noise(unsigned seed, double mean = 0, double spread = 1) {
  return [random = std::mt19937(seed), normal = std::normal_distribution(mean, spread)](int, int) mutable {
    return normal(random);
  };
}

/// Runs `call`, in the simulator under its checks. No access may go before an array's first element or past its last.
template <class... T>
void run_checked(std::function<void()> const& call, [[maybe_unused]] Rows<T>&... arrays) {
#if defined(__CUDACC__)
  call();
#else
  simulator::Checks checks;
  (checks.add_buffer("rows", arrays.input().data, arrays.bytes()), ...);
  call();
  EXPECT_TRUE(checks.findings().empty()) << checks;
#endif
}

struct Case {
  int rows, columns;
  Placement in = {}, out = {};
  int architecture = 1000, shared_bytes = 1 << 20;  ///< limits of the device

  RowOptions options() const {
    DeviceDescription device = describe_device();
    device.architecture = architecture;
    device.shared_bytes = shared_bytes;
    return {.device = device};
  }
  friend std::ostream& operator<<(std::ostream& stream, Case const& c) {
    return stream << c.rows << "x" << c.columns << ", in " << c.in.skip << "+" << c.in.gap << ", out " << c.out.skip
                  << "+" << c.out.gap << ", sm_" << c.architecture << " with " << c.shared_bytes;
  }
};

inline std::vector<Case> cases() {
  constexpr int little = 16 << 10;
  std::vector<Case> all{
      {1, 1},
      {9, 7},
      {300, 8},
      {9, 29, {3, 0}, {1, 2}},
      {5, 128, {8, 8}},  // a part of a warp
      {9, 771},
      {3, 768, {1, 0}},
      {3, 3200},
      {2, 7001, {0, 5}, {2, 0}},  // some warps
      {3, 3000, {}, {}, 90, little},
      {2, 9001, {1, 1}, {}, 90, little},  // a cluster
      {2, 9000, {}, {}, 80, little},
      {2, 9001, {5, 0}, {}, 80, little},  // too long to hold
      {1, 20003, {}, {}, 90, little},     // both
  };
#if defined(__CUDACC__)
  if (std::getenv("TILEWORK_SMALL_CASES") != nullptr) return all;  // for compute-sanitizer
  std::mt19937 random(1);
  auto const below = [&](int n) { return int(random() % n); };
  for (int columns = 10; columns < 1500000; columns += 1 + below(columns)) {
    int const rows = 2 + below(1 + 300000 / columns);
    all.push_back({rows, (columns + 7) / 8 * 8});
    all.push_back({rows, columns, {below(8), below(3)}, {below(8), below(3)}});
  }
#endif
  return all;
}

}  // namespace rows_test
