"""LocalTensorAuto, which pyasc's compiler places and synchronises."""

import math
import sys
from collections.abc import Hashable, Iterable
from operator import index
from types import FrameType
from typing import Any

from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import TPosition
from ascendkit.isa.memory.allocation import CAPACITY_RULES
from ascendkit.isa.memory.placed_tensors import new_buffer
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.machine.memory import Buffer

_AUTO = Api(
    "LocalTensorAuto",
    "memory/local_tensor_auto",
    constraints=CAPACITY_RULES,
    decided_by="pyasc/python/asc/language/core/tensor.py",
)


class _Hoisted(dict[Hashable, Buffer]):
    """A core's automatic buffers, by the chain of calls that leads to each."""


def _call_chain(frame: FrameType | None) -> Hashable:
    chain = []
    while frame is not None:
        chain.append((id(frame.f_code), frame.f_lasti))
        frame = frame.f_back
    return tuple(chain)


@_AUTO
class LocalTensorAuto(LocalTensor):
    """A tensor in UB that the compiler places and synchronises, of a length or a shape.

    Using one turns on `insert_sync`: the kernel's own flags and barriers are dropped. Only
    these tensors and those of queues get new ones. Every trip of a loop gets the same buffer.
    """

    __slots__ = ()

    def __init__(self, dtype: DataType, shape: Any) -> None:
        core = _AUTO.enter()
        count = math.prod(map(index, shape)) if isinstance(shape, Iterable) else index(shape)
        size = count * dtype.itemsize
        hoisted, chain = core.state(_Hoisted), _call_chain(sys._getframe(1))
        buffer = hoisted.get(chain)
        if buffer is None or buffer.end - buffer.start < size:
            buffer = hoisted[chain] = new_buffer(core, TPosition.VECCALC, size)
            buffer.queued = True
        self._bind(buffer, dtype).size = size
