"""The constants of one architecture as a flat list."""

from dataclasses import fields

from ascendkit.hardware.constants import Constant
from ascendkit.hardware.speeds import Speeds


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
