// The operands of attention: forward, backward and with a cache.
#pragma once

#include "../../atom/numbers.hpp"

namespace tilework {

/// An array of (batch, head, position, feature) in device memory, whose features are adjacent. Strides count elements.
template <class T>
struct HeadArray {
  T* data = nullptr;
  int64_t batch_stride = 0, head_stride = 0, position_stride = 0;

  TILEWORK_HOST_DEVICE T* at(int batch, int head, int position) const {
    return data + batch * batch_stride + head * head_stride + position * position_stride;
  }
  template <std::same_as<T const> Constant>
  TILEWORK_HOST_DEVICE operator HeadArray<Constant>() const {
    return {data, batch_stride, head_stride, position_stride};
  }
};

/// The keys that a query sees: its own, and so many before and after that one.
struct AttentionWindow {
  static constexpr int unlimited = 0x7fffffff;
  int before = unlimited;
  int after = unlimited;  ///< 0 makes it causal
  /// Where the lengths differ, the last query's own key is the last one, as with a cache. With this flag the first
  /// query's is the first, as with PyTorch's `is_causal`.
  bool from_start = false;
};

/// out = softmax(scale × Q Kᵀ) V, for each batch and head.
template <class Element>
struct AttentionArguments {
  int batches = 1;
  int heads = 1;
  int key_heads = 0;  ///< of K and V, each of which serves `heads / key_heads` neighbouring heads; 0 is `heads`
  int queries = 0, keys = 0;
  HeadArray<Element const> q, k, v;
  HeadArray<Element> out;
  /// If it has data, it gets ln Σ exp(score) for each query, as an array of one feature.
  HeadArray<float> log_sum_exp = {};
  float scale = 0;  ///< 0 is 1 / √features
  AttentionWindow window = {};
  /// For sequences of varied lengths that follow one another along the positions: `batches + 1` numbers in device
  /// memory, where each starts and where the last ends. `queries` and `keys` are then the totals, and batch strides are
  /// not used.
  int const* query_starts = nullptr;
  int const* key_starts = nullptr;
};

/// The gradient of a loss by each array of `AttentionArguments`, in that array's shape.
template <class Element>
struct AttentionGradients {
  HeadArray<Element const> out;  ///< given
  HeadArray<Element> q, k, v;    ///< computed
  /// Given if the loss depends on the log-sum-exp too.
  HeadArray<float const> log_sum_exp = {};
};

/// How K and V are kept while a model decodes. The pointers are to device memory.
struct AttentionCache {
  /// The keys of each batch, up to the arguments' `keys`. Without it, all have that many.
  int const* lengths = nullptr;
  /// With a table, K and V are arrays of (page, head, position, feature), and the keys of batch `b` fill the pages
  /// `page_table[b * table_stride + i]` in order.
  int const* page_table = nullptr;
  int64_t table_stride = 0;
  int page_size = 0;  ///< in positions, a multiple of 16
  int pages = 0;      ///< of K and of V
};

}  // namespace tilework
