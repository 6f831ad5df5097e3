#!/usr/bin/env python3
"""Reads machine code from `scripts/sass`, and prints for each GEMM kernel in it: the instructions in its main loop,
the multiplying instructions among them, and the kernel's loads and stores of spilled registers."""

import re
import sys

INSTRUCTION = re.compile(r"^\s*/\*([0-9a-f]{4,})\*/\s*\{?\s*(?:@!?U?P\w+\s+)?(\S+)(.*)$", re.MULTILINE)
MULTIPLIES = ("FFMA", "DFMA", "IDP", "HMMA", "IMMA", "DMMA")
FEWEST_MULTIPLIES = 64


def main_loop(code: str) -> tuple[int, int] | None:
    """The loop with the greatest share of multiplying instructions."""
    instructions = [(int(address, 16), name, rest) for address, name, rest in INSTRUCTION.findall(code)]
    loops = []
    for end, name, rest in instructions:
        target = re.search(r"0x([0-9a-f]+)", rest.split("/*")[0])
        if name.startswith("BRA") and target:
            body = [name for address, name, _ in instructions if int(target[1], 16) <= address <= end]
            multiplies = sum(name.startswith(MULTIPLIES) for name in body)
            if multiplies >= FEWEST_MULTIPLIES:
                loops.append((len(body), multiplies))
    return max(loops, key=lambda loop: loop[1] / loop[0], default=None)


if __name__ == "__main__":
    for kernel in sys.stdin.read().split("Function :")[1:]:
        if loop := main_loop(kernel):
            print(*loop, len(re.findall(r"\b(?:LDL|STL)\b", kernel)))
