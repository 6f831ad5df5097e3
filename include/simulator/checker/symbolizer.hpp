// Source lines for the code addresses of one program or library, from binutils' addr2line. g++'s libbacktrace would
// need no second process, but loses the code that follows an inline function which two source files have in common.
#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace tilework::simulator::detail {

/// The process ends with the program, when its input closes.
class Symbolizer {
 public:
  explicit Symbolizer(std::string const& path) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    char const* const words[] = {"addr2line", "--addresses", "--inlines", "--exe", path.c_str(), nullptr};
    int const error = posix_spawnp(nullptr, words[0], &actions, nullptr, const_cast<char* const*>(words), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) close(ends[0]), fail();
    answers_ = fdopen(ends[0], "r");
  }

  /// Calls `visit(file, line)` for the address, and then for each call that was inlined there.
  template <std::invocable<std::string, int> Visit>
  void look_up(std::uintptr_t address, Visit visit) {
    // Each answer starts with its address, so that of a second question marks the end of the first.
    char question[32];
    int const length = std::snprintf(question, sizeof(question), "%jx\nffffffff\n", std::uintmax_t(address));
    if (send(fileno(answers_), question, length, MSG_NOSIGNAL) != length) fail();
    next_line();
    for (std::string line = next_line(); !line.starts_with("0x"); line = next_line()) {
      std::size_t const colon = line.rfind(':');
      if (int const number = std::atoi(&line[colon + 1]); number > 0) visit(line.substr(0, colon), number);
    }
    next_line();
  }

 private:
  [[noreturn]] static void fail() {
    throw std::runtime_error("Checks: cannot run addr2line, which is part of binutils");
  }

  std::string next_line() {
    std::string line;
    for (int letter = std::fgetc(answers_); letter != '\n'; letter = std::fgetc(answers_)) {
      if (letter == EOF) fail();
      line += char(letter);
    }
    return line;
  }

  std::FILE* answers_ = nullptr;
};

}  // namespace tilework::simulator::detail
