"""A model of the Ascend AI Core that runs, checks and times kernels without a device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ascendkit.cpp.library import Library, load
    from ascendkit.device import Device, KernelError, current_device
    from ascendkit.isa.host_arrays import to_numpy
    from ascendkit.machine.findings import Finding
    from ascendkit.machine.unwritten import empty
    from ascendkit.report.comparison import compare
    from ascendkit.report.launch import LaunchReport

__all__ = [
    "Device",
    "Finding",
    "KernelError",
    "LaunchReport",
    "Library",
    "compare",
    "current_device",
    "empty",
    "load",
    "to_numpy",
]

# Loaded on first use, so that `ascendkit --help` does not wait for NumPy.
_HOMES = {
    "Device": "ascendkit.device",
    "Finding": "ascendkit.machine.findings",
    "KernelError": "ascendkit.device",
    "LaunchReport": "ascendkit.report.launch",
    "Library": "ascendkit.cpp.library",
    "compare": "ascendkit.report.comparison",
    "current_device": "ascendkit.device",
    "load": "ascendkit.cpp.library",
    "empty": "ascendkit.machine.unwritten",
    "to_numpy": "ascendkit.isa.host_arrays",
}
_SUBPACKAGES = ("asc", "blocks", "sparse", "tiling")


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        advice = "; the language is `from ascendkit import asc`" if name == "jit" else ""
        raise AttributeError(f"module 'ascendkit' has no attribute {name!r}{advice}")
    return getattr(import_module(_HOMES[name]), name)
