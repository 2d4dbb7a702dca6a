"""Loops in a kernel: run-time indices, and the limit that ends a runaway."""

import builtins
from collections.abc import Iterator
from itertools import islice
from typing import Any, NoReturn

from ascendkit.isa.declarations import Api
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.machine.core import Core

_RANGE = Api("range", "kernel/range")
_FIRST_TURN, _LAST_TURN = 16, 4096


@_RANGE
def range(*bounds: Any) -> Iterator[Scalar]:
    """A run-time loop, whose index is an int32. The built-in `range` means this in a kernel."""
    core = _RANGE.enter()
    indices = builtins.range(*bounds)
    if indices[core.launch.spec.loop_limit :]:
        return _limited(core, indices)
    return map(index_scalar, indices)


@Api("static_range", "kernel/range")
def static_range(*bounds: int) -> builtins.range:
    """A loop that is unrolled at compile time, whose index is a constant."""
    return builtins.range(*bounds)


def while_trips() -> Iterator[None]:
    """Paces a `while` loop, which may be waiting for what another core writes."""
    return _paced(_RANGE.enter())


def _paced(core: Core) -> Iterator[None]:
    site = core.site
    for trip in builtins.range(1, core.launch.spec.loop_limit + 2):
        yield
        # Turns come ever more rarely, or forty runaway cores would each run to the limit.
        if _FIRST_TURN <= trip <= _LAST_TURN and trip.bit_count() == 1:
            core.launch.give_way(core)
    core.site = site
    _runaway(core)


def _limited(core: Core, indices: builtins.range) -> Iterator[Scalar]:
    site = core.site
    yield from map(index_scalar, islice(indices, core.launch.spec.loop_limit))
    core.site = site
    _runaway(core)


def _runaway(core: Core) -> NoReturn:
    core.stop(
        "deadlock",
        f"this loop has not ended after the limit of {core.launch.spec.loop_limit:,} trips",
        fix="check its condition; if it is meant to run so long, raise --loop-limit "
        "(loop_limit= in Python)",
    )
