// Who last touched each byte of shared memory.
#pragma once

#include <optional>

#include "../results.hpp"
#include "clocks.hpp"

namespace tilework::simulator::detail {

/// An access to shared memory. Two `strong` ones, such as atomics, do not race with each other.
struct Touch {
  int thread;
  int site;
  bool reads;
  bool writes;
  bool strong;
};

/// What is wrong with a touch, at which of its bytes, and with whom.
struct Hazard {
  Problem problem;
  int byte;
  int other_thread;
  int other_site;
};

/// Touches are numbered in order. A barrier of the whole block makes all earlier numbers harmless and a new block makes
/// them meaningless, so neither has to visit the bytes.
class Shadow {
 public:
  struct Byte {
    std::uint64_t write = 0;   ///< the last plain write
    std::uint64_t others = 0;  ///< a list of the reads and strong writes since then
    std::uint64_t copy = 0;    ///< an asynchronous write in flight

    bool operator==(Byte const&) const = default;
  };

  explicit Shadow(Clocks& clocks) : clocks_(clocks) {}

  void begin_block() {
    order_everything();
    block_start_ = first_event_++;
    first_copy_ += copies_.size();
    copies_.clear();
  }

  void order_everything() {
    first_event_ += events_.size();
    events_.clear();
  }

  /// Records a touch, and returns the first hazard among its bytes. A race goes before a read of unwritten memory.
  std::optional<Hazard> touch(std::span<Byte> bytes, Touch const& touch) {
    std::optional<Hazard> found;
    for (std::size_t i = 0; i < bytes.size();) {
      Byte const before = bytes[i];
      if (!found || found->problem == Problem::unwritten_read) {
        auto const hazard = check(before, touch, int(i));
        if (hazard && (!found || hazard->problem != Problem::unwritten_read)) found = hazard;
      }
      Byte const after = recorded(before, touch);
      for (; i < bytes.size() && bytes[i] == before; ++i) bytes[i] = after;
    }
    return found;
  }

  /// From now until `land`, any touch of the bytes is a hazard.
  void start_copy(std::span<Byte> bytes, Touch const& touch) {
    for (Byte& byte : bytes) byte.copy = first_copy_ + copies_.size();
    copies_.push_back(touch);
  }

  /// The copy becomes a write that its thread made just now.
  void land(std::span<Byte> bytes) {
    for (std::size_t i = 0; i < bytes.size();) {
      std::uint64_t const copy = bytes[i].copy;
      if (copy < first_copy_) {
        ++i;
        continue;
      }
      Byte const after{add_event(copies_[copy - first_copy_], 0), 0, 0};
      for (; i < bytes.size() && bytes[i].copy == copy; ++i) bytes[i] = after;
    }
  }

 private:
  struct Event {
    Touch touch;
    std::uint32_t time;
    std::uint64_t earlier;  ///< the rest of the list
    bool list_writes;
    bool list_has_plain;
  };

  Event const* event(std::uint64_t number) const {
    return number >= first_event_ ? &events_[number - first_event_] : nullptr;
  }
  bool is_past(Event const& earlier, int thread) const {
    return clocks_.happened_before(earlier.touch.thread, earlier.time, thread);
  }

  std::uint64_t add_event(Touch const& touch, std::uint64_t earlier) {
    Event const* const rest = event(earlier);
    events_.push_back({touch, clocks_.stamp(touch.thread), earlier,
                       touch.writes || (rest != nullptr && rest->list_writes),
                       !touch.strong || (rest != nullptr && rest->list_has_plain)});
    return first_event_ + events_.size() - 1;
  }

  std::optional<Hazard> check(Byte const& byte, Touch const& touch, int index) const {
    auto const hazard = [index](Problem problem, Touch const& other) {
      return Hazard{problem, index, other.thread, other.site};
    };
    if (byte.copy >= first_copy_) return hazard(Problem::unwaited_copy, copies_[byte.copy - first_copy_]);
    if (Event const* write = event(byte.write); write != nullptr && !is_past(*write, touch.thread)) {
      return hazard(Problem::race, write->touch);
    }
    for (Event const* other = event(byte.others); other != nullptr; other = event(other->earlier)) {
      if (!(touch.writes || other->list_writes) || (touch.strong && !other->list_has_plain)) break;
      bool const conflicts = (touch.writes || other->touch.writes) && !(touch.strong && other->touch.strong);
      if (conflicts && !is_past(*other, touch.thread)) return hazard(Problem::race, other->touch);
    }
    if (touch.reads && byte.write < block_start_) return Hazard{Problem::unwritten_read, index, -1, -1};
    return {};
  }

  Byte recorded(Byte byte, Touch const& touch) {
    if (touch.writes && !touch.strong) return {add_event(touch, 0), 0, byte.copy};
    if (touch.writes) byte.write = std::max(byte.write, block_start_);
    // Whatever races with a like touch that is past for this one also races with this one.
    Event const* const last = event(byte.others);
    bool const replaces = last != nullptr && last->touch.writes == touch.writes && last->touch.strong == touch.strong &&
                          is_past(*last, touch.thread);
    byte.others = add_event(touch, replaces ? last->earlier : byte.others);
    return byte;
  }

  Clocks& clocks_;
  std::vector<Event> events_;
  std::vector<Touch> copies_;
  std::uint64_t first_event_ = 1;
  std::uint64_t first_copy_ = 1;
  std::uint64_t block_start_ = 0;
};

}  // namespace tilework::simulator::detail
