"""The constants of the model as a flat list, and the range that each fitted one may take."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from ascendkit.hardware.constants import Constant
from ascendkit.hardware.speeds import SPEEDS_2201, SPEEDS_3510, Speeds

SPEEDS = {"2201": SPEEDS_2201, "3510": SPEEDS_3510}

RANGES = {
    # From a fraction of a microsecond to a few.
    "core_start": (300, 5000),
    "block_dispatch": (2, 50),
    "start_per_core": (4, 200),
    # Scalar code, at about an instruction a cycle.
    "issue": (2, 20),
    "ELEMENT_ACCESS": (2, 40),
    "MATMUL_SETUP": (500, 8000),
    "MATMUL_BLOCK": (100, 2000),
    "MATMUL_STEP": (30, 400),
    "MATMUL_CONSTANT_STEP": (20, 300),
    "MATMUL_LOAD": (30, 400),
    "MESSAGE_SETUP": (200, 4000),
    "MESSAGE_SEND": (50, 1000),
    "MESSAGE_SERVE": (30, 1000),
    # The depth of a pipeline. A conflict loses no more than the one cycle.
    "vector_latency": (10, 60),
    "cube_latency": (20, 150),
    "read_write_conflict": (0.25, 1),
    # A copy engine. Nothing is faster than its aligned rate or wastes more than a line.
    "copy_interval": (8, 100),
    "burst_gap": (0.1, 4),
    "misaligned_l1_rate": (8, 100),
    "straddle_bytes": (32, 512),
    "cube_requests": (32, 256),
    "vector_requests": (32, 256),
    "request_bytes": (128, 512),
    # From about 50 ns across the chip to 650 ns for DRAM under load.
    "l2_latency": (100, 600),
    "hbm_latency": (300, 1200),
    "write_latency": (100, 1000),
    "l2_line_turn": (0.1, 1),
    "hbm_line_turn": (0.1, 1),
    # Shares of a capacity or a peak. A write costs at least a read.
    "l2_usable_share": (0.6, 1),
    "hbm_efficiency": (0.6, 1),
    "hbm_write_cost": (1, 2),
}
"""The same for both architectures. A constant that no row determines goes to the geometric
middle of its range."""

Key = tuple[str, str]
"""A fitted constant: the architecture that defines it, and its name."""


def constants_of(speeds: Speeds) -> dict[str, Constant]:
    constants = {}
    for field in fields(speeds):
        value = getattr(speeds, field.name)
        if isinstance(value, Constant):
            constants[field.name] = value
        elif field.name == "routines":
            constants |= {routine.name: cycles for routine, cycles in value.items()}
        elif field.name == "local_rates":
            constants |= {f"rate into {space.name}": rate for space, rate in value.items()}
    return constants


def keys_of(architecture: str) -> dict[str, Key]:
    """An architecture's fitted constants by name. One that it takes from 2201 has 2201's key."""
    older = constants_of(SPEEDS_2201)
    return {
        name: ("2201" if constant is older[name] else architecture, name)
        for name, constant in constants_of(SPEEDS[architecture]).items()
        if constant.origin == "fitted"
    }


def present_values() -> dict[Key, float]:
    return {
        key: float(constants_of(speeds)[name])
        for architecture, speeds in SPEEDS.items()
        for name, key in keys_of(architecture).items()
    }


def speeds_with(architecture: str, values: Mapping[Key, float]) -> Speeds:
    speeds = SPEEDS[architecture]
    changes: dict[str, Any] = {name: values[key] for name, key in keys_of(architecture).items()}
    routines = {r: changes.pop(r.name, cycles) for r, cycles in speeds.routines.items()}
    return replace(speeds, routines=routines, **changes)
