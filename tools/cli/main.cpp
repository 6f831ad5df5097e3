// tilework: layouts and atoms on the command line. It needs no GPU.
#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Tilework's layouts and atoms on the command line.", "tilework");
  app.require_subcommand(1);

  std::string expression;
  bool explain = false;
  CLI::App* const eval =
      app.add_subcommand("eval", "Evaluate an expression, such as 'logical_divide((4,6):(1,8), <2,3>)'.");
  eval->add_option("expression", expression, "The expression, or - to answer each line of standard input.")->required();
  eval->add_flag("--explain", explain, "Show the steps.");
  eval->footer(cli::function_names());

  std::string name;
  CLI::App* const atom = app.add_subcommand("atom", "List the atoms, or show which thread holds which element in one.");
  atom->add_option("name", name, "An atom, such as SM80_16x8x16_F32F16F16F32_TN.");

  try {
    app.parse(argc, argv);
  } catch (CLI::ParseError const& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  int const status = atom->parsed() ? cli::atom(name) : cli::eval(expression, explain);
  if (!std::cout.flush()) throw std::runtime_error("could not write to standard output");
  return status;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
