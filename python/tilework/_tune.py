"""`tune`: the instances of a function template against one another."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from . import _arrays, _timing, _verify
from ._library import CompileError
from ._module import Function
from ._report import Report


@dataclass(frozen=True)
class Trial:
    """One instance. It has `seconds` if it was right on a GPU, and a `report` if it ran in the simulator."""

    constants: object
    function: Function
    failure: str = ""
    """Why it did not compile, did not run, or is wrong."""
    error: float | None = None
    seconds: float | None = None
    report: Report | None = None


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` found: the fastest first, and the failures last. It prints as a table."""

    trials: list[Trial]

    @property
    def best(self) -> Trial:
        if self.trials[0].failure:
            raise ValueError(f"no instance is right:\n{self}")
        if self.trials[0].seconds is None:
            raise ValueError("the simulator gives no times; pass arrays on a GPU to find the fastest instance")
        return self.trials[0]

    def __repr__(self) -> str:
        simulated = any(trial.report for trial in self.trials)
        rows = [["constants", *(["sectors", "conflicts"] if simulated else ["us", "of best"]), "error", ""]]
        for trial in self.trials:
            costs = ["", ""]
            if trial.report:
                costs = [str(trial.report.sectors), str(trial.report.conflicts)]
            elif trial.seconds and (least := self.trials[0].seconds):
                costs = [f"{1e6 * trial.seconds:.2f}", f"{least / trial.seconds:.2f}"]
            error = "" if trial.error is None else f"{trial.error:.1e}"
            rows.append([str(trial.constants), *costs, error, trial.failure.partition("\n")[0]])
        widths = [max(len(row[column]) for row in rows) for column in range(4)]
        return "\n".join("  ".join([*map(str.rjust, row, widths), row[4]]).rstrip() for row in rows)


def _compiled(trial: Trial, arguments: Sequence[Any]) -> Trial:
    try:
        trial.function._entry_for(arguments)
    except CompileError as error:
        return dataclasses.replace(trial, failure=str(error))
    return trial


def _verified(
    trial: Trial, arguments: Sequence[Any], expected: Mapping[str, Any], tolerance: float | None, poison: bool
) -> Trial:
    """Runs it once, and leaves the arguments as they were."""
    entry, _ = trial.function._entry_for(arguments)
    named = dict(zip(entry.signature.parameters, trial.function._bound(entry, arguments, {}), strict=True))
    written = {name: named[name] for name in entry.written if named[name] is not None}
    if not expected or not set(expected) <= set(written):
        raise ValueError(f"tune: `expected` must name some of the outputs {list(written)}, but has {list(expected)}")
    before = {name: _verify.copy_of(array) for name, array in written.items()}
    try:
        for name in expected if poison else ():
            _verify.poison(written[name])
        try:
            returned = trial.function(*arguments, checks=not entry.on_gpu)
        except (RuntimeError, ValueError) as error:
            return dataclasses.replace(trial, failure=str(error))
        errors = {name: _verify.error_of(written[name], wanted) for name, wanted in expected.items()}
    finally:
        for name, values in before.items():
            written[name][...] = values
    report = None if entry.on_gpu else returned
    failures = [str(finding) for finding in report.findings] if report else []
    for name, worst in errors.items():
        if worst > (_verify.default_tolerance(written[name]) if tolerance is None else tolerance):
            failures.append(f"`{name}` is wrong")
    return dataclasses.replace(trial, failure="\n".join(failures), error=max(errors.values()), report=report)


def tune(
    function: Function,
    constants: Iterable[object],
    arguments: Sequence[Any],
    expected: Mapping[str, Any],
    *,
    tolerance: float | None = None,
    poison: bool = True,
    rounds: int = _timing.ROUNDS,
    graphs: bool | None = None,
) -> Tuning:
    """Compiles `function[each]` for each of `constants`, checks it on `arguments`, and times those that are right.

    `expected` has the right values of outputs, by their parameters' names. A function that updates its outputs needs
    `poison=False`. On the CPU nothing is timed: the simulator's checks run, and count each instance's traffic.
    """
    trials = [Trial(each, function[each]) for each in constants]
    if not trials:
        raise ValueError("tune: the list of constants is empty")
    devices = [each.__dlpack_device__()[0] for each in arguments if _arrays.is_array(type(each))]
    gpu = _timing.gpu_of(arguments, "tune") if any(kind in _arrays.GPU_TYPES for kind in devices) else None
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        trials = list(pool.map(lambda trial: _compiled(trial, arguments), trials))
    trials = [each if each.failure else _verified(each, arguments, expected, tolerance, poison) for each in trials]
    right = [trial for trial in trials if not trial.failure]
    if gpu is not None:
        times = _timing.seconds_of([trial.function for trial in right], arguments, gpu, rounds, graphs)
        right = [dataclasses.replace(trial, seconds=seconds) for trial, seconds in zip(right, times, strict=True)]
        right.sort(key=lambda trial: trial.seconds or 0)
    return Tuning(right + [trial for trial in trials if trial.failure])
