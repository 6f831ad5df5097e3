"""What the simulator's checks take and give, as in `simulator/checks.hpp` and `simulator/results.hpp`."""

import json
from collections.abc import Callable
from dataclasses import dataclass

# In the order of `simulator::Problem`.
_TOLERATED = ("race", "unwritten_read", "unwaited_copy", "missing_fence", "missed_barrier", "divergent_barrier")
FATAL = ("out_of_bounds", "misaligned", "deadlock", "endless_spin", "misuse")
PROBLEMS = _TOLERATED + FATAL


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """For `checks=`, in place of True."""

    allow_early_return: bool = False
    allow_global_races: bool = False
    schedule: int | None = None
    further_schedules: int = 32


@dataclass(frozen=True)
class SourceLine:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, repr=False)
class Finding:
    """One mistake. `problem` is a name such as "race"."""

    problem: str
    message: str
    where: SourceLine
    other_where: SourceLine | None
    launch: int
    block: int
    thread: int
    other_thread: int | None
    occurrences: int

    def __repr__(self) -> str:
        return self.message + (f", {self.occurrences} times" if self.occurrences > 1 else "")


@dataclass(frozen=True, repr=False)
class Site:
    """The accesses of one kind and width that a source line makes, and what they would cost a GPU."""

    where: SourceLine
    space: str
    access: str
    width: int
    requests: int
    wavefronts: int
    conflicts: int
    sectors: int
    diverged: int

    def __repr__(self) -> str:
        shared = f"{self.wavefronts} wavefronts, {self.conflicts} conflicts"
        cost = shared if self.space == "shared" else f"{self.sectors} sectors"
        return f"{self.where}: {self.space} {self.access} of {self.width} bytes: {self.requests} requests, {cost}"


@dataclass(frozen=True, repr=False)
class Report:
    """What a call with `checks` returns. `result` is the function's own."""

    findings: list[Finding]
    sites: list[Site]
    result: object = None

    @property
    def conflicts(self) -> int:
        return sum(site.conflicts for site in self.sites)

    @property
    def sectors(self) -> int:
        return sum(site.sectors for site in self.sites)

    def __repr__(self) -> str:
        return "\n".join([*(list(map(str, self.findings)) or ["no findings"]), *map(str, self.sites)])


def read_report(text: str, result: object, shortened: Callable[[str], str]) -> Report:
    """From what `binding/checks.cpp` wrote."""
    found, sites = json.loads(text, strict=False)
    findings = [
        Finding(
            PROBLEMS[problem],
            shortened(message),
            SourceLine(shortened(file), line),
            SourceLine(shortened(other_file), other_line) if other_file else None,
            launch,
            block,
            thread,
            other_thread if other_thread >= 0 else None,
            count,
        )
        for problem, message, file, line, other_file, other_line, launch, block, thread, other_thread, count in found
    ]
    return Report(findings, [Site(SourceLine(shortened(file), line), *rest) for file, line, *rest in sites], result)
