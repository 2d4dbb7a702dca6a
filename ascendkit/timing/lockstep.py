"""Finds the copies that several cores make to the same lines at the same point of a kernel.

The published measurements show that cores which walk the same addresses in the same order stay
in step and keep colliding, so this goes by the order of the copies and not by their times.
"""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.timing.shapes import GmCopy
from ascendkit.timing.stream import Stream

_GM_PIPES = (Pipe.MTE2, Pipe.MTE3, Pipe.FIX)


def sharers(stream: Stream, pairs_merge: bool) -> dict[tuple[int, Pipe], Iterator[int]]:
    """By core and pipe, for each copy to or from GM in turn: on how many cores, with its own,
    the copy with the same number begins in the same line. If `pairs_merge`, the two Vector cores
    of an AI Core count as one."""
    counts: dict[tuple[int, Pipe], Iterator[int]] = {}
    pipes = np.array([step.pipe if type(work) is GmCopy else -1 for step, work in stream.shapes])
    by_core = [pipes.astype(np.int8)[np.asarray(program.shapes)] for program in stream.programs]
    for pipe in _GM_PIPES:
        lines = [
            np.asarray(program.operands)[own == pipe]
            for program, own in zip(stream.programs, by_core, strict=True)
        ]
        longest = max(own.size for own in lines)
        keys = [own * longest + np.arange(own.size) for own in lines]
        ordered = np.sort(np.concatenate(keys))
        any_shared = (ordered[1:] == ordered[:-1]).any()
        for slot, own in enumerate(keys):
            if any_shared:
                equal = ordered.searchsorted(own, "right") - ordered.searchsorted(own)
                if pairs_merge and stream.programs[slot].core.kind is CoreKind.AIV:
                    equal = -(-equal // VECTOR_CORES_PER_CUBE)
                counts[slot, pipe] = iter(equal.tolist())
            else:
                counts[slot, pipe] = repeat(1)
    return counts
