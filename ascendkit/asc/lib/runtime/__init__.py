"""`asc.lib.runtime`: the device and its stream. Launches finish before they return."""

from ascendkit.asc.lib.runtime import support
from ascendkit.asc.lib.runtime.support import DeviceInfoType, DeviceModuleType
from ascendkit.device import current_device
from ascendkit.isa.declarations import Api

__all__ = [
    "DeviceInfoType",
    "DeviceModuleType",
    "current_stream",
    "device_info",
    "support",
    "synchronize",
]

_PYASC = "pyasc/python/asc/lib/runtime/interface.py"


@Api("lib.runtime.current_stream", "host/streams", decided_by=_PYASC)
def current_stream() -> None:
    """The stream to launch on, as in `kernel[cores, current_stream()](...)`."""


@Api("lib.runtime.synchronize", "host/streams", decided_by=_PYASC)
def synchronize(timeout: int = 0) -> None:
    """Wait for earlier launches, which in the model are already done."""


@Api("lib.runtime.device_info", "host/streams", decided_by=_PYASC)
def device_info(
    module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None
) -> int:
    """How many AI Cores, Cube cores or Vector cores the modelled part has."""
    part = current_device().part
    match DeviceModuleType(module_type), DeviceInfoType(info_type):
        case DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE, DeviceInfoType.INFO_TYPE_CORE_NUM:
            return part.vector_cores
        case DeviceModuleType.RT_MODULE_TYPE_AICORE, (
            DeviceInfoType.INFO_TYPE_CORE_NUM | DeviceInfoType.INFO_TYPE_CUBE_NUM
        ):
            return part.cube_cores
        case module, info:
            raise NotImplementedError(f"{info.name} of {module.name} is not modelled")
