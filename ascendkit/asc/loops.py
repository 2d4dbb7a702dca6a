"""Loops in a kernel: run-time indices, and the limit that ends a runaway."""

import builtins
from collections.abc import Iterator
from typing import Any

from ascendkit.isa.declarations import Api
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.machine.core import Core
from ascendkit.machine.runaway import Pace, stop_runaway

_PYASC = "pyasc/python/asc/language/core/range.py"
_RANGE = Api("range", "kernel/range", decided_by=_PYASC)
_FIRST_TURN, _LAST_TURN = 16, 4096


@_RANGE
def range(*bounds: Any) -> Iterator[Scalar]:
    """A run-time loop, whose index is an int32. The built-in `range` means this in a kernel."""
    core = _RANGE.enter()
    indices = builtins.range(*bounds)
    if indices[core.launch.spec.loop_limit :]:
        return map(index_scalar, _limited(core, indices))
    return map(index_scalar, indices)


@Api("static_range", "kernel/range", decided_by=_PYASC)
def static_range(*bounds: int) -> builtins.range:
    """A loop that is unrolled at compile time, whose index is a constant."""
    return builtins.range(*bounds)


def while_trips() -> Iterator[None]:
    """Paces a `while` loop, which may be waiting for what another core writes."""
    return _paced(_RANGE.enter())


def _paced(core: Core) -> Iterator[None]:
    for trip in _limited(core, builtins.range(1, core.launch.spec.loop_limit + 3), extra=1):
        yield
        # Turns come ever more rarely, or forty runaway cores would each run to the limit.
        if _FIRST_TURN <= trip <= _LAST_TURN and trip.bit_count() == 1:
            core.launch.give_way(core)


def _limited(core: Core, indices: builtins.range, extra: int = 0) -> Iterator[int]:
    site, pace, limit = core.site, Pace(core), core.launch.spec.loop_limit
    evidence = f"the limit of {limit:,} trips"
    for trips, position in enumerate(indices[: limit + extra]):
        if pace.trip():
            evidence = f"{trips:,} trips, and has long stopped reaching new places in GM"
            break
        yield position
    core.site = site
    stop_runaway(core, evidence)
