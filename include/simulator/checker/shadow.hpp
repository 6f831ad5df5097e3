// Who last touched each byte of shared memory.
#pragma once

#include <optional>

#include "../results.hpp"
#include "proxy.hpp"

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
  /// A thread that wrote by itself or by cp.async, and not by TMA. It is remembered past barriers.
  struct Writer {
    std::uint32_t time;  ///< 0 for nobody
    std::uint32_t thread : 13;
    std::uint32_t site : 19;

    bool operator==(Writer const&) const = default;
  };

  struct Byte {
    std::uint64_t write = 0;   ///< the last plain write
    std::uint64_t others = 0;  ///< a list of the reads and strong writes since then
    std::uint64_t copy = 0;    ///< an asynchronous write in flight
    Writer writer{};

    bool operator==(Byte const&) const = default;
  };

  explicit Shadow(Clocks& clocks) : clocks_(clocks), fences_(clocks) {}

  void begin_block() {
    order_everything();
    block_start_ = first_event_++;
    first_copy_ += copies_.size();
    copies_.clear();
    readings_.clear();
    unfinished_readings_ = 0;
    fences_.reset();
  }

  /// While it holds, a barrier of the block must not `order_everything`.
  bool is_being_read() const { return unfinished_readings_ > 0; }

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

  /// The first hazard that a write would meet, without recording it.
  std::optional<Hazard> try_write(std::span<Byte const> bytes, Touch const& touch) const {
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (i > 0 && bytes[i] == bytes[i - 1]) continue;
      if (auto const hazard = check(bytes[i], touch, int(i))) return hazard;
    }
    return {};
  }

  /// Starts an asynchronous read, which is past for nobody until `finish_reading`. `read` adds its bytes.
  int start_reading() {
    readings_.push_back({});
    ++unfinished_readings_;
    last_read_.reset();
    return int(readings_.size()) - 1;
  }
  std::optional<Hazard> read(std::span<Byte> bytes, Touch const& touch) {
    std::optional<Hazard> found;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      if (!last_read_ || bytes[i] != last_read_->first) {
        if (!found) found = check(bytes[i], touch, int(i));
        if (!found) found = check_fence(bytes[i], touch.thread, int(i));
        last_read_ = {bytes[i], recorded(bytes[i], touch).others};
        events_.back().reading = int(readings_.size()) - 1;
      }
      bytes[i].others = last_read_->second;
    }
    return found;
  }
  void finish_reading(int reading, int thread) {
    readings_[reading] = {thread, clocks_.stamp(thread)};
    --unfinished_readings_;
  }

  void fence_async_proxy(int thread) { fences_.add(thread, first_event_); }

  /// The copy becomes a write that its thread made just now, or one that ends with the phase of the barrier `key`.
  void land(std::span<Byte> bytes, std::optional<int> key = {}, int phase = 0) {
    for (std::size_t i = 0; i < bytes.size();) {
      std::uint64_t const copy = bytes[i].copy;
      if (copy < first_copy_) {
        ++i;
        continue;
      }
      Byte after = written(copies_[copy - first_copy_], 0);
      if (key) {
        events_.back().clock = clocks_.index_of_barrier(*key);
        events_.back().time = phase + 1;
        after.writer = {};
      }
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
    int clock;         ///< whose time it is: the thread's, or a barrier's
    int reading = -1;  ///< if it is part of one, whose stamp counts instead
  };
  struct Reading {
    int thread = -1;  ///< that waited for it
    std::uint32_t time = 0;
  };

  Event const* event(std::uint64_t number) const {
    return number >= first_event_ ? &events_[number - first_event_] : nullptr;
  }
  bool is_past(Event const& earlier, int thread) const {
    if (earlier.reading < 0) return clocks_.happened_before(earlier.clock, earlier.time, thread);
    Reading const& reading = readings_[earlier.reading];
    return reading.thread >= 0 && clocks_.happened_before(reading.thread, reading.time, thread);
  }
  /// What is wrong when an event is not past.
  static Problem problem_with(Event const& earlier) {
    return earlier.reading >= 0 || earlier.clock != earlier.touch.thread ? Problem::unwaited_copy : Problem::race;
  }

  std::uint64_t add_event(Touch const& touch, std::uint64_t earlier) {
    Event const* const rest = event(earlier);
    events_.push_back({touch, clocks_.stamp(touch.thread), earlier,
                       touch.writes || (rest != nullptr && rest->list_writes),
                       !touch.strong || (rest != nullptr && rest->list_has_plain), touch.thread});
    return first_event_ + events_.size() - 1;
  }

  std::optional<Hazard> check(Byte const& byte, Touch const& touch, int index) const {
    auto const hazard = [index](Problem problem, Touch const& other) {
      return Hazard{problem, index, other.thread, other.site};
    };
    if (byte.copy >= first_copy_) return hazard(Problem::unwaited_copy, copies_[byte.copy - first_copy_]);
    if (Event const* write = event(byte.write); write != nullptr && !is_past(*write, touch.thread)) {
      return hazard(problem_with(*write), write->touch);
    }
    for (Event const* other = event(byte.others); other != nullptr; other = event(other->earlier)) {
      if (!(touch.writes || other->list_writes) || (touch.strong && !other->list_has_plain)) break;
      bool const conflicts = (touch.writes || other->touch.writes) && !(touch.strong && other->touch.strong);
      if (conflicts && !is_past(*other, touch.thread)) return hazard(problem_with(*other), other->touch);
    }
    if (touch.reads && byte.write < block_start_) return Hazard{Problem::unwritten_read, index, -1, -1};
    return {};
  }

  std::optional<Hazard> check_fence(Byte const& byte, int reader, int index) const {
    Writer const writer = byte.writer;
    if (writer.time == 0 || fences_.between(writer.thread, writer.time, byte.write, reader, first_event_)) return {};
    return Hazard{Problem::missing_fence, index, int(writer.thread), int(writer.site)};
  }

  Byte written(Touch const& touch, std::uint64_t copy) {
    std::uint64_t const number = add_event(touch, 0);
    return {number, 0, copy, {events_.back().time, std::uint32_t(touch.thread), std::uint32_t(touch.site)}};
  }

  Byte recorded(Byte byte, Touch const& touch) {
    if (touch.writes && !touch.strong) return written(touch, byte.copy);
    if (touch.writes && byte.write < block_start_) byte.writer = {};
    if (touch.writes) byte.write = std::max(byte.write, block_start_);
    // Whatever races with a like touch that is past for this one also races with this one.
    Event const* const last = event(byte.others);
    bool const replaces = last != nullptr && last->touch.writes == touch.writes && last->touch.strong == touch.strong &&
                          is_past(*last, touch.thread);
    byte.others = add_event(touch, replaces ? last->earlier : byte.others);
    return byte;
  }

  Clocks& clocks_;
  ProxyFences fences_;
  std::vector<Event> events_;
  std::vector<Reading> readings_;
  int unfinished_readings_ = 0;
  std::optional<std::pair<Byte, std::uint64_t>> last_read_;  // a byte that `read` met, and its list afterwards
  std::vector<Touch> copies_;
  std::uint64_t first_event_ = 1;
  std::uint64_t first_copy_ = 1;
  std::uint64_t block_start_ = 0;
};

}  // namespace tilework::simulator::detail
