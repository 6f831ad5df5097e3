// Runs any one instruction on a warp's raw registers: on a GPU or in the simulator, as instructions.cpp was compiled.
#pragma once

#include <string>
#include <vector>

/// One lane's operands. A copy goes from the first to the result.
struct alignas(16) Lane {
  unsigned char operands[3][64];
  unsigned char result[64];
  int architecture;  // that the code which ran was compiled for
};

bool has_target();

/// Runs the atom of that name on 32 lanes. It leaves the results alone if the target lacks the instruction.
std::vector<Lane> run_instruction(std::string const& name, std::vector<Lane> lanes);
