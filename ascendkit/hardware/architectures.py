"""Architectures 2201 and 3510 as data, from the Ascend C programming guide and API reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import permutations

from ascendkit.hardware.cube import CUBE_2201, CUBE_3510, CubeSpec
from ascendkit.hardware.units import PIPES_OF, CoreKind, Pipe, Space
from ascendkit.hardware.vector import VECTOR_2201, VECTOR_3510, VectorSpec

KIB = 1024


@dataclass(frozen=True)
class MemorySpec:
    """One on-core memory. The default toolchain keeps its last `reserved` bytes for itself."""

    size: int
    alignment: int
    reserved: int = 0

    @property
    def usable(self) -> int:
        return self.size - self.reserved


@dataclass(frozen=True)
class Path:
    """A route between two memories: the pipe that drives it and the core that issues it."""

    pipe: Pipe
    core: CoreKind


@dataclass(frozen=True, eq=False)
class Architecture:
    """Everything in which one generation of the AI Core differs from another."""

    name: str
    npu_tags: tuple[str, ...] = field(repr=False)
    memories: Mapping[Space, MemorySpec] = field(repr=False)
    paths: Mapping[tuple[Space, Space], Path] = field(repr=False)
    removed_paths: Mapping[tuple[Space, Space], str] = field(repr=False)
    """Routes of the previous generation that are gone, each with its migration step."""
    cube: CubeSpec = field(repr=False)
    vector: VectorSpec = field(repr=False)
    total_ub_size: int = field(repr=False)
    """What the library calls the size of UB."""
    orders_vector_pipe: bool = field(repr=False)
    """Whether the hardware itself orders dependent vector instructions."""
    tpipe_matmul_ids: int = field(repr=False)
    """How many M_MTE1 event ids, from 0, a TPipe keeps raised for the Matmul API."""
    cross_core_modes: tuple[int, ...] = field(repr=False)
    cross_core_wait_stops_issue: bool = field(repr=False)
    """Whether a cross-core wait ignores its mode and its pipe."""
    cross_core_pipes: Mapping[CoreKind, tuple[Pipe, ...]] | None = field(repr=False)
    """The pipes on which each kind of core obeys a cross-core call, if it skips the others."""
    cube_cores_join_sync_all: bool = field(repr=False)
    """Whether the Cube cores meet one another in a `sync_all` that is for Vector cores only."""
    flushes_subnormals: bool = field(repr=False)
    """Whether ln, sqrt, rsqrt, div, reciprocal and exp treat subnormal numbers as zero."""
    library_uses_registers: bool = field(repr=False)
    """Whether the high-level APIs keep most of their temporaries in vector registers."""
    is_pad_fills_block: bool = field(repr=False)
    """Whether a padded load with `is_pad` and no padding completes a block with its value."""
    vector_queues_use_mutexes: bool = field(repr=False)
    """Whether each buffer of a Vector core's queues holds a mutex id."""
    init_rewrites_control: bool = field(repr=False)
    """Whether `init_soc_state` rewrites the whole control register, and the conversions' scale."""
    dumps_tables: bool = field(repr=False)
    """Whether `dump_tensor` can read the bias table and the Fixpipe buffer."""


EVENT_IDS = 8
MUTEX_IDS = 28
TPIPE_BUFFERS = 64
CROSS_CORE_COUNTER_MAX = 15
SYNC_ALL_FLAG_IDS = range(11, 15)
QUEUE_DEPTHS = {Pipe.M: 32, Pipe.MTE1: 32}
"""Instructions that a pipe holds before issue stalls. The other pipes' depths are unpublished."""
DEEP_QUEUE = 1024
"""Stands in for those depths, and so bounds what a blocked pipe can hold."""
DATA_CACHE_LINE = 64
"""The bytes that the scalar unit's data cache loads from GM, and writes back, at once."""

_CUBE_PAIRS = (
    (Pipe.M, Pipe.MTE1),
    (Pipe.M, Pipe.MTE2),
    (Pipe.M, Pipe.FIX),
    (Pipe.MTE1, Pipe.MTE2),
    (Pipe.MTE1, Pipe.MTE3),
    (Pipe.MTE1, Pipe.FIX),
    (Pipe.MTE2, Pipe.MTE3),
    (Pipe.MTE2, Pipe.FIX),
)
FLAG_PAIRS = {
    CoreKind.AIC: frozenset(order for pair in _CUBE_PAIRS for order in permutations(pair))
    | {(Pipe.FIX, Pipe.MTE3)},
    CoreKind.AIV: frozenset(permutations(PIPES_OF[CoreKind.AIV], 2)),
}
"""The (source, target) pipes that a flag can join."""


CHAINED_MMAD_FRACTALS = 10


