// tilework draw: pictures.
#include <unistd.h>

#include <iostream>

#include "commands.hpp"
#include "inspect/pictures/subject.hpp"

namespace {

tilework::Picture picture_of(cli::DrawOptions const& options) {
  using tilework::evaluate;
  if (options.tile) return tilework::thread_value_picture(evaluate(options.subject), evaluate(*options.tile));
  if (options.vector) return tilework::access_picture(evaluate(options.subject), *options.bits, *options.vector);
  if (options.bits) return tilework::bank_picture(evaluate(options.subject), *options.bits);
  return tilework::subject_picture(options.subject);
}

}  // namespace

int cli::draw(DrawOptions const& options) {
  tilework::Picture const picture = picture_of(options).titled(options.title);
  if (options.file) {
    save(picture, *options.file);
  } else {
    std::cout << to_table(picture, isatty(STDOUT_FILENO) == 1 && std::getenv("NO_COLOR") == nullptr);
  }
  return 0;
}
