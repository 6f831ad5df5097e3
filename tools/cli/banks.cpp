// tilework banks: the conflicts of accesses to one tile of shared memory, and layouts that have none.
#include "inspect/banks.hpp"

#include <iostream>

#include "commands.hpp"
#include "inspect/expression.hpp"

using tilework::Term;
using tilework::VectorAccess;

int cli::banks(BanksOptions const& options) {
  if (options.vectors.size() != 1 && options.vectors.size() != options.accesses.size())
    throw std::invalid_argument("give one --vector for all the accesses, or one for each");
  std::vector<VectorAccess> accesses;
  bool any = false;
  for (std::string const& text : options.accesses) {
    VectorAccess access{tilework::evaluate(text), options.vectors[accesses.size() % options.vectors.size()]};
    int64_t const count = bank_conflicts(access, options.bits);
    std::cout << access.layout << ": " << count << (count == 1 ? " conflict" : " conflicts") << std::endl;
    any = any || count > 0;
    // A proposal takes the place of a swizzle that is there.
    if (access.layout.is_composed() && access.layout.parts()[0].is_swizzle() && access.layout.parts()[1] == 0)
      access.layout = Term(access.layout.parts()[2]);
    accesses.push_back(access);
  }
  if (!any) return 0;

  Term const tile = options.tile ? tilework::evaluate(*options.tile) : storage_of(accesses, options.bits);
  Term const first = conflict_free(tile, accesses, options.bits);
  Term const padded = conflict_free(tile, accesses, options.bits, true);
  if (first.is_composed()) std::cout << "none with a swizzle: " << first << '\n';
  if (!padded.is_composed())
    std::cout << (padded == tile ? "none without the swizzle: " : "none with padding: ") << padded << '\n';
  return 0;
}
