"""Architectures 2201 and 3510 as data, from the Ascend C programming guide and API reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascendkit.hardware.units import CoreKind, Pipe, Space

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
    orders_vector_pipe: bool = field(repr=False)
    """Whether the hardware itself orders dependent vector instructions."""
    cross_core_modes: tuple[int, ...] = field(repr=False)
    cross_core_wait_stops_issue: bool = field(repr=False)
    flushes_subnormals: bool = field(repr=False)
    """Whether ln, sqrt, rsqrt, div, reciprocal and exp treat subnormal numbers as zero."""


EVENT_IDS = 8
CROSS_CORE_COUNTER_MAX = 15
QUEUE_DEPTHS = {Pipe.M: 32, Pipe.MTE1: 32}
"""Instructions that a pipe holds before issue stalls. The other pipes' depths are unpublished."""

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
    orders_vector_pipe=False,
    cross_core_modes=(0, 1, 2),
    cross_core_wait_stops_issue=True,
    flushes_subnormals=False,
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
        (Space.L1, Space.GM): "copy from L1 to UB, then from UB to GM on a Vector core",
    },
    orders_vector_pipe=True,
    cross_core_modes=(0, 1, 2, 4),
    cross_core_wait_stops_issue=False,
    flushes_subnormals=True,
)

ARCHITECTURES = (ARCH_2201, ARCH_3510)
