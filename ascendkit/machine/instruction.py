"""The instruction record: the one stream from which values, checks and time all come."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from ascendkit.hardware.constants import Constant
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.throughput import VectorRate
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.findings import Site
from ascendkit.machine.memory import Region

UNDEFINED = 1
"""The tag that a `flow` gives to an element whose value the device leaves unspecified."""
FILLER = 2
"""The tag for an element that is specified, but only fills a block up."""


class CoreId(NamedTuple):
    """Which core of a launch this is."""

    slot: int
    """Its position among all the launch's cores."""
    kind: CoreKind
    block_idx: int
    group: int
    """The AI Core that it is part of: one Cube core and its Vector cores share a group."""
    sub_block_idx: int

    @property
    def name(self) -> str:
        return f"{self.kind.name}{self.block_idx}"


class Kind(IntEnum):
    """What sort of work an operation does. Those from SET on move no data."""

    COPY = 0
    VECTOR = 1
    CUBE = 2
    SCALAR = 3
    SET = 4
    WAIT = 5
    BARRIER = 6


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    """What an instruction does, apart from where.

    `compute(*written, *read, *args)` gets one array for each region and fills the written ones.
    `flow` has the same signature, but gets a uint8 tag for each element, non-zero where the
    value was never initialised. Without one, any tagged input tags every output.
    """

    name: str
    kind: Kind
    compute: Callable[..., object] | None = None
    flow: Callable[..., object] | None = None
    coherent: bool = field(default=False, kw_only=True)
    """Whether it is a scalar access that goes past the data cache, and so is indivisible."""
    flow_reads_values: bool = field(default=False, kw_only=True)
    """Whether `flow` also looks at the values in memory, as that of `select` does at its bits."""
    leaves_undefined: bool = False
    """Whether `flow` may tag an output with UNDEFINED or FILLER although no input has a tag."""
    price: VectorRate | Routine | Constant | None = None
    """A vector operation's rate, or a scalar one's routine or cycles. Neither can be timed without
    it. The other kinds are priced by the bytes that they move or the product that they do."""


class VectorWork(NamedTuple):
    """The size of a vector instruction."""

    repeats: int
    dtype: np.dtype[Any]
    """The widest operand type, which decides how many elements a repeat holds."""
    strides: tuple[tuple[int, int], ...] = ()
    """(block stride, repeat stride) in blocks for each region, writes first; () if dense."""


class RegisterWork(NamedTuple):
    """The runs of one line of a vector function, with their share of its schedule."""

    cycles: float
    lanes: int = 0
    ideal_cycles: float = 0.0
    conflict_cycles: float = 0.0
    conflict: str = ""
    starts: bool = False
    """Whether it is the call itself, which is all that the Scalar unit issues."""


class CubeWork(NamedTuple):
    """The size of a matrix multiplication, before padding to fractals."""

    m: int
    n: int
    k: int
    dtype: np.dtype[Any]
    hf32: bool = False
    sparse: bool = False
    packing: int = 1
    """The elements in each item of `dtype`: 2 for the 4-bit types."""


class Instruction:
    """One step of one pipe of one core."""

    __slots__ = (
        "args",
        "atomic",
        "blocked_up_to",
        "bypass_l2",
        "clock",
        "core",
        "flag",
        "op",
        "pipe",
        "reads",
        "serial",
        "site",
        "sources",
        "timing",
        "work",
        "writes",
    )

    core: CoreId
    site: Site
    serial: int
    """Its place in its core's program order, from 0."""
    flag: Hashable
    """For a set or a wait, the name of the flag; `str()` of it is fit for a message."""
    sources: tuple["Instruction", ...]
    """For a wait, the sets that released it. Waits released together share one tuple."""
    blocked_up_to: dict[Pipe, int]
    """For a wait of S, or a cleaning of its cache: the last serial that each blocked pipe held."""
    clock: Any
    """Kept by the checker on a set, for the waits that it releases."""
    timing: Any
    """Kept by the cycle model on a set, for the waits that it releases."""

    def __init__(
        self,
        op: Operation,
        pipe: Pipe,
        writes: tuple[Region, ...] = (),
        reads: tuple[Region, ...] = (),
        args: tuple[Any, ...] = (),
        work: Any = None,
        atomic: Callable[..., Any] | None = None,
        bypass_l2: bool = False,
    ) -> None:
        self.op = op
        self.pipe = pipe
        self.writes = writes
        self.reads = reads
        self.args = args
        self.work = work
        self.atomic = atomic
        """How the result is combined with what GM holds, if it does not replace it."""
        self.bypass_l2 = bypass_l2


class Reader(Protocol):
    """A consumer of the instruction stream.

    Each pipe's instructions arrive in program order, and a wait arrives after its sources. A
    blocked pipe falls behind its core's other pipes, so `serial` may arrive out of order.
    They come in bursts, by which time the machine has moved on.
    """

    def read(self, instructions: Sequence[Instruction], /) -> None: ...


SET_FLAG = Operation("set_flag", Kind.SET)
WAIT_FLAG = Operation("wait_flag", Kind.WAIT)
PIPE_BARRIER = Operation("pipe_barrier", Kind.BARRIER)
CLEAN_CACHE = Operation("data_cache_clean_and_invalid", Kind.SCALAR, price=Routine.ELEMENT_ACCESS)
"""Its `args` are the GM memory and a byte of the line, or empty for the whole data cache."""
