// libFuzzer's entry to the expression parser and, through it, to the algebra. `scripts/fuzz` builds and runs it.
#include "inspect/expression.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  std::string printed;
  try {
    std::vector<std::string> steps;
    printed =
        tilework::evaluate({reinterpret_cast<char const*>(data), size}, size % 2 == 0 ? &steps : nullptr).to_string();
    // What is printed must read back as itself, unless printing took it past a limit.
    if (tilework::evaluate(printed).to_string() != printed) std::abort();
  } catch (tilework::SyntaxError const& error) {
    std::string_view const cause = error.what();
    if (!printed.empty() && cause.find(" than ") == std::string_view::npos) std::abort();
  } catch (tilework::LayoutError const&) {
    return 0;
  }
  return 0;
}
