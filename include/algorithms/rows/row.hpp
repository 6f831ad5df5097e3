// One row as an operation sees it: passes that load, reduce and store, each given as a function of single values.
#pragma once

#include "../../atom/copy/sm80.hpp"
#include "team.hpp"

namespace tilework {

/// What `launch_rows` gives an operation. Many threads share the row, and all of them make the same calls in the same
/// order.
///
/// A *source* is one of the row's pointers, or a result of `hold` or `store_and_hold`. A pass calls its
/// `function` for each column, with a `float` from each source.
template <int Width, bool Aligned, int Holds>
class RowPasses {
 public:
  /// @cond
  template <class... T>
  TILEWORK_DEVICE RowPasses(detail::rows::RowTeam& team, detail::rows::RowPlan const& plan, uint128_t* slots, int index,
                            int length, T const*... arrays)
      : team_(team),
        slots_(slots),
        run_(Aligned ? Run::whole(length) : Run::of(length, arrays...)),
        capacity_(plan.slots),
        index_(index),
        length_(length),
        first_(first_vector(plan.team, arrays...)),
        count_((run_.vectors - first_ + plan.team - 1) / plan.team) {}
  /// @endcond

  /// The row's number.
  TILEWORK_DEVICE int index() const { return index_; }
  /// Its columns.
  TILEWORK_DEVICE int length() const { return length_; }
  /// True in one thread for each row: the one that is to write a result of `reduce`.
  TILEWORK_DEVICE bool leads() const { return team_.index() == 0; }

  /// Loads an array's row for several passes.
  template <class T>
  TILEWORK_DEVICE auto hold(T const* from) {
    auto held = next_held(from);
    using Word = typename detail::rows::Packed<T, Width>::Word;
    bool const direct = compiled_for<80> && held.origin.offset == 0;
    if (!direct) {
      sweep<4>(
          0, held_count(), [&](int slot, unsigned /*column*/, auto const& vector) { vector.store(held.address(slot)); },
          held.origin);
    } else if constexpr (compiled_for<80>) {
      using Async = SM80_CP_ASYNC<Word, sizeof(Word) == 16, false>;
      TILEWORK_NO_UNROLL
      for (int slot = 0; slot < held_count(); ++slot) {
        Async::copy(*reinterpret_cast<Word const(*)[1]>(detail::rows::at_column(from, column_of(slot))),
                    *reinterpret_cast<Word(*)[1]>(held.address(slot)));
      }
    }
    each_end([&](int which, int column) { held.ends[which] = from[column]; });
    cp_async_wait<0>();
    return held;
  }

  /// Combines the function's results, in a fixed order, and gives every thread the total. `identity` changes no value
  /// that it is combined with. It has up to 16 bytes.
  template <class T, class Combine, class Function, class... Sources>
    requires(ReducibleBy<T, Combine> && sizeof(T) <= 16)
  TILEWORK_DEVICE T reduce(T identity, Combine const& combine, Function const& function, Sources const&... sources) {
    T total = identity;
    pass(
        [&](int /*slot*/, unsigned /*column*/, auto const&... vectors) {
          T part = function(vectors[0]...);
          TILEWORK_UNROLL
          for (int i = 1; i < Width; ++i) part = combine(part, T(function(vectors[i]...)));
          total = combine(total, part);
        },
        source_of(sources)...);
    each_end(
        [&](int which, int column) { total = combine(total, T(function(source_of(sources).end(which, column)...))); });
    return team_.reduce(total, identity, combine);
  }

  /// Writes the function's results, rounded to the nearest. After that, an input that is the same array as `to` may not
  /// be used again, even if it is held.
  template <class T, class Function, class... Sources>
  TILEWORK_DEVICE void store(T* to, Function const& function, Sources const&... sources) const {
    write(to, static_cast<Held<T>*>(nullptr), function, source_of(sources)...);
  }

  /// `store`, and then `hold` of what was written, in one pass.
  template <class T, class Function, class... Sources>
  TILEWORK_DEVICE auto store_and_hold(T* to, Function const& function, Sources const&... sources) {
    auto held = next_held<T>(to);
    write(to, &held, function, source_of(sources)...);
    return held;
  }

 private:
  using Run = detail::VectorRun<Width>;
  template <class T>
  using Held = detail::rows::HeldSource<T, Width, Aligned>;

  /// What a thread may have in flight, and an empty byte for each held source. Only sm_90 has room for 32 registers.
  static constexpr int batch_bytes = (detail::target_architecture == 90 ? 128 : 96) + 4 * Holds;

  /// The vectors of a source that a thread has in flight.
  template <int Count, class Source>
  struct Batch {
    Source const* source;
    typename Source::Fetched fetched[Count];
  };

