// The host calls of attention. Under a host compiler, include the simulator first.
//
// Each starts its work on the options' stream and returns without waiting. A head has `Features`, which is 64, 128 or
// 256. Bad arguments throw `std::invalid_argument` before anything is launched.
#pragma once

#include "backward_call.hpp"
#include "decode_call.hpp"

namespace tilework {

/// The forward pass. A query that sees no key gives zeros, and a log-sum-exp of −∞. It runs from sm_80 on, and at its
/// best on sm_90a.
template <int Features, class Element, class Variant = PlainAttention, class File = detail::ThisFile>
void launch_attention(AttentionArguments<Element> const& a, AttentionOptions const& options = {},
                      Variant const& variant = {}) {
  namespace attention = detail::attention;
  attention::require_variant<Variant>();
  attention::AttentionSizes const sizes = attention::checked_forward<Features>(a);
  attention::require_usable(variant, sizes);
  if (a.batches == 0 || a.heads == 0 || a.queries == 0) return;
  DeviceDescription const device = attention::device_for<File>(options);
  if (!device.has_wgmma) return attention::forward_by_mma_sync<Features, File>(a, sizes, device, options, variant);
  auto const with = [&]<class Chosen>(Chosen) {
    attention::forward_by_wgmma<attention::ForwardTiling<Element, Features, Chosen>, File>(a, sizes, device, options,
                                                                                           variant);
  };
  if constexpr (Features != 64) {
    with(attention::PromptChoices<Features>{});
  } else if constexpr (std::is_same_v<Variant, PlainAttention>) {
    attention::is_short_prompt(sizes) ? with(attention::ShortPromptChoices{}) : with(attention::PromptChoices<64>{});
  } else {
    with(attention::ShortPromptChoices{});
  }
}

/// The gradients, from the arguments and the results of a forward pass that kept its log-sum-exp. It needs sm_90a.
template <int Features, class Element, class Variant = PlainAttention, class File = detail::ThisFile>
void launch_attention_backward(AttentionArguments<Element> const& a, AttentionGradients<Element> const& gradients,
                               AttentionOptions const& options = {}, Variant const& variant = {}) {
  namespace attention = detail::attention;
  attention::require_variant<Variant>();
  static_assert(!attention::ChangesScores<Variant> || attention::HasSlope<Variant>,
                "attention: for the backward pass, a variant that has score needs its derivative, float "
                "slope(float, AttentionPlace) const");
  attention::AttentionSizes const sizes = attention::checked_backward<Features>(a, gradients);
  attention::require_usable(variant, sizes);
  if (a.batches == 0 || a.heads == 0) return;
  DeviceDescription const device = attention::device_for<File>(options);
  attention::BackwardCall<Element, Features, Variant, File>(a, gradients, sizes, device, options, variant).run();
}

/// The forward pass for a few queries and a long cache, whose lengths stay on the device. The arguments' `keys` is the
/// most that a batch may have. It needs sm_90a.
template <int Features, class Element, class Variant = PlainAttention, class File = detail::ThisFile>
void launch_attention_decode(AttentionArguments<Element> const& a, AttentionCache const& cache = {},
                             AttentionOptions const& options = {}, Variant const& variant = {}) {
  namespace attention = detail::attention;
  attention::require_variant<Variant>();
  attention::AttentionSizes const sizes = attention::checked_decode<Features>(a, cache);
  attention::require_usable(variant, sizes);
  if (a.batches == 0 || a.heads == 0 || a.queries == 0) return;
  DeviceDescription const device = attention::device_for<File>(options);
  using Tiling = attention::ForwardTiling<Element, Features, attention::DecodeChoices<Features>>;
  if (cache.page_table != nullptr)
    return attention::decode_by_wgmma<Tiling, true, File>(a, cache, sizes, device, options, variant);
  attention::decode_by_wgmma<Tiling, false, File>(a, cache, sizes, device, options, variant);
}

/// @name Workspaces of attention
/// The bytes that are enough for a call with these sizes, on the options' device. The arrays' addresses do not count.
/// @{
template <int Features, class Element>
std::size_t attention_workspace_bytes(AttentionArguments<Element> const& a, AttentionOptions const& /*options*/ = {}) {
  namespace attention = detail::attention;
  attention::checked_sizes<Features>(a);
  return attention::counter_bytes;
}

template <int Features, class Element, class File = detail::ThisFile>
std::size_t attention_backward_workspace_bytes(AttentionArguments<Element> const& a,
                                               AttentionOptions const& options = {}) {
  namespace attention = detail::attention;
  bool const single = attention::has_single_pass(Features) && !options.deterministic;
  return attention::BackwardPlan(attention::checked_sizes<Features>(a), Features, single,
                                 attention::device_for<File>(options))
      .workspace.bytes();
}

template <int Features, class Element, class File = detail::ThisFile>
std::size_t attention_decode_workspace_bytes(AttentionArguments<Element> const& a, AttentionCache const& cache = {},
                                             AttentionOptions const& options = {}) {
  namespace attention = detail::attention;
  using Tiling = attention::ForwardTiling<Element, Features, attention::DecodeChoices<Features>>;
  return attention::DecodePlan<Tiling>(attention::checked_sizes<Features>(a), cache,
                                       attention::device_for<File>(options))
      .workspace.bytes();
}
/// @}

}  // namespace tilework
