"""The part for which a tiling is made."""

from dataclasses import dataclass

from ascendkit.device import current_device
from ascendkit.hardware.parts import Part, find_part
from ascendkit.isa.declarations import Api

PAGE = "matmul/host_tiling"


@Api("lib.host.PlatformAscendC", PAGE)
@dataclass(frozen=True)
class PlatformAscendC:
    """A handle on one part, from which a tiling object learns core counts and capacities."""

    part: Part


@Api("lib.host.PlatformAscendCManager", PAGE)
class PlatformAscendCManager:
    """Hands out platforms."""

    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The platform of the named part, or of the current device."""
        part = current_device().part if soc_version is None else find_part(soc_version)
        return PlatformAscendC(part)


@Api("lib.host.get_ascendc_platform", PAGE)
def get_ascendc_platform() -> PlatformAscendC:
    """The platform of the device on which a kernel launched now would run."""
    return PlatformAscendCManager.get_instance()
