"""Turns the host's arguments into what a kernel sees."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ascendkit.hardware.architectures import DATA_CACHE_LINE
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.host_arrays import as_array, element_type
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.isa.scalar.values import Scalar, materialize
from ascendkit.machine.core import Core
from ascendkit.machine.host_memory import HostMemory
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array

_READ_BYTE = Operation("copy_struct", Kind.SCALAR, price=Routine.ELEMENT_ACCESS)
_READ_LINE = replace(_READ_BYTE, coherent=True)


class Arguments:
    """The arguments of one launch, with its arrays mapped into GM."""

    def __init__(self, values: Mapping[str, Any], constants: Collection[str]) -> None:
        self._constants = constants
        self.values = dict(values)
        arrays: dict[str, Array] = {}
        for name, value in values.items():
            if name in constants:
                continue
            if (array := as_array(name, value)) is not None:
                arrays[name] = array
            elif not isinstance(value, Struct):
                self.values[name] = _as_scalar(name, value)
        element_types = {name: element_type(name, array) for name, array in arrays.items()}
        self.memory = HostMemory(arrays)
        for name, buffer in self.memory.buffers.items():
            self.values[name] = GlobalAddress(buffer, buffer.start, element_types[name])

    def for_core(self, core: Core) -> dict[str, Any]:
        """The values for the running core, which makes its own copy of each struct."""
        return {
            name: _fetched(core, value)
            if isinstance(value, Struct) and name not in self._constants
            else value
            for name, value in self.values.items()
        }


def _fetched(core: Core, struct: Struct) -> Struct:
    """pyasc begins a kernel by copying each struct from GM, a byte at a time."""
    for byte in range(_size_of(struct)):
        core.issue(Instruction(_READ_BYTE if byte % DATA_CACHE_LINE else _READ_LINE, Pipe.S))
    return copy.copy(struct)


def _size_of(struct: Struct) -> int:
    return sum(
        field.dtype.itemsize if isinstance(field, Field) else _size_of(field.default)
        for field in struct.struct_fields.values()
    )


def element_type_of(argument: Any) -> dtypes.DataType:
    """The type of the elements of an array or tensor that `Arguments` has accepted."""
    array = as_array("", argument)
    assert array is not None
    return element_type("", array)


def _as_scalar(name: str, value: Any) -> Scalar:
    if isinstance(value, bool | np.bool_):
        return Scalar(int(value), dtypes.bool_)
    if isinstance(value, int):
        if not dtypes.int32.low <= value <= dtypes.int32.high:
            raise OverflowError(
                f"argument {name!r} is {value}, which does not fit the int32 that a Python int "
                "becomes; pass numpy.int64(...) instead"
            )
        value = int(value)
    scalar = materialize(value)
    if not isinstance(scalar, Scalar):
        raise TypeError(
            f"argument {name!r} is a {type(value).__name__}; a kernel takes arrays, CPU tensors, "
            "numbers and Structs, and anything else only in a parameter marked asc.ConstExpr"
        )
    return scalar
