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
  atom->add_option("name", name, "An atom, such as SM80_16x8x16_F32F16F16F32_TN, or a tiling of one.");

  cli::DrawOptions drawing;
  CLI::App* const draw = app.add_subcommand(
      "draw", "Draw a layout, a swizzle, a divide, a composition, an atom, a tiling or a partition.");
  draw->add_option("subject", drawing.subject, "An expression, or an atom's name.")->required();
  draw->add_option("--title", drawing.title, "Text above the picture.");
  draw->add_option("-o,--output", drawing.file, "A .svg, .tex or .txt file. Without one, tables are printed.");
  CLI::Option* const bits = draw->add_option("--bits", drawing.bits, "Colour by bank, for elements of this width.");
  draw->add_option("--vector", drawing.vector, "Draw an access that moves so many elements at a time.")->needs(bits);
  draw->add_option("--tile", drawing.tile, "Draw a (thread, value) layout on a tile of this shape.")->excludes(bits);

  cli::BanksOptions banking;
  CLI::App* const banks = app.add_subcommand("banks", "Count the bank conflicts of accesses, and propose a swizzle.");
  banks->add_option("access", banking.accesses, "Layouts from (thread, value) to an offset in one tile.")->required();
  banks->add_option("--bits", banking.bits, "The width of an element.")->capture_default_str();
  banks->add_option("--vector", banking.vectors, "Elements in one instruction: 8 for all accesses, or 8,1 for each.")
      ->delimiter(',')
      ->allow_extra_args(false);
  banks->add_option("--tile", banking.tile, "The tile's layout, so that the proposals keep its shape.");

  try {
    app.parse(argc, argv);
  } catch (CLI::ParseError const& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  int const status = atom->parsed()    ? cli::atom(name)
                     : draw->parsed()  ? cli::draw(drawing)
                     : banks->parsed() ? cli::banks(banking)
                                       : cli::eval(expression, explain);
  if (!std::cout.flush()) throw std::runtime_error("could not write to standard output");
  return status;
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
