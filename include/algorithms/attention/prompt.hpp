// The forward kernel's job for a prompt.
#pragma once

#include "../parts/item_queue.hpp"
#include "maps.hpp"
#include "prompt_items.hpp"
#include "results.hpp"

namespace tilework::detail::attention {

template <class T, class Variant>
struct PromptJob {
  static constexpr int loaders = 1;
  using Item = QueryTile;
  using Element = typename T::Element;
  using Items = PromptItems<T::queries, T::keys>;
  using KeyLoad = SequenceLoad<typename T::Keys::Stage, Element>;

  SequenceLoad<typename T::Queries::Stage, Element> q;
  KeyLoad k, v;
  AttentionResults<Element> results;
  Items items;
  ScoreRules<Variant> rules;
  Tickets tickets;

  /// The place is the latest ticket.
  TILEWORK_DEVICE static int begin() { return -1; }
  TILEWORK_DEVICE bool find(int& ticket, Item& item) const {
    ticket = ticket < 0 ? Tickets::first() : tickets.after(ticket);
    while (ticket < tickets.count && !items.find(ticket, rules, item)) ticket = tickets.after(ticket);
    return ticket < tickets.count;
  }
  TILEWORK_DEVICE static ScoreRow row_of(Item const& item, int row) { return Items::row_of(item, row); }

  TILEWORK_DEVICE void prepare() const {
    prefetch_tma_descriptor(q.tma());
    prefetch_tma_descriptor(k.tma());
    prefetch_tma_descriptor(v.tma());
  }
  TILEWORK_DEVICE void prefetch_queries(Item const& item) const { prefetch(q.tma(), queries_of(item)); }
  template <TensorLike Tile>
  TILEWORK_DEVICE void load_queries(Item const& item, std::uint64_t& landed, Tile const& to) const {
    copy(q.tma().with(landed), queries_of(item), to);
  }

  TILEWORK_DEVICE auto locate_keys(Item const& item, int key, int /*loader*/) const {
    Sequence const& s = item.sequence;
    return k.tile(s.key_start, s.keys(), key, item.head / items.grid.sizes.group, s.outer);
  }
  template <TensorLike Coordinates, TensorLike Tile>
  TILEWORK_DEVICE static void load_keys(KeyLoad const& from, Coordinates const& where, std::uint64_t& landed,
                                        Tile const& to) {
    copy(from.tma().with(landed), where, to);
  }

  template <TensorLike Tile>
  TILEWORK_DEVICE static void trim_values(Tile const& /*tile*/, int /*keys*/) {}

  template <class Mine, TensorLike Output, TensorLike ByRow>
  TILEWORK_DEVICE void store(Item const& item, Mine const& mine, Output const& output, ByRow const& logarithms) const {
    results.store(mine, output, logarithms, item.sequence, item.sequence.outer,
                  [&](int row) { return row_of(item, row); });
  }

 private:
  TILEWORK_DEVICE auto queries_of(Item const& item) const {
    Sequence const& s = item.sequence;
    return q.tile(s.query_start, s.queries(), item.first_query, item.head, s.outer);
  }
};

}  // namespace tilework::detail::attention
