"""The bandwidth that all the cores of a part can attain together."""

from ascendkit.hardware.parts import Part
from ascendkit.hardware.speeds import Speeds, speeds_of


def hbm_bytes_per_cycle(part: Part, speeds: Speeds | None = None) -> float:
    return (speeds or speeds_of(part)).hbm_efficiency * part.hbm_gb_per_s * 1000 / part.clock_mhz


def l2_bytes_per_cycle(part: Part, speeds: Speeds | None = None) -> float:
    return (speeds or speeds_of(part)).l2_efficiency * part.l2_gb_per_s * 1000 / part.clock_mhz
