// The subcommands, each in a file of its name. They return the exit status, or throw.
#pragma once

#include <string>

namespace cli {

/// Answers one expression; or, for `-`, each line of standard input.
int eval(std::string const& expression, bool explain);
/// The functions that `eval` knows, as a paragraph of help.
std::string function_names();

/// Shows the atom of that name; or, without one, lists them all.
int atom(std::string const& name);

}  // namespace cli
