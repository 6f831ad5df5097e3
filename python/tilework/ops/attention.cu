// Attention for `tilework.ops`. An instance has the kernels of one type, size of head and variant.
//
// The workspace comes from PyTorch's allocator. If a call needs one and none is given, nothing starts, and the result
// is its size. Otherwise it is 0.
#include <optional>
#include <tilework/attention.hpp>
#include <tuple>

namespace operators {

using namespace tilework;

/// (batch, head, position, feature), or for a mask (batch, head, query, key).
template <class T>
using Heads = GlobalTensor<T, Shape<int, int, int, int>, Stride<int64_t, int64_t, int64_t, int64_t>>;
template <class T>
using Vector = GlobalTensor<T, Shape<int64_t>>;
using Table = GlobalTensor<int const, Shape<int, int>>;

/// Caps the scores, and then adds ALiBi.
struct CappedAlibi {
  SoftCap cap;
  Alibi alibi;

  TILEWORK_DEVICE float score(float score, AttentionPlace at) const { return alibi.score(cap.score(score, at), at); }
  TILEWORK_DEVICE float slope(float score, AttentionPlace at) const { return cap.slope(score, at); }
};

template <TensorLike Array>
auto array_of(Array const& x) {
  return HeadArray<std::remove_pointer_t<decltype(raw_pointer_cast(x.data()))>>{
      raw_pointer_cast(x.data()), stride<0>(x), stride<1>(x), stride<2>(x)};
}

template <TensorLike Array>
auto* data_of(std::optional<Array> const& x) {
  return x ? raw_pointer_cast(x->data()) : nullptr;
}

template <class Mask>
using MaskOf = std::optional<Heads<std::conditional_t<std::is_void_v<Mask>, std::uint8_t, Mask> const>>;

/// A `Kind` of variant below these is 1 for a cap plus 2 for ALiBi. A mask comes alone.
constexpr int mask_of_adjacent_keys = 4, mask_of_any_strides = 5;

template <class Mask, int Kind>
auto variant_of(MaskOf<Mask> const& mask, float cap, float const* rates) {
  if constexpr (Kind == mask_of_adjacent_keys) {
    return ScoreMask<Mask>{array_of(*mask)};
  } else if constexpr (Kind == mask_of_any_strides) {
    return ScoreMask<Mask, int64_t>{array_of(*mask), stride<3>(*mask)};
  } else {
    return std::get<Kind>(std::tuple{PlainAttention{}, SoftCap{cap}, Alibi{rates}, CappedAlibi{{cap}, {rates}}});
  }
}

template <class T>
AttentionArguments<T> arguments_of(Heads<T const> const& q, Heads<T const> const& k, Heads<T const> const& v,
                                   HeadArray<T> const& out, HeadArray<float> const& log_sum_exp, float scale,
                                   AttentionWindow window, std::optional<Vector<int const>> const& query_starts = {},
                                   std::optional<Vector<int const>> const& key_starts = {}) {
  return {.batches = query_starts ? int(size(*query_starts)) - 1 : size<0>(q),
          .heads = size<1>(q),
          .key_heads = size<1>(k),
          .queries = size<2>(q),
          .keys = size<2>(k),
          .q = array_of(q),
          .k = array_of(k),
          .v = array_of(v),
          .out = out,
          .log_sum_exp = log_sum_exp,
          .scale = scale,
          .window = window,
          .query_starts = data_of(query_starts),
          .key_starts = data_of(key_starts)};
}

inline AttentionOptions options_of(std::optional<Vector<std::uint8_t>> const& workspace, cudaStream_t stream) {
  return {stream, DeviceWorkspace{data_of(workspace), workspace ? std::size_t(size(*workspace)) : 0}};
}

template <class T, int Features, class Mask, int Kind>
std::size_t forward(Heads<T const> q, Heads<T const> k, Heads<T const> v, Heads<T> out, Heads<float> log_sum_exp,
                    MaskOf<Mask> mask, std::optional<Vector<float const>> alibi,
                    std::optional<Vector<int const>> query_starts, std::optional<Vector<int const>> key_starts,
                    float scale, float cap, int before, int after, bool from_start,
                    std::optional<Vector<std::uint8_t>> workspace, cudaStream_t stream) {
  auto const a = arguments_of<T>(q, k, v, array_of(out), array_of(log_sum_exp), scale, {before, after, from_start},
                                 query_starts, key_starts);
  if (!workspace) return attention_workspace_bytes<Features>(a);
  launch_attention<Features>(a, options_of(workspace, stream), variant_of<Mask, Kind>(mask, cap, data_of(alibi)));
  return 0;
}

/// With a table, `k` and `v` have pages for batches.
template <class T, int Features, class Mask, int Kind>
std::size_t decode(Heads<T const> q, Heads<T const> k, Heads<T const> v, Heads<T> out, Heads<float> log_sum_exp,
                   MaskOf<Mask> mask, std::optional<Vector<float const>> alibi,
                   std::optional<Vector<int const>> lengths, std::optional<Table> table, float scale, float cap,
                   int before, int after, bool from_start, std::optional<Vector<std::uint8_t>> workspace,
                   cudaStream_t stream) {
  auto a = arguments_of<T>(q, k, v, array_of(out), array_of(log_sum_exp), scale, {before, after, from_start});
  AttentionCache cache{data_of(lengths)};
  if (table) {
    cache = {cache.lengths, raw_pointer_cast(table->data()), stride<0>(*table), size<2>(k), size<0>(k)};
    a.keys = int(std::min<int64_t>(int64_t(size<1>(*table)) * cache.page_size, INT32_MAX));
  }
  if (std::size_t const bytes = workspace ? 0 : attention_decode_workspace_bytes<Features>(a, cache)) return bytes;
  launch_attention_decode<Features>(a, cache, options_of(workspace, stream),
                                    variant_of<Mask, Kind>(mask, cap, data_of(alibi)));
  return 0;
}

template <class T, int Features, class Mask, int Kind>
std::size_t backward(Heads<T const> q, Heads<T const> k, Heads<T const> v, Heads<T> out, Heads<float> log_sum_exp,
                     Heads<T const> of_out, std::optional<Heads<float const>> of_log_sum_exp, Heads<T> of_q,
                     Heads<T> of_k, Heads<T> of_v, MaskOf<Mask> mask, std::optional<Vector<float const>> alibi,
                     std::optional<Vector<int const>> query_starts, std::optional<Vector<int const>> key_starts,
                     float scale, float cap, int before, int after, bool from_start, bool deterministic,
                     std::optional<Vector<std::uint8_t>> workspace, cudaStream_t stream) {
  auto const a = arguments_of<T>(q, k, v, array_of(out), array_of(log_sum_exp), scale, {before, after, from_start},
                                 query_starts, key_starts);
  AttentionOptions options = options_of(workspace, stream);
  options.deterministic = deterministic;
  if (!workspace) return attention_backward_workspace_bytes<Features>(a, options);
  AttentionGradients<T> gradients{array_of(of_out), array_of(of_q), array_of(of_k), array_of(of_v)};
  if (of_log_sum_exp) gradients.log_sum_exp = array_of(*of_log_sum_exp);
  launch_attention_backward<Features>(a, gradients, options, variant_of<Mask, Kind>(mask, cap, data_of(alibi)));
  return 0;
}

}  // namespace operators
