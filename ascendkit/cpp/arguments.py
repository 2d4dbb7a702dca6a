"""Checks the arguments of a launch from Python against the kernel's C++ signature."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ascendkit.cpp.kernels import Kernel
from ascendkit.cpp.tensor_lists import TensorList
from ascendkit.cpp.wire import bits_of
from ascendkit.isa import dtypes
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.host_arrays import as_array
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.library.matmul.cube_tiling import CubeTiling
from ascendkit.library.matmul.types import TCubeTiling
from ascendkit.machine.memory import Array

_ANY_BYTES = (dtypes.void, dtypes.uint8)


class Parameter(NamedTuple):
    kind: str
    """One of "pointer", "number", "bool" and "struct"."""
    dtype: DataType
    size: int


def bind_arguments(
    kernel: Kernel, parameters: Sequence[Parameter], arguments: Sequence[Any]
) -> dict[str, Array | TensorList | bytes]:
    """By name: what is behind each pointer, and the bytes of each other argument."""
    names = list(kernel.parameters) if len(kernel.parameters) == len(parameters) else []
    names = [name or str(n + 1) for n, name in enumerate(names or [""] * len(parameters))]
    if len(arguments) != len(parameters):
        raise TypeError(
            f"{kernel.name} takes {len(names)} arguments ({', '.join(names)}), "
            f"but {len(arguments)} were given"
        )
    return {
        name: _CONVERTERS[parameter.kind](name, parameter, value)
        for name, parameter, value in zip(names, parameters, arguments, strict=True)
    }


def _record(struct: Struct) -> Array:
    """A Python struct, such as the tiling of a product, in the layout of its C++ twin."""
    if type(struct) is TCubeTiling:
        struct = CubeTiling(**vars(struct))
    members = {
        name: np.array(getattr(struct, name), field.dtype.numpy)
        if isinstance(field, Field)
        else _record(getattr(struct, name))
        for name, field in struct.struct_fields.items()
    }
    layout = np.dtype([(name, member.dtype) for name, member in members.items()], align=True)
    return np.array(tuple(members.values()), layout)


def _array(name: str, value: Any) -> Array | None:
    if isinstance(value, Struct):
        return _record(value)
    array = np.asarray(value) if isinstance(value, np.void) else as_array(name, value)
    if array is not None and array.dtype.hasobject:
        raise TypeError(f"argument {name!r} holds Python objects, which the device cannot read")
    return array


def _pointer(name: str, parameter: Parameter, value: Any) -> Array | TensorList | bytes:
    if value is None:
        return bytes(parameter.size)
    if isinstance(value, list | tuple) and parameter.dtype in _ANY_BYTES:
        members = [array for each in value if (array := _array(name, each)) is not None]
        if members and len(members) == len(value):
            return TensorList(name, members)
    array = _array(name, value)
    if array is None:
        raise TypeError(
            f"argument {name!r} is a pointer, which takes an array, a CPU tensor or None, "
            f"not {type(value).__name__}"
        )
    if parameter.dtype not in _ANY_BYTES and array.dtype.newbyteorder("=") not in (
        parameter.dtype.numpy,
        *[np.dtype(bool)] * (parameter.dtype is dtypes.int8),
    ):
        raise TypeError(
            f"argument {name!r} points to {parameter.dtype}, but the array holds {array.dtype}"
        )
    return array


def _number(name: str, parameter: Parameter, value: Any) -> bytes:
    dtype = parameter.dtype
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Integral if dtype.integral else Real):
        raise TypeError(f"argument {name!r} is of type {dtype}, not {type(value).__name__}")
    if parameter.kind == "bool":
        value = int(bool(value))
    if dtype.integral and not dtype.low <= int(value) <= dtype.high:
        raise OverflowError(f"argument {name!r} is {value}, which does not fit its {dtype}")
    return bits_of(value, dtype).to_bytes(8, "little")


def _struct(name: str, parameter: Parameter, value: Any) -> bytes:
    array = _array(name, value)
    if array is None or array.nbytes != parameter.size:
        given = type(value).__name__ if array is None else f"{array.nbytes} bytes"
        raise TypeError(
            f"argument {name!r} is a struct of {parameter.size} bytes, not {given}: "
            "pass an array of one element, whose type is from the library's dtype()"
        )
    return array.tobytes()


_CONVERTERS = {"pointer": _pointer, "number": _number, "bool": _number, "struct": _struct}
