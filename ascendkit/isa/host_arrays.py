"""The host's arrays and tensors, as a launch takes them."""

import re
from typing import Any

import numpy as np

from ascendkit.isa import dtypes
from ascendkit.machine.memory import Array

_LONGEST_SHOWN = 200


def as_array(name: str, value: Any) -> Array | None:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if not (hasattr(value, "detach") and hasattr(value, "numpy")):
        return None
    if value.device.type != "cpu":
        raise TypeError(f"argument {name!r} is on {value.device}; the model takes CPU tensors")
    tensor = value.detach()
    if str(tensor.dtype) == "torch.bfloat16":
        import torch  # Already loaded, since the caller made this tensor.

        bits: Array = tensor.view(torch.int16).numpy()
        return bits.view(dtypes.bfloat16.numpy)
    return np.asarray(tensor.numpy())


def to_numpy(value: object) -> Array:
    """An array, a CPU torch tensor or a nested list, as a NumPy array that a launch accepts.

    The result is contiguous, in the machine's byte order, and of the same type, bfloat16 included.
    It shares the value's memory unless that needs a copy.
    """
    array = as_array("value", value)
    array = np.asarray(value) if array is None else array
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def element_type(name: str, array: Array) -> dtypes.DataType:
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is None:
        raise TypeError(f"argument {name!r} has type {array.dtype}, which the device lacks")
    return dtype


def describe_argument(value: object) -> str:
    """An array's type and shape, or anything else in brief."""
    if (array := as_array("", value)) is not None:
        return f"{array.dtype.type.__name__}[{', '.join(map(str, array.shape))}]"
    text = re.sub(r" at 0x\w+", "", str(value))
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 3]}..."
