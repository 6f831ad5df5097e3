// Words a hazard as a finding.
#pragma once

#include "bounds.hpp"
#include "races.hpp"

namespace tilework::simulator::detail {

constexpr Problem problem_of(Cause cause) {
  if (cause == Cause::unwritten) return Problem::unwritten_read;
  if (cause == Cause::no_proxy_fence) return Problem::missing_fence;
  return cause == Cause::unwaited ? Problem::unwaited_copy : Problem::race;
}

/// `mine` and `theirs` are the two accesses.
inline std::string sentence_of(Cause cause, Touch const& touch, std::string const& mine, std::string const& theirs,
                               bool is_same_cluster) {
  switch (cause) {
    case Cause::unwritten: return mine + " reads shared memory that nothing wrote";
    case Cause::no_proxy_fence:
      return mine + (touch.writes ? " may overtake " : " may not see ") + theirs +
             "; no fence_view_async_shared is between them";
    case Cause::read_only:
      return mine + " may not see " + theirs + "; __ldg is only for data that the kernel does not write";
    case Cause::stale_cache:
      return mine + " may not see " + theirs + "; a __threadfence must come between the flag and a plain load";
    case Cause::narrow_scope:
      return mine + " races with " + theirs + "; an atomic of the block's scope is not atomic for other blocks";
    case Cause::not_atomic:
      return mine + " races with " + theirs +
             "; put a barrier between them, or make the load volatile if an old value will do";
    case Cause::earlier_launch: return mine + " races with " + theirs + "; wait_for_previous_kernel must come first";
    case Cause::unwaited: return mine + " comes before " + theirs + " was waited for";
    default:
      std::string const flags =
          "a flag orders them only with a fence or a release before its write, and a fence or an acquire after its "
          "read, in a scope that holds both threads";
      if (!is_same_cluster)
        return mine + " races with " + theirs + "; blocks run in no order, so check the indices; " + flags;
      return mine + " races with " + theirs + "; no barrier is between them" +
             (touch.follows_flag ? ", and " + flags : "");
  }
}

inline void report(Ledger& ledger, Hazard const& hazard, Word const& word, Touch const& touch) {
  Stamp const& now = touch.stamp;
  Stamp const& earlier = hazard.other;
  if (word.target.space == Space::global && ledger.inspection.options.allow_global_races) return;
  Who const who{now.cluster, now.thread};
  Party const one = ledger.reporter.party(who, ledger.sites.place(now.site));
  Party const other = earlier.cluster == 0 ? Party{}
                                           : ledger.reporter.party({earlier.cluster, earlier.thread},
                                                                   ledger.sites.place(earlier.site), one);
  auto const sentence = [&] {
    return sentence_of(hazard.cause, touch,
                       one.name() + "'s " + name_of(word.access) + " of " +
                           address_text(word.target.region, hazard.address + word.target.to_map) + one.at(),
                       other.name() + "'s " + name_of(ledger.sites[earlier.site].access) + other.at(),
                       earlier.cluster == now.cluster);
  };
  if (hazard.cause != Cause::maybe_a_spin)
    return ledger.reporter.report(problem_of(hazard.cause), one, other, hazard.address, sentence);
  int const load = touch.writes ? earlier.site : now.site;
  ledger.suspicions.stores.insert(touch.writes ? now.site : earlier.site);
  if (!ledger.suspicions.by_load.contains(load))
    ledger.suspicions.by_load[load] = {one, other, hazard.address, sentence()};
}

}  // namespace tilework::simulator::detail
