// A picture in a file.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "svg.hpp"
#include "table.hpp"
#include "tikz.hpp"

namespace tilework {

/// The text goes to a new file beside the old one, and replaces it only when it is whole.
TILEWORK_DETAIL_LINKABLE void save(Picture const& picture, std::string const& path) {
  namespace fs = std::filesystem;
  if (!path.ends_with(".svg") && !path.ends_with(".tex") && !path.ends_with(".txt"))
    throw std::invalid_argument("the name `" + path + "` does not end in .svg, .tex or .txt");
  std::string const text = path.ends_with(".svg")   ? to_svg(picture)
                           : path.ends_with(".tex") ? to_tikz(picture)
                                                    : to_table(picture);
  fs::path const target = fs::weakly_canonical(path);  // a link stays a link
  fs::path const partial = target.string() + "." + std::to_string(getpid()) + ".partial";
  std::ofstream file(partial, std::ios::binary);
  file << text;
  file.close();
  std::error_code error(file ? 0 : errno, std::generic_category());
  if (!error && fs::exists(target)) fs::permissions(partial, fs::status(target).permissions(), error);
  if (!error) fs::rename(partial, target, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(partial, ignored);
  throw std::system_error(error, "could not write `" + path + "`");
}

}  // namespace tilework
