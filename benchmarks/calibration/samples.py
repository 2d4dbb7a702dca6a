"""A published row as the fit sees it: its errors as a function of the constants.

A fit replays each row hundreds of times. So it replays only the start of a long one, and adds
the change in that to the errors of the whole.
"""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.speeds import Speeds
from ascendkit.timing.shapes import GmCopy
from ascendkit.timing.stream import Program, Stream
from benchmarks.calibration.cases import Case
from benchmarks.calibration.constants import Key, keys_of, present_values, speeds_with
from benchmarks.calibration.measure import figures
from benchmarks.calibration.published import Row

Vector = NDArray[np.float64]

_COPY_WEIGHT = 12
"""A copy of GM takes as long to replay as this many other instructions."""
_WITH_REUSE, _WITHOUT_REUSE = 130_000, 30_000
"""The instructions that are kept. L2 has to warm up under a kernel that reads data again."""


class Sample:
    """Errors are logarithms of modelled over published figures, with the headline first."""

    def __init__(self, case: Case, row: Row, stream: Stream) -> None:
        self.case, self.row, self.stream = case, row, stream
        self.architecture = stream.part.architecture.name
        self._start, self._scale = _start_of(stream)
        present = present_values()
        self.modelled = self.figures(present)
        self._names = [name for name in row.figures if self.modelled.get(name)]
        errors = np.log([self.modelled[name] / row.figures[name] for name in self._names])
        used: set[str] = set()
        watched = _Watched(speeds_with(self.architecture, present), used)
        self._offset: Vector = errors - self._logs(cast(Speeds, watched))
        self.used = {key for name, key in keys_of(self.architecture).items() if name in used}
        """The constants that a replay reads."""

    def figures(self, values: Mapping[Key, float]) -> dict[str, float]:
        """Those of the whole row."""
        return figures(self.stream, speeds_with(self.architecture, values), self.case.scale)

    def errors(self, values: Mapping[Key, float]) -> Vector:
        return self._logs(speeds_with(self.architecture, values)) + self._offset

    def _logs(self, speeds: Speeds) -> Vector:
        modelled = figures(self._start, speeds, self.case.scale * self._scale)
        return np.log([modelled[name] or 1.0 for name in self._names])


class _Watched:
    def __init__(self, speeds: Speeds, used: set[str]) -> None:
        self._speeds, self._used = speeds, used

    def __getattr__(self, name: str) -> Any:
        self._used.add(name)
        return self if name == "routines" else getattr(self._speeds, name)

    def __getitem__(self, routine: Routine) -> float:
        self._used.add(routine.name)
        return self._speeds.routines[routine]


def _start_of(stream: Stream) -> tuple[Stream, int]:
    """The same share of every core's program, and how many times longer the whole is."""
    counts = Counter[int]()
    for program in stream.programs:
        counts.update(program.shapes)
    weight, moved = counts.total(), 0
    for shape, count in counts.items():
        if isinstance(work := stream.shapes[shape].work, GmCopy):
            weight += _COPY_WEIGHT * count
            moved += work.footprint.nbytes * count
    reuses = moved > 1.5 * stream.gm_bytes
    scale = max(1, weight // (_WITH_REUSE if reuses else _WITHOUT_REUSE))
    start = copy(stream)
    start.programs = []
    for whole in stream.programs:
        length = len(whole.shapes) // scale
        start.programs.append(Program(whole.core, whole.shapes[:length], whole.operands[:length]))
    if not reuses:
        start.part = replace(stream.part, l2_bytes=stream.part.l2_bytes // scale)
    return start, scale