  template <class Source>
  TILEWORK_DEVICE auto source_of(Source const& source) const {
    if constexpr (std::is_pointer_v<Source>) {
      using T = std::remove_const_t<std::remove_pointer_t<Source>>;
      return detail::rows::GlobalSource<T, Width, Aligned>::of(source, run_);
    } else {
      return source;
    }
  }

  template <class T>
  TILEWORK_DEVICE Held<T> next_held(T const* origin) {
    if (holds_ == Holds) detail::fail("launch_rows: the operation holds more arrays than its `holds` says");
    return {slots_ + holds_++ * capacity_ * int(blockDim.x), source_of(origin), {}};
  }

  /// In misaligned rows the threads are rotated, so that a warp's vectors fill whole cache lines of the first array.
  template <class First, class... Rest>
  TILEWORK_DEVICE int first_vector(detail::Divisor const& threads, First const* frame,
                                   Rest const*... /*others*/) const {
    if constexpr (Aligned) return team_.index();
    int const skipped = detail::elements_to_boundary<128 / sizeof(First)>(frame + run_.head) / Width;
    return (team_.index() + skipped) % threads;
  }

  TILEWORK_DEVICE unsigned column_of(int slot) const {
    return run_.start_of_vector(first_) + slot * (team_.size() * Width);
  }
  TILEWORK_DEVICE int held_count() const { return detail::min(count_, capacity_); }

  template <class Visit>
  TILEWORK_DEVICE void each_end(Visit const& visit) const {
    detail::rows::each_end<Aligned>(run_, team_.index(), team_.size(), visit);
  }

  template <int Count, class Source>
  TILEWORK_DEVICE Batch<Count, Source> fetch(Source const& source, int slot) const {
    Batch<Count, Source> result;
    result.source = &source;
    TILEWORK_UNROLL
    for (int i = 0; i < Count; ++i) source.fetch(result.fetched[i], column_of(slot + i));
    return result;
  }

  template <int Count, class Visit, class... Sources>
  TILEWORK_DEVICE void visit_batch(int slot, Visit const& visit, Batch<Count, Sources> const&... batches) const {
    TILEWORK_UNROLL
    for (int i = 0; i < Count; ++i)
      visit(slot + i, column_of(slot + i), batches.source->vector(batches.fetched[i], slot + i)...);
  }

  /// Takes the slots in batches of up to `Most`, as registers allow, and what is left in smaller ones. Speed depends on
  /// all of a batch's loads coming before its first shift in the machine code, which ptxas gives up when short of
  /// registers.
  template <int Most, class Visit, class... Sources>
  TILEWORK_DEVICE void sweep(int slot, int end, Visit const& visit, Sources const&... sources) const {
    if constexpr (Most == 1 || Most * (sizeof(typename Sources::Fetched) + ... + 0) <= batch_bytes) {
      TILEWORK_NO_UNROLL
      for (; slot + Most <= end; slot += Most) visit_batch(slot, visit, fetch<Most>(sources, slot)...);
    }
    if constexpr (Most > 1) sweep<Most / 2>(slot, end, visit, sources...);
  }

  /// Calls `visit(slot, column, vectors...)` for each of this thread's vectors.
  template <class Visit, class... Sources>
  TILEWORK_DEVICE void pass(Visit const& visit, Sources const&... sources) const {
    if constexpr ((std::is_same_v<Sources, detail::Bare<decltype(sources.overflow())>> && ...)) {
      sweep<4>(0, count_, visit, sources...);
    } else {
      sweep<4>(0, held_count(), visit, sources...);
      sweep<2>(capacity_, count_, visit, sources.overflow()...);
    }
  }

  template <class T, class Function, class... Sources>
  TILEWORK_DEVICE void write(T* to, Held<T>* held, Function const& function, Sources const&... sources) const {
    auto const write_end = [&](int which, int column) {
      T const result = T(float(function(sources.end(which, column)...)));
      to[column] = result;
      if (held != nullptr) held->ends[which] = result;
    };
    // Ends that go first free their registers. But a reduction would wait for them, and after the pass they are cached.
    if (held == nullptr) each_end(write_end);
    pass(
        [&](int slot, unsigned column, auto const&... vectors) {
          auto const result = detail::rows::Packed<T, Width>::of(function, vectors...);
          result.store(detail::rows::at_column(to, column));
          if (held != nullptr && slot < capacity_) result.store(held->address(slot));
        },
        sources...);
    if (held != nullptr) each_end(write_end);
  }

  detail::rows::RowTeam& team_;
  uint128_t* slots_;
  Run run_;
  int capacity_, index_, length_;
  int first_, count_;  // this thread's first vector, and how many it has
  int holds_ = 0;
};

}  // namespace tilework
