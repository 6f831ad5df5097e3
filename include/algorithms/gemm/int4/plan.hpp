// The tests of an int4 call's arguments, and its choice of a kernel. No type of the call reaches far into this.
#pragma once

#include <unordered_map>

#include "../host/plan.hpp"
#include "arguments.hpp"
#include "packing.hpp"
#include "search.hpp"

namespace tilework::detail {

/// The GEMM that the call would be if its weights were no packed ones.
template <Int4Input Input, class Output>
GemmArguments<Input, Output> as_gemm(Int4GemmArguments<Input, Output> const& p) {
  Int4Format const& format = p.weights.format;
  return {p.m, format.n, format.k, p.a, {static_cast<Input const*>(p.weights.data), Order::n, format.k},
          p.c, p.alpha,  p.beta};
}

class Int4Planner {
 public:
  /// Refuses bad arguments. The flags say which kernels the caller has compiled.
  template <Int4Input Input, class Output, class Functor>
  Int4Planner(Int4GemmArguments<Input, Output> const& p, GemmOptions const& options, Functor const& functor,
              GemmDevice const& device, bool has_mma_sync, bool has_wgmma)
      : view_(valid_view(p.weights)),
        operands_(as_gemm(p), functor),
        options_(options),
        type_(std::is_same_v<Input, half_t> ? "f16" : "bf16"),
        key_{{p.weights.format.n, p.m, operands_.a.columns, view_.places.record_bytes, view_.places.group,
              operands_.epilogue},
             limits_of(operands_, device, options),
             device,
             options.kernel.empty() ? std::string() : type_ + options.kernel,
             has_mma_sync && device.architecture >= 80,
             has_wgmma && device.has_wgmma,
             options.batch_invariant} {
    require_valid(options);
    // Only now is B what the weights take of memory, for the tests of overlap.
    int const vectors = p.alpha == 0 ? 0 : int(std::min<int64_t>(view_.places.end / 16, INT32_MAX));
    operands_.b = MatrixUse("the weights",
                            Matrix<uint128_t const>{static_cast<uint128_t const*>(p.weights.data), Order::n, vectors},
                            vectors, 1, 1);
    MatrixUse const& a = operands_.a;
    if (!a.empty() && (a.order != Order::t || !a.starts_aligned(8))) repacking_ = Repacking{a, Order::t};
    key_.limits.workspace_bytes -= double(repacked_bytes());
  }

  Int4View const& view() const { return view_; }
  GemmProblem const& operands() const { return operands_; }
  Int4Problem const& problem() const { return key_.problem; }
  /// Of A, if its rows are not aligned runs. The copy comes first in the workspace.
  std::optional<Repacking> const& repacking() const { return repacking_; }
  std::size_t repacked_bytes() const { return repacking_ ? std::size_t(repacking_->bytes()) : 0; }
  std::size_t workspace_bytes(Int4Choice const& choice) const { return repacked_bytes() + sums_bytes(choice); }

  /// All that the options allow, the best estimate first. There is at least one.
  std::vector<Int4Choice> choices() const {
    std::vector<Int4Choice> all = candidates();
    auto const least = std::ranges::min(all, {}, sums_bytes);
    std::erase_if(all, [&](Int4Choice const& each) { return double(sums_bytes(each)) > key_.limits.workspace_bytes; });
    if (all.empty()) {
      refuse_int4((options_.workspace ? "the workspace has " + std::to_string(options_.workspace->bytes) + " bytes"
                                      : "the device has no memory pools") +
                  ", but this call needs a workspace of at least " + std::to_string(workspace_bytes(least)));
    }
    std::ranges::stable_sort(all, {}, &Int4Choice::cycles);
    return all;
  }

  /// The first of them. Each host thread remembers its choices, since a search takes far longer than a launch.
  Int4Choice best() const {
    constexpr std::size_t most = 4096;
    thread_local std::unordered_map<Key, Int4Choice, Key::Hash> known;
    if (auto const found = known.find(key_); found != known.end()) return found->second;
    if (known.size() == most) known.clear();
    return known.emplace(key_, choices().front()).first->second;
  }

  Int4GemmPlan describe(Int4Choice const& choice) const {
    int const parts = choice.fit.parts;
    std::string const split =
        (choice.fit.reduction == Reduction::serial ? "_serial" : "_parallel") + std::to_string(parts);
    return {choice.name(type_) + (repacking_ ? "_repacked" : "") + (parts > 1 ? split : ""),
            choice.schedule.parts * choice.fit.cluster.depth, workspace_bytes(choice), choice.cycles};
  }

  /// The options that ask for just this choice.
  GemmOptions options_for(Int4Choice const& choice) const {
    GemmOptions result = options_;
    result.kernel = choice.name(type_);
    result.splits = choice.fit.streams || choice.fit.cluster.depth > 1 ? 0 : choice.fit.parts;
    return result;
  }

 private:
  /// All that a choice depends on.
  struct Key {
    Int4Problem problem;
    FitLimits limits;
    GemmDevice device;
    std::string name;
    bool mma_sync, wgmma, invariant;

    bool operator==(Key const&) const = default;
    struct Hash {
      std::size_t operator()(Key const& key) const {
        return (std::size_t(key.problem.rows) * 1000003 + key.problem.columns) * 1000003 + key.problem.depth;
      }
    };
  };

  static std::size_t sums_bytes(Int4Choice const& choice) {
    return partial_sums_bytes(choice.slots(), choice.slot_bytes());
  }

  std::vector<Int4Choice> candidates() const {
    if (!key_.mma_sync && !key_.wgmma) {
      refuse_int4("the mma.sync kernels need sm_80 and those on wgmma sm_90a, but this call has none for sm_" +
                  std::to_string(key_.device.architecture) + (key_.device.has_wgmma ? "a" : ""));
    }
    std::string const& name = options_.kernel;
    int width = 0;
    if (!name.empty() && std::sscanf(name.c_str(), "%*[^_]_%*[^_]_int4_%4d", &width) != 1) width = -1;
    Int4Search search(key_.problem, key_.device, key_.limits);
    if (key_.mma_sync) search.add_mma_sync();
    if (key_.wgmma) search.add_wgmma(width);
    std::vector<Int4Choice> all = std::move(search).found();
    // The other kernels round each weight, and so agree with one another in every bit.
    std::erase_if(all, [&](Int4Choice const& each) {
      return key_.invariant && each.uses_wgmma() &&
             scales_sums(each.build, key_.problem.has_fine_groups(), each.fit.tile.width);
    });
    if (name.empty()) {
      if (all.empty())
        refuse_int4("every kernel needs more shared memory than the device has, or more blocks than a grid");
      return all;
    }
    std::erase_if(all, [&](Int4Choice const& each) { return each.name(type_) != name; });
    if (all.empty())
      refuse_int4("no kernel called " + name + " can run this call; int4_gemm_alternatives lists some that can");
    return all;
  }

  Int4View view_;
  GemmProblem operands_;
  GemmOptions const& options_;
  char const* type_;
  Key key_;
  std::optional<Repacking> repacking_;
};

}  // namespace tilework::detail
