"""The chips that can be modelled, from the platform files of the CANN runtime."""

from dataclasses import dataclass, field

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510, Architecture

MIB = 1 << 20
GIB = 1 << 30
VECTOR_CORES_PER_CUBE = 2


@dataclass(frozen=True)
class Part:
    """One chip: its architecture, core counts, clock and shared memories."""

    name: str
    architecture: Architecture
    cube_cores: int
    clock_mhz: int
    l2_bytes: int
    hbm_bytes: int
    hbm_gb_per_s: int = field(repr=False)
    l2_gb_per_s: int = field(repr=False)
    """Peak bandwidths, from msopprof's roofline. None is published for Atlas A3, which takes
    those of 910B1 or 910B3, L2's in step with the clock; 950PR's are from the vendor's
    data_copy sample."""
    product: str = field(repr=False)

    @property
    def vector_cores(self) -> int:
        return VECTOR_CORES_PER_CUBE * self.cube_cores


PARTS = (
    Part("910B1", ARCH_2201, 24, 1850, 192 * MIB, 64 * GIB, 1800, 8000, "Atlas A2"),
    Part("910B2", ARCH_2201, 24, 1800, 192 * MIB, 64 * GIB, 1750, 7780, "Atlas A2"),
    Part("910B3", ARCH_2201, 20, 1800, 192 * MIB, 64 * GIB, 1750, 7780, "Atlas A2"),
    Part("910B4", ARCH_2201, 20, 1500, 96 * MIB, 32 * GIB, 800, 4000, "Atlas A2"),
    Part("910B4-1", ARCH_2201, 20, 1500, 168 * MIB, 32 * GIB, 800, 4000, "Atlas A2"),
    Part("910_9362", ARCH_2201, 20, 1500, 168 * MIB, 64 * GIB, 1750, 6480, "Atlas A3"),
    Part("910_9372", ARCH_2201, 20, 1800, 192 * MIB, 64 * GIB, 1750, 7780, "Atlas A3"),
    Part("910_9381", ARCH_2201, 24, 1800, 192 * MIB, 64 * GIB, 1750, 7780, "Atlas A3"),
    Part("910_9382", ARCH_2201, 24, 1800, 192 * MIB, 64 * GIB, 1750, 7780, "Atlas A3"),
    Part("910_9391", ARCH_2201, 24, 1850, 192 * MIB, 64 * GIB, 1800, 8000, "Atlas A3"),
    Part("910_9392", ARCH_2201, 24, 1850, 192 * MIB, 64 * GIB, 1800, 8000, "Atlas A3"),
    Part("950PR", ARCH_3510, 32, 1650, 128 * MIB, 128 * GIB, 1600, 5200, "Ascend 950PR"),
)

DEFAULT_PART = "910B3"


def find_part(name: str | Part) -> Part:
    """Look a part up by name, in any case, with or without the vendor's `Ascend` prefix."""
    if isinstance(name, Part):
        return name
    wanted = str(name).strip().upper().removeprefix("ASCEND").strip()
    for part in PARTS:
        if part.name == wanted:
            return part
    known = ", ".join(part.name for part in PARTS)
    raise ValueError(f"unknown part {name!r}; the modelled parts are {known}")