def orders_next_mmad(m: int, n: int) -> bool:
    """Whether an Mmad is large enough that the next one may use its result without a barrier."""
    return (m // 16) * (n // 16) >= CHAINED_MMAD_FRACTALS


_COMMON_PATHS = {
    (Space.GM, Space.UB): Path(Pipe.MTE2, CoreKind.AIV),
    (Space.UB, Space.GM): Path(Pipe.MTE3, CoreKind.AIV),
    (Space.UB, Space.UB): Path(Pipe.V, CoreKind.AIV),
    (Space.GM, Space.L1): Path(Pipe.MTE2, CoreKind.AIC),
    (Space.L1, Space.L0A): Path(Pipe.MTE1, CoreKind.AIC),
    (Space.L1, Space.L0B): Path(Pipe.MTE1, CoreKind.AIC),
    (Space.L1, Space.BT): Path(Pipe.MTE1, CoreKind.AIC),
    (Space.L1, Space.FB): Path(Pipe.FIX, CoreKind.AIC),
    (Space.L0C, Space.GM): Path(Pipe.FIX, CoreKind.AIC),
    (Space.L0C, Space.L1): Path(Pipe.FIX, CoreKind.AIC),
}

ARCH_2201 = Architecture(
    name="2201",
    npu_tags=("A3", "910b"),
    memories={
        Space.UB: MemorySpec(192 * KIB, 32, reserved=8 * KIB + 256),
        Space.L1: MemorySpec(512 * KIB, 32, reserved=256),
        Space.L0A: MemorySpec(64 * KIB, 512),
        Space.L0B: MemorySpec(64 * KIB, 512),
        Space.L0C: MemorySpec(128 * KIB, 64),
        Space.BT: MemorySpec(1 * KIB, 64),
        Space.FB: MemorySpec(2 * KIB, 128),
    },
    paths={
        **_COMMON_PATHS,
        (Space.GM, Space.L0A): Path(Pipe.MTE2, CoreKind.AIC),
        (Space.GM, Space.L0B): Path(Pipe.MTE2, CoreKind.AIC),
        (Space.L1, Space.GM): Path(Pipe.MTE3, CoreKind.AIC),
    },
    removed_paths={},
    cube=CUBE_2201,
    vector=VECTOR_2201,
    total_ub_size=192 * KIB,
    orders_vector_pipe=False,
    tpipe_matmul_ids=3,
    cross_core_modes=(0, 1, 2),
    cross_core_wait_stops_issue=True,
    cross_core_pipes=None,
    cube_cores_join_sync_all=True,
    flushes_subnormals=False,
    library_uses_registers=False,
    is_pad_fills_block=False,
    vector_queues_use_mutexes=False,
    init_rewrites_control=False,
    dumps_tables=False,
)

ARCH_3510 = Architecture(
    name="3510",
    npu_tags=("950",),
    memories={
        Space.UB: MemorySpec(256 * KIB, 32, reserved=8 * KIB),
        Space.L1: MemorySpec(512 * KIB, 32),
        Space.L0A: MemorySpec(64 * KIB, 512),
        Space.L0B: MemorySpec(64 * KIB, 512),
        Space.L0C: MemorySpec(256 * KIB, 64),
        Space.BT: MemorySpec(4 * KIB, 64),
        Space.FB: MemorySpec(4 * KIB, 128),
    },
    paths={
        **_COMMON_PATHS,
        (Space.L0C, Space.UB): Path(Pipe.FIX, CoreKind.AIC),
        (Space.UB, Space.L1): Path(Pipe.MTE3, CoreKind.AIV),
        (Space.L1, Space.UB): Path(Pipe.MTE1, CoreKind.AIC),
    },
    removed_paths={
        (Space.GM, Space.L0A): "copy from GM to L1 with data_copy, then to L0A with load_data",
        (Space.GM, Space.L0B): "copy from GM to L1 with data_copy, then to L0B with load_data",
        (
            Space.L1,
            Space.GM,
        ): "copy from L1 to UB with data_copy_l1_to_ub, then from UB to GM on a Vector core",
    },
    cube=CUBE_3510,
    vector=VECTOR_3510,
    total_ub_size=248 * KIB,
    orders_vector_pipe=True,
    tpipe_matmul_ids=0,
    cross_core_modes=(0, 1, 2, 4),
    cross_core_wait_stops_issue=False,
    cross_core_pipes={
        CoreKind.AIC: (Pipe.S, Pipe.M, Pipe.MTE1, Pipe.MTE2, Pipe.FIX),
        CoreKind.AIV: PIPES_OF[CoreKind.AIV],
    },
    cube_cores_join_sync_all=False,
    flushes_subnormals=True,
    library_uses_registers=True,
    is_pad_fills_block=True,
    vector_queues_use_mutexes=True,
    init_rewrites_control=True,
    dumps_tables=True,
)

ARCHITECTURES = (ARCH_2201, ARCH_3510)
