"""Ranks candidate plans by modelled time."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Generic, TypeVar

from ascendkit.device import CheckMode, Device, KernelError, current_device
from ascendkit.hardware.parts import PARTS, Part
from ascendkit.report.launch import LaunchReport
from ascendkit.report.progress import progress_bar
from ascendkit.report.text import microseconds, printable, table

Candidate = TypeVar("Candidate")
_Outcome = tuple[list[LaunchReport], str]


@dataclass(frozen=True)
class Trial(Generic[Candidate]):
    """What became of one candidate."""

    candidate: Candidate
    time_us: float
    """The modelled time of all its launches together, or infinity if it was rejected."""
    launches: list[LaunchReport] = field(repr=False)
    rejection: str = ""
    """Why it cannot be used: the `ValueError` that it raised, or its first error finding."""


@dataclass(frozen=True)
class Ranking(Generic[Candidate]):
    """The result of `tune`. Print it for a table."""

    device: str
    trials: list[Trial[Candidate]]
    """The fastest first and the rejected last. Ties keep the order of the candidates."""

    @property
    def best(self) -> Candidate:
        """The fastest candidate. Raises `ValueError` if every one was rejected."""
        if self.trials[0].rejection:
            raise ValueError(f"every candidate was rejected\n{self}")
        return self.trials[0].candidate

    def __str__(self) -> str:
        fastest = self.trials[0].time_us
        rows = [
            ("rejected", "", f"{_label(trial.candidate)}: {printable(trial.rejection)}")
            if trial.rejection
            else (
                microseconds(trial.time_us),
                f"{trial.time_us / fastest:.2f}x",
                _label(trial.candidate),
            )
            for trial in self.trials
        ]
        return "\n".join([f"Modelled time on {self.device}:", *table(rows, ">><")])


def tune(
    run: Callable[[Candidate], object],
    candidates: Iterable[Candidate],
    part: str | Part | None = None,
    *,
    executor: Executor | None = None,
    check: CheckMode = "error",
    timing_only: bool = True,
    progress: bool | None = None,
) -> Ranking[Candidate]:
    """Call `run(candidate)` for each candidate, and rank them by the modelled time of the launches.

    A candidate can be anything: a plan, a tile length, a dict of options. One that raises
    `ValueError`, as a plan that does not fit does, or that has an error finding is rejected, so a
    racy kernel cannot win. Any other exception ends the search.

    `part` defaults to the current device's. Values are not computed unless `timing_only` is
    false, which a kernel that branches on them needs. `executor` is any `concurrent.futures`
    executor; for processes, `run` and the candidates must be picklable. A progress bar is shown
    if standard error is a terminal, or as `progress` says.
    """
    if not callable(run):
        raise TypeError(f"run must be a function of one candidate, not {type(run).__name__}")
    chip = Device(current_device().part if part is None else part, check).part
    choices = list(candidates)
    if not choices:
        raise ValueError("there are no candidates to tune")
    # Another process should use its own copy of a known part.
    attempt = partial(_attempt, run, chip.name if chip in PARTS else chip, check, timing_only)
    trials: dict[int, Trial[Candidate]] = {}
    with _bar(len(choices), progress) as advance, _started(attempt, choices, executor) as results:
        for number, result in results:
            try:
                launches, rejection = result()
            except Exception as error:
                error.add_note(f"while tune was trying {_label(choices[number])}")
                raise
            time_us = inf if rejection else sum(launch.time_us for launch in launches)
            trials[number] = Trial(choices[number], time_us, launches, rejection)
            advance()
    order = sorted(trials, key=lambda number: (trials[number].time_us, number))
    return Ranking(chip.name, [trials[number] for number in order])


class _TrialDevice(Device):
    _observed = False


def _attempt(
    run: Callable[[Candidate], object],
    part: str | Part,
    check: CheckMode,
    timing_only: bool,
    candidate: Candidate,
) -> _Outcome:
    with _TrialDevice(part, check, timing_only) as device:
        try:
            run(candidate)
        except KernelError:
            if not any(launch.errors for launch in device.launches):
                raise
        except ValueError as error:
            return device.launches, str(error) or type(error).__name__
    if not device.launches:
        raise RuntimeError("run launched no kernel on tune's device; it must not enter another")
    for launch in device.launches:
        if launch.errors:
            return device.launches, f"{launch.errors[0].code}: {launch.errors[0].message}"
        if not launch.completed:
            return device.launches, f"{launch.kernel} did not run to its end"
    return device.launches, ""


@contextmanager
def _started(
    attempt: Callable[[Candidate], _Outcome],
    choices: Sequence[Candidate],
    executor: Executor | None,
) -> Iterator[Iterable[tuple[int, Callable[[], _Outcome]]]]:
    """Each candidate's number with a call that gives its outcome, as they become ready."""
    if executor is None:
        yield enumerate(partial(attempt, choice) for choice in choices)
        return
    futures = {executor.submit(attempt, choice): number for number, choice in enumerate(choices)}
    try:
        yield ((futures[future], future.result) for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()


@contextmanager
def _bar(total: int, wanted: bool | None) -> Iterator[Callable[[], None]]:
    if not (sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted):
        yield lambda: None
        return
    from rich.progress import MofNCompleteColumn, TimeRemainingColumn

    with progress_bar(sys.stderr, MofNCompleteColumn(), TimeRemainingColumn()) as bar:
        task = bar.add_task("Tuning", total=total)
        bar.refresh()
        yield partial(bar.update, task, advance=1, refresh=True)


def _label(candidate: object) -> str:
    return printable(repr(candidate))
