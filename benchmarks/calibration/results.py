"""Sets each rebuilt row's modelled figure beside the published one."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ascendkit.hardware.speeds import speeds_of
from benchmarks.calibration.cases import Case
from benchmarks.calibration.measure import TICKS, TICKS_PER_US, figures, record
from benchmarks.calibration.published import Row

CLEAR_DIFFERENCE = 1.1


class Result(NamedTuple):
    case: Case
    held_out: bool
    figure: str
    """The row's headline: the task's time if that was published, else its first figure."""
    published_us: float
    modelled_us: float

    @property
    def error(self) -> float:
        return self.modelled_us / self.published_us - 1


class Pair(NamedTuple):
    """Two ways to do one job, by their published times."""

    faster: Result
    slower: Result

    @property
    def in_order(self) -> bool:
        return self.faster.modelled_us < self.slower.modelled_us


def evaluate(case: Case, row: Row, cache: Path | None = None) -> Result:
    stream = record(case, cache)
    figure, published = next(iter(row.figures.items()))
    modelled = figures(case, stream, speeds_of(stream.part))[figure]
    unit = TICKS_PER_US if figure == TICKS else 1
    return Result(case, row.held_out, figure, published / unit, modelled / unit)


def clear_pairs(results: Sequence[Result]) -> list[Pair]:
    """Every two rows of one series whose published figures differ by more than 10%."""
    by_time = sorted(results, key=lambda result: result.published_us)
    return [
        Pair(faster, slower)
        for faster, slower in combinations(by_time, 2)
        if (faster.case.series, faster.figure) == (slower.case.series, slower.figure)
        and slower.published_us > CLEAR_DIFFERENCE * faster.published_us
    ]
