// tilework banks: the conflicts of accesses to one tile of shared memory, and layouts that have none.
#include "inspect/banks.hpp"

#include <iostream>

#include "commands.hpp"
#include "inspect/expression.hpp"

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
    accesses.push_back(access);
  }
  if (!any) return 0;

  auto const tile = options.tile ? std::optional(tilework::evaluate(*options.tile)) : std::nullopt;
  auto const cures = tilework::detail::find_cures(accesses, options.bits, tile);
  if (cures.swizzled) std::cout << "none with a swizzle: " << *cures.swizzled << '\n';
  if (cures.padded)
    std::cout << (*cures.padded == cures.tile ? "none without the swizzle: " : "none with padding: ") << *cures.padded
              << '\n';
  return 0;
}
