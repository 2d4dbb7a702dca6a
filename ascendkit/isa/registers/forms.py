"""What a register instruction is, once its types and modes are chosen.

A kernel is a function of arrays with one row for each run of the instruction, so that all the trips
of a loop can be computed at once. A mask is 256 bytes, each 0 or 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.registers import FULL, REGISTER_BYTES, Cost
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.registers.enums import MemType
from ascendkit.isa.vector.folds import as_bits
from ascendkit.machine.instruction import Kind, Operation
from ascendkit.machine.memory import Array, Buffer, Dims, Region

Kernel = Callable[..., object]
"""Takes the results, the sources and then any scalar, and fills the results."""


class Operand(NamedTuple):
    """How an instruction sees a register, or a pair of them."""

    dtype: np.dtype[Any]
    width: int = 1

    @property
    def lanes(self) -> int:
        return self.width * REGISTER_BYTES // self.dtype.itemsize


def typed(dtype: DataType, width: int = 1) -> Operand:
    return Operand(dtype.numpy, width)


def raw(itemsize: int, width: int = 1) -> Operand:
    """A register whose lanes are only moved."""
    return Operand(np.dtype(f"u{itemsize}"), width)


MASK = raw(1)


class Place(NamedTuple):
    """The elements of UB that one load or store covers."""

    buffer: Buffer
    start: int
    length: int
    register: int
    """Which variable is loaded or stored. The accesses of one register stay in order."""
    dims: Dims = ()
    offsets: bytes | None = None
    """If they are scattered: for each lane an int64 of bytes from `start`, or -1 if it is idle."""
    extent: int = REGISTER_BYTES
    """For a store, how far into the register it reaches."""


@dataclass(eq=False, slots=True)
class Form:
    """One variant of an instruction."""

    api: Api
    results: Sequence[Operand]
    sources: Sequence[Operand]
    cost: Cost
    kernel: Kernel
    flow: Kernel
    """Carries the tags of unwritten data. It also gets a list of the sources' values, last."""
    immediate: Callable[[list[Any]], Array] | None = None
    """Turns what the calls gave beside their registers into the kernel's last argument."""
    lanes: int = 0
    """How many it has, if each result lane depends only on the same lane of the sources."""
    masked: int = 0
    """How many of the first sources it reads only where its last source, a mask, is set."""
    reach: int = 0
    """How far into its first source it reads, in 256ths, if that is always the same part."""
    access: MemType | None = None
    element: np.dtype[Any] = field(default=np.dtype(np.uint8))
    """What a load or store sees in UB. That comes as a first source or as the only result."""
    in_order: bool = False
    """Whether a load fills its register from first to last, so that a part needs only a part."""
    op: Operation = field(init=False)
    offsets: tuple[int, ...] = field(init=False)
    """Each result's row in the file of values, from the instruction's first."""
    rows: int = field(init=False)

    def __post_init__(self) -> None:
        *offsets, rows = accumulate((result.width for result in self.results), initial=0)
        self.offsets, self.rows = tuple(offsets), max(rows, 1)
        self.op = Operation(
            self.api.name, Kind.VECTOR, self._compute, self._flow, flow_reads_values=True
        )

    def _compute(self, *arguments: Any) -> None:
        self.kernel(*arguments[:-1])

    def _flow(self, *arguments: Any) -> None:
        reads: Sequence[Region] = arguments[-1]
        self.flow(*arguments[:-1], [region.open(region.memory.data) for region in reads])


def scalars(dtype: np.dtype[Any]) -> Callable[[list[int]], Array]:
    """The `immediate` of an instruction whose scalar comes as its bits."""
    return lambda bits: np.array(bits, f"u{dtype.itemsize}").view(dtype)[:, None]


def live_lanes(mask: Array, lanes: int, skip: int = 0) -> Array:
    """The bit that counts for each lane: its lowest, or the one `skip` above."""
    live: Array = mask[..., skip :: REGISTER_BYTES // lanes] != 0
    return live


def lanewise(
    api: Api,
    kernel: Kernel,
    results: Sequence[Operand],
    sources: Sequence[Operand],
    cost: Cost,
    *,
    merging: bool = False,
    layout: int = 0,
    scalar: np.dtype[Any] | None = None,
) -> Form:
    """An instruction with independent lanes. It reads `sources`, if `merging` the old result, and
    then the mask. The widest operand decides the lanes, and a narrower one lies at `layout`."""
    operands = (*results, *sources)
    lanes = min(operand.lanes for operand in operands)
    steps = [operand.lanes // lanes for operand in operands]
    picks = [np.s_[:, layout % step :: step] for step in steps]
    outputs, inputs = len(results), len(operands)
    # The mask follows the elements of the source.
    skip = layout % steps[outputs] * sources[0].dtype.itemsize if sources else 0
    mask_at = inputs + merging
    gapped = [place for place in range(outputs) if steps[place] > 1]

    def picked(arrays: Sequence[Array]) -> list[Array]:
        for place in gapped:
            as_bits(arrays[place])[...] = 0
        return [array[pick] for array, pick in zip(arrays, picks, strict=False)]

    def settle(written: list[Array], arrays: Sequence[Array], mask: Array) -> None:
        live = live_lanes(mask, lanes, skip)
        if not live.all():
            for result in written:
                np.copyto(as_bits(result), as_bits(arrays[inputs]) if merging else 0, where=~live)

    def compute(*arrays: Array) -> None:
        views = picked(arrays)
        kernel(*views, *arrays[mask_at + 1 :])
        settle(views[:outputs], arrays, arrays[mask_at])

    def flow(*tags: Any) -> None:
        views = picked(tags)
        for result in views[:outputs]:
            result[...] = np.maximum.reduce(views[outputs:]) if sources else 0
        settle(views[:outputs], tags, tags[-1][-1])
        for result in views[:outputs]:
            np.maximum(result, tags[mask_at][:, skip :: REGISTER_BYTES // lanes], out=result)

    reads = (*sources, *results[:merging], MASK)
    immediate = None if scalar is None else scalars(scalar)
    return Form(api, results, reads, cost, compute, flow, immediate, lanes, len(sources))


def assign(dst: Array, src: Array) -> None:
    dst[...] = src


@cache
def masked_move(api: Api, operand: Operand) -> Form:
    """Copies the live lanes, and keeps the result's others."""
    return lanewise(api, assign, (operand,), (operand,), FULL.times(operand.width), merging=True)


def moving(
    api: Api,
    kernel: Kernel,
    results: Sequence[Operand],
    sources: Sequence[Operand],
    cost: Cost,
    *,
    controls: int = 0,
    **more: Any,
) -> Form:
    """An instruction that only moves lanes, so that its kernel can move their tags as well.

    Its last `controls` sources, masks or indices, decide where they go.
    """

    def flow(*arguments: Any) -> None:
        *tags, values = arguments
        data = len(tags) - controls
        kernel(*tags[:data], *values[len(values) - controls :])
        for control in tags[data:]:
            by_lane = control[:, :: max(1, control.shape[1] // tags[0].shape[1])]
            np.maximum(tags[0], by_lane, out=tags[0])

    return Form(api, results, sources, cost, kernel, flow, **more)


def clean(result: Array, *_: Any) -> None:
    """The `flow` of an instruction that reads no register."""
    result[...] = 0
