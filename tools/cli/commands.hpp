// The subcommands, each in a file of its name. They return the exit status, or throw.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cli {

/// Answers one expression; or, for `-`, each line of standard input.
int eval(std::string const& expression, bool explain);
/// The functions that `eval` knows, as a paragraph of help.
std::string function_names();

/// Shows the atom of that name, or the tiling that an expression gives; or, without one, lists them all.
int atom(std::string const& name);

struct DrawOptions {
  std::string subject;
  std::string title;
  std::optional<std::string> file;
  std::optional<std::string> tile;
  std::optional<int> bits;
  std::optional<int> vector;  ///< only with `bits`
};

/// Writes a picture to a file, or shows it as tables.
int draw(DrawOptions const& options);

struct BanksOptions {
  std::vector<std::string> accesses;
  int bits = 32;
  std::vector<int> vectors = {1};
  std::optional<std::string> tile;
};

/// Counts the conflicts of each access; if there are any, proposes a swizzle and a padding that free them all.
int banks(BanksOptions const& options);

}  // namespace cli
