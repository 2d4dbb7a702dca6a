"""The scalar unit's reads, writes and atomics that go past its data cache.

Cores signal with them, so a read that sees a write also follows all that preceded the write on the
writer's Scalar pipe. The compiler's auto-sync covers none of them.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe
from ascendkit.isa import dtypes
from ascendkit.isa.declarations import Api, everywhere
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import IN_BOUNDS, WRITABLE, region
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor
from ascendkit.isa.scalar.values import Number, convert
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core
from ascendkit.machine.flags import Channel, CrossCoreFlag, Release
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array, Region

_PAGE = "memory/uncached_access"
_WORDS = (dtypes.uint32, dtypes.uint64)
_NUMBERS = (dtypes.int32, dtypes.int64, dtypes.float32, *_WORDS)
_INTEGERS = (dtypes.int8, dtypes.uint8, dtypes.int16, dtypes.uint16, dtypes.int32, dtypes.int64)
_READ, _WRITE = (
    Api(
        f"{verb}_gm_by_pass_dcache",
        _PAGE,
        pipes=(Pipe.S,),
        dtypes=everywhere(*_INTEGERS, *_WORDS),
        constraints=(IN_BOUNDS, WRITABLE),
        decided_by="impl/basic_api/kernel_operator_scalar_intf_impl.h",
    )
    for verb in ("read", "write")
)
_WRITTEN = CrossCoreFlag(0, "uncached write")
_Combine = Callable[..., Any]


class _Word(Channel):
    """An address in GM, and the signal of the last write to it."""

    def __init__(self) -> None:
        super().__init__((), ())
        self.last: Release = ()

    def send(self, instruction: Instruction) -> None:
        self.last = (instruction,)


class _Seen(dict[_Word, Release]):
    """The last write to each word that this core has read or made."""


def _load(source: Array, result: list[Number]) -> None:
    result.append(source[0].item())


def _store(target: Array, value: Number) -> None:
    target[0] = value


def _update(target: Array, _: Array, result: list[Number], combine: _Combine, *values: Any) -> None:
    _load(target, result)
    target[...] = combine(target, *(target.dtype.type(value) for value in values))


_LOAD = Operation("uncached_read", Kind.SCALAR, _load, coherent=True, price=Routine.ELEMENT_ACCESS)
_STORE = replace(_LOAD, name="uncached_write", compute=_store)


def _element(core: Core, address: GlobalAddress, write: bool) -> tuple[Region, _Word]:
    tensor = GlobalTensor()
    tensor.set_global_buffer(address)
    word = core.launch.channels.setdefault((_Word, address.buffer.memory, address.offset), _Word())
    assert isinstance(word, _Word)
    return region(core, tensor, "the element", 1, write=write), word


def _follow(core: Core, word: _Word) -> None:
    seen = core.state(_Seen)
    if seen.get(word) is word.last:  # Nothing is new, so the core may be polling.
        core.launch.give_way(core)
    if word.last and seen.get(word) is not word.last and word.last[0].core is not core.id:
        core.releases[_WRITTEN].append(word.last)
        core.wait_flag(Pipe.S, _WRITTEN)
    seen[word] = word.last


def _publish(core: Core, word: _Word) -> None:
    core.set_flag(Pipe.S, _WRITTEN, word)
    core.state(_Seen)[word] = word.last


@_READ
def read_gm_by_pass_dcache(addr: GlobalAddress) -> Number:
    """Read one element straight from GM. A loop of these reads can wait for another core."""
    core = _READ.enter()
    result: list[Number] = []
    if _READ.accepts(core, addr.dtype):
        element, word = _element(core, addr, write=False)
        _follow(core, word)
        core.issue(Instruction(_LOAD, Pipe.S, (), (element,), (result,)), automatic=False)
    return result[0] if result else 0


@_WRITE
def write_gm_by_pass_dcache(addr: GlobalAddress, value: Number) -> None:
    """Write one element straight to GM, leaving the rest of its cache line alone."""
    core = _WRITE.enter()
    if _WRITE.accepts(core, addr.dtype):
        element, word = _element(core, addr, write=True)
        args = (convert(value, addr.dtype),)
        core.issue(Instruction(_STORE, Pipe.S, (element,), (), args), automatic=False)
        _publish(core, word)


def _atomic(
    name: str, types: tuple[DataType, ...], combine: _Combine, summary: str, values: str = "T value"
) -> None:
    api = Api(
        f"atomic_{name}",
        "memory/scalar_atomics",
        pipes=(Pipe.S,),
        dtypes={ARCH_3510: types},
        constraints=(IN_BOUNDS, WRITABLE),
        architectures=(ARCH_3510,),
        migration="store a block from UB under @set_atomic_add, @set_atomic_max or @set_atomic_min",
        decided_by="impl/basic_api/dav_3510/kernel_operator_atomic_impl.h",
    )
    op = replace(_LOAD, name=api.name, compute=_update)

    def atomic(address: GlobalAddress, *operands: Number) -> Number:
        core = api.enter()
        result: list[Number] = []
        if api.accepts(core, address.dtype):
            element, word = _element(core, address, write=True)
            _follow(core, word)
            args = (result, combine, *operands)
            core.issue(Instruction(op, Pipe.S, (element,), (element,), args), automatic=False)
            _publish(core, word)
        return result[0] if result else 0

    atomic.__doc__ = f"{summary}, in one indivisible step, and return what it held before."
    api(atomic)
    cpp(api, f"<T> T Atomic{name.title()}(__gm__ T* address, {values});")


_atomic("add", _NUMBERS, np.add, "Add `value` to an element of GM")
_atomic("max", _NUMBERS, np.maximum, "Raise an element of GM to `value` if it is smaller")
_atomic("min", _NUMBERS, np.minimum, "Lower an element of GM to `value` if it is larger")
_atomic("exch", _WORDS, lambda _, value: value, "Write `value` to an element of GM")
_atomic(
    "cas",
    _WORDS,
    lambda held, expected, value: np.where(held == expected, value, held),
    "Write `value2` to an element of GM if it equals `value1`",
    "T value1, T value2",
)
cpp(_READ, "<T> T ReadGmByPassDCache(__gm__ T* addr);")
cpp(_WRITE, "<T> void WriteGmByPassDCache(__gm__ T* addr, T value);")
