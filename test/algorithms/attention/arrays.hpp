// Arrays of heads with NaNs in every gap, so that a read or a write outside their rows shows.
#pragma once

#include "support/target.hpp"
// After the simulator's keywords.
#include <algorithm>
#include <optional>
#include <random>

#include "tilework/attention.hpp"

namespace attention_test {

using namespace tilework;

/// What a float64 computation gives for one element, and how far rounding may take a kernel from it.
struct Expected {
  double value = 0, slack = 0;
  bool written = false;
};

template <class T>
class Array {
 public:
  /// The order of the modes and the gaps between them are drawn.
  Array(int batches, int heads, int positions, int features, std::mt19937& random) {
    std::array<std::pair<int64_t*, int>, 3> modes{
        {{&strides_.batch_stride, batches}, {&strides_.head_stride, heads}, {&strides_.position_stride, positions}}};
    std::ranges::shuffle(modes, random);
    int64_t reach = features;
    for (auto const& [stride, extent] : modes) {
      *stride = reach + (random() % 3 == 0 ? 8 : 0);
      reach = *stride * std::max(extent, 1);
    }
    host_.assign(reach + 2 * margin, T(NAN));
    expected_.resize(host_.size());
  }

  T& operator()(int batch, int head, int position, int feature = 0) {
    return host_[index(batch, head, position) + feature];
  }
  Expected& expected(int batch, int head, int position, int feature = 0) {
    return expected_[index(batch, head, position) + feature];
  }

  /// The array where kernels can reach it. The first call takes it there.
  HeadArray<T> on_device() {
    if (!device_) device_.emplace(host_);
    HeadArray<T> array = strides_;
    array.data = device_->get() + margin;
    return array;
  }
  std::vector<T> results() const { return device_->to_host(); }

  /// `rounding` is the relative error of the last conversion.
  testing::AssertionResult is_as_expected(double rounding) const {
    std::vector<T> const found = results();
    for (std::size_t i = 0; i < found.size(); ++i) {
      auto const [value, slack, written] = expected_[i];
      double const got = float(found[i]);
      double const allowed = slack + rounding * std::abs(value) + (slack > 0 ? 1e-7 : 0);
      if (written ? got == value || (std::isfinite(value) && std::abs(got - value) <= allowed) : std::isnan(got))
        continue;
      return testing::AssertionFailure() << "element " << int64_t(i) - margin << " is " << got << ", not "
                                         << (written ? value : NAN) << " within " << allowed << "; the strides are "
                                         << strides_.batch_stride << ", " << strides_.head_stride << ", "
                                         << strides_.position_stride;
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr int margin = 64;
  int64_t index(int batch, int head, int position) const {
    return margin + batch * strides_.batch_stride + head * strides_.head_stride + position * strides_.position_stride;
  }

  HeadArray<T> strides_;
  std::vector<T> host_;
  std::vector<Expected> expected_;
  std::optional<Buffer<T>> device_;
};

}  // namespace attention_test
