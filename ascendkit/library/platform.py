"""The part for which a tiling is made."""

from dataclasses import dataclass
from enum import IntEnum

from ascendkit.device import current_device
from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.parts import MIB, Part, find_part
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Api
from ascendkit.isa.signatures import Out, cpp, cpp_enum, cpp_headers

PAGE = "matmul/host_tiling"
SYSTEM_WORKSPACE_BYTES = 16 * MIB
"""The start of a kernel's workspace, which the high-level APIs may use."""

_SOURCE = "impl/utils/tiling/platform/platform_ascendc.cpp"


@Api("lib.host.PlatformAscendC", PAGE, decided_by=_SOURCE)
@dataclass(frozen=True)
class PlatformAscendC:
    """A handle on one part, from which a tiling object learns core counts and capacities."""

    part: Part


@Api("lib.host.PlatformAscendCManager", PAGE, decided_by=_SOURCE)
class PlatformAscendCManager:
    """Hands out platforms."""

    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The platform of the named part, or of the current device."""
        part = current_device().part if soc_version is None else find_part(soc_version)
        return PlatformAscendC(part)


@Api("lib.host.get_ascendc_platform", PAGE, decided_by=_SOURCE)
def get_ascendc_platform() -> PlatformAscendC:
    """The platform of the device on which a kernel launched now would run."""
    return PlatformAscendCManager.get_instance()


CoreMemType = IntEnum("CoreMemType", "L0_A L0_B L0_C L1 L2 UB HBM FB BT RESERVED", start=0)


class SocVersion(IntEnum):
    ASCEND910 = 0
    ASCEND910B = 1
    ASCEND310P = 2
    ASCEND310B = 3
    ASCEND950 = 4
    ASCEND910_95 = 4
    ASCEND910_55 = 5
    ASCEND910_93 = 12
    RESERVED_VERSION = 99999


class NpuArch(IntEnum):
    DAV_1001 = 1001
    DAV_2002 = 2002
    DAV_2201 = 2201
    DAV_3002 = 3002
    DAV_3510 = 3510
    DAV_RESV = 0xFFFF


# The vendor's library also reports an Atlas A3 part as ASCEND910B.
_SOC_VERSIONS = {ARCH_2201: SocVersion.ASCEND910B, ARCH_3510: SocVersion.ASCEND950}
_UB_HELD_BACK = {ARCH_2201: 256, ARCH_3510: ARCH_3510.memories[Space.UB].reserved}
"""On 2201 the size that is reported includes the 8 KiB that high-level APIs keep."""


def _memory_size(part: Part, memory: CoreMemType, reserved: int, size: Out[int]) -> None:
    architecture = part.architecture
    sizes = {space.name: spec.usable for space, spec in architecture.memories.items()}
    sizes["UB"] = architecture.memories[Space.UB].size - _UB_HELD_BACK[architecture] - reserved
    sizes |= {"L2": part.l2_bytes, "HBM": part.hbm_bytes}
    size.value = sizes.get(memory.name.replace("_", ""), 0)


def _blocks(slices: int, cubes: int, vectors: int) -> int:
    """The blocks that give `slices` Vector cores, or 0 if a mixed launch cannot have so many."""
    if not 0 < cubes <= vectors:
        return slices
    ratio = vectors // cubes
    blocks = -(-slices // ratio)
    return 0 if ratio == 2 and blocks > cubes else blocks


cpp_enum(CoreMemType, "enum class CoreMemType", namespace="platform_ascendc", header="platform")
cpp_enum(SocVersion, "enum class SocVersion", namespace="platform_ascendc", header="platform")
cpp_enum(NpuArch, "enum class NpuArch : uint32_t", namespace="", header="platform")
cpp(
    PlatformAscendCManager.get_instance,
    "Object NewPlatform(const std::string& part) => (part or None);",
    namespace="ascendkit",
    header="platform",
)
cpp(
    PlatformAscendC,
    """
    uint32_t PlatformAscendC::GetCoreNum() => self.part.vector_cores;
    uint32_t PlatformAscendC::GetCoreNumAic() => self.part.cube_cores;
    uint32_t PlatformAscendC::GetCoreNumAiv() => self.part.vector_cores;
    uint32_t PlatformAscendC::GetCoreNumVector() => 0;
    uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum,
        uint32_t aivCoreNum) => blocks(sliceNum, aicCoreNum, aivCoreNum);
    uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum,
        uint32_t aivCoreNum) => blocks(sliceNum, aicCoreNum, aivCoreNum);
    uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() => workspace;
    void PlatformAscendC::GetCoreMemSize(CoreMemType memType, Out<uint64_t> size)
        => memory_size(self.part, memType, `reserved`, size);
    SocVersion PlatformAscendC::GetSocVersion() => versions[self.part.architecture];
    NpuArch PlatformAscendC::GetCurNpuArch() => int(self.part.architecture.name);
    """,
    header="platform",
    blocks=_blocks,
    workspace=SYSTEM_WORKSPACE_BYTES,
    memory_size=_memory_size,
    versions=_SOC_VERSIONS,
)
cpp_headers(
    "tiling/platform/platform_ascendc.h",
    "utils/tiling/platform/platform_ascendc.h",
    "platform/platform_ascendc.h",
    include="ascendkit/host/platform.h",
)
