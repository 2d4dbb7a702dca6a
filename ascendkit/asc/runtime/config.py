"""`asc.runtime.config`: the back end and platform that a script asks for."""

from enum import Enum

from ascendkit.device import current_device
from ascendkit.isa.declarations import Api
from ascendkit.isa.kernel_types import KernelType

__all__ = ["Backend", "KernelType", "Platform", "set_platform"]


class Backend(Enum):
    """Where pyasc would run a kernel. Here both mean the model."""

    Model = "Model"
    NPU = "NPU"


class Platform(Enum):
    """The parts that pyasc names."""

    Ascend910B1 = "Ascend910B1"
    Ascend910B2 = "Ascend910B2"
    Ascend910B2C = "Ascend910B2C"
    Ascend910B3 = "Ascend910B3"
    Ascend910B4 = "Ascend910B4"
    Ascend910B4_1 = "Ascend910B4-1"
    Ascend910_9362 = "Ascend910_9362"
    Ascend910_9372 = "Ascend910_9372"
    Ascend910_9381 = "Ascend910_9381"
    Ascend910_9382 = "Ascend910_9382"
    Ascend910_9391 = "Ascend910_9391"
    Ascend910_9392 = "Ascend910_9392"


@Api(
    "runtime.config.set_platform",
    "host/set_platform",
    decided_by="pyasc/python/asc/runtime/config.py",
)
def set_platform(
    backend: Backend | str,
    soc_version: Platform | str | None = None,
    device_id: int | None = None,
    check: bool = True,
) -> None:
    """Model the part `soc_version`, unless `--device` or `Device(part)` has chosen one.

    The Model back end without a `soc_version` keeps the default part. pyasc would take the
    24-core 910B1, so a launch that needs that many cores gets it.
    """
    is_model = Backend(backend) is Backend.Model
    if soc_version is not None:
        name = soc_version.value if isinstance(soc_version, Platform) else soc_version
        current_device()._suggest_part(name)
    elif is_model:
        current_device()._offer_larger_part(Platform.Ascend910B1.value)
