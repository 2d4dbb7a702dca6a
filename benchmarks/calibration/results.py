"""Sets each rebuilt row's modelled figures beside the published one."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ascendkit.timing.stream import Stream
from benchmarks.calibration.cases import Case
from benchmarks.calibration.constants import present_values, speeds_with
from benchmarks.calibration.left_out import constants_without
from benchmarks.calibration.measure import TICKS, TICKS_PER_US, figures
from benchmarks.calibration.published import Row

CLEAR_DIFFERENCE = 1.1


class Result(NamedTuple):
    case: Case
    series: str
    figure: str
    """The row's headline: the task's time if that was published, else its first figure."""
    published_us: float
    modelled_us: float
    """With the constants that the package has."""
    unfitted_us: float
    """With those of a fit that left the row's series out."""

    @property
    def error(self) -> float:
        return self.modelled_us / self.published_us - 1

    @property
    def unfitted_error(self) -> float:
        return self.unfitted_us / self.published_us - 1


class Pair(NamedTuple):
    """Two ways to do one job, by their published times."""

    faster: Result
    slower: Result

    @property
    def in_order(self) -> bool:
        return self.faster.unfitted_us < self.slower.unfitted_us


def evaluate(case: Case, row: Row, stream: Stream) -> Result:
    figure, published = next(iter(row.figures.items()))
    architecture, unit = stream.part.architecture.name, TICKS_PER_US if figure == TICKS else 1
    fitted, unfitted = (
        figures(stream, speeds_with(architecture, values), case.scale)[figure] / unit
        for values in (present_values(), constants_without(row.series))
    )
    return Result(case, row.series, figure, published / unit, fitted, unfitted)


def clear_pairs(results: Sequence[Result]) -> list[Pair]:
    """Every two rows of one job whose published figures differ by more than 10%."""
    by_time = sorted(results, key=lambda result: result.published_us)
    return [
        Pair(faster, slower)
        for faster, slower in combinations(by_time, 2)
        if (faster.case.job, faster.figure) == (slower.case.job, slower.figure)
        and slower.published_us > CLEAR_DIFFERENCE * faster.published_us
    ]
