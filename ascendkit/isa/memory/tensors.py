"""Global and local tensors, and scalar access to their elements."""

from dataclasses import replace
from operator import index
from typing import Any, Self, SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.isa import narrow
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import NARROW, DataType, data_type, float32, int4, int8, uint64
from ascendkit.isa.enums import CacheMode, CacheRwMode, TPosition
from ascendkit.isa.memory.allocation import (
    CAPACITY_RULES,
    OUTSIDE_THE_PIPE,
    Allocations,
    local_space,
    place,
)
from ascendkit.isa.memory.operands import (
    IN_BOUNDS,
    OWNED,
    WITHIN_SIZE,
    WRITABLE,
    Lease,
    Tensor,
    region,
)
from ascendkit.isa.memory.shapes import ShapeInfo
from ascendkit.isa.scalar.values import NO_WRAP, Scalar, Unknown, convert, index_scalar
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.instruction import Instruction, Kind, Operation
from ascendkit.machine.memory import Array, Buffer

_PAGE, _IMPL = "memory/element_access", "impl/basic_api/kernel_tensor_impl.h"
_GET_VALUE = Api(
    "Tensor.get_value", _PAGE, pipes=(Pipe.S,), constraints=(IN_BOUNDS, OWNED), decided_by=_IMPL
)
_SET_VALUE = Api(
    "Tensor.set_value",
    _PAGE,
    pipes=(Pipe.S,),
    constraints=(IN_BOUNDS, OWNED, WRITABLE),
    decided_by=_IMPL,
)
_GLOBAL_TENSOR = Api(
    "GlobalTensor", "memory/global_tensor", constraints=(WITHIN_SIZE, NO_WRAP), decided_by=_IMPL
)
_LOCAL_TENSOR = Api(
    "LocalTensor",
    "memory/local_tensor",
    constraints=(*CAPACITY_RULES, OUTSIDE_THE_PIPE),
    decided_by=_IMPL,
)
_DUMP = "use @dump_tensor"
_AIV, _S, _UB = CoreKind.AIV, Pipe.S, Space.UB
_new = object.__new__
_ELEMENTS_SHOWN = 8


def _load(source: Array, result: list[Any]) -> None:
    result.append(source.item(0))


def _store(destination: Array, value: Any) -> None:
    destination[0] = value


LOAD = Operation("get_value", Kind.SCALAR, _load, price=Routine.ELEMENT_ACCESS)
STORE = Operation("set_value", Kind.SCALAR, _store, price=Routine.ELEMENT_ACCESS)

_LOAD_NARROW = replace(LOAD, compute=narrow.load_element)
_STORE_NARROW = replace(STORE, compute=narrow.store_element)


@Api(
    "GlobalAddress", "memory/global_tensor", decided_by="pyasc/python/asc/language/core/ir_value.py"
)
class GlobalAddress:
    """A typed pointer into GM: what an array argument is inside a kernel."""

    __slots__ = ("buffer", "dtype", "offset")

    def __init__(self, buffer: Buffer, offset: int, dtype: DataType) -> None:
        self.buffer = buffer
        self.offset = offset
        self.dtype = dtype

    def __add__(self, elements: SupportsIndex) -> "GlobalAddress":
        offset = self.offset + self.dtype.bytes_of(index(elements))
        return GlobalAddress(self.buffer, offset, self.dtype)

    def __repr__(self) -> str:
        return f"GlobalAddress({self.buffer.name} + {self.offset - self.buffer.start} bytes)"


class _Sliceable(Tensor):
    __slots__ = ("_shape_info",)
    __array_ufunc__ = None  # `__array__` is for looking, not for arithmetic on the host.

    def __getitem__(self, key: slice | SupportsIndex) -> Self:
        """The tensor from element `key.start` on: `x[i * tile :]`."""
        if type(key) is slice:
            if key.stop is not None or key.step is not None:
                raise ValueError("a tensor slice takes only a start, as in x[offset:]")
            key = key.start if key.start is not None else 0
        skip = index(key) * self.dtype.itemsize // self.dtype.packing
        view = _new(type(self))
        view.buffer = self.buffer
        view.dtype = self.dtype
        view.offset = self.offset + skip
        view.size = self.size - skip
        view.lease = self.lease
        view.bypass_l2 = self.bypass_l2
        return view

    def __iter__(self) -> None:
        raise TypeError("a tensor cannot be iterated: loop over range() and call get_value")

    def __repr__(self) -> str:
        try:
            where = f"{self.dtype}, {self.buffer.name} + {self.offset - self.buffer.start} bytes"
        except AttributeError:
            return f"{type(self).__name__}(no memory yet)"
        return f"{type(self).__name__}({where}{self._first_elements()})"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """A copy of the declared elements, or of all to the buffer's end, for the debugger."""
        if (core := RUNNING_CORE.get()) is not None:
            if core.launch.spec.timing_only:
                raise ValueError("a timing-only run computes no values")
            core.launch.bursts.update_memories()
        buffer, item = self.buffer, self.dtype.itemsize
        end = min(self.offset + self.size, buffer.end) if self.size > 0 else buffer.end
        count = max(end - self.offset, 0) // item if self.offset >= buffer.start else 0
        held = buffer.memory.data[self.offset :][: count * item].view(self.dtype.numpy)
        return np.array(narrow.widened(held), dtype)

    def _first_elements(self) -> str:
        """For `print` and the debugger. Looking is no access, so it orders and reports nothing."""
        core, buffer = RUNNING_CORE.get(), self.buffer
        count = (buffer.end - self.offset) // self.dtype.itemsize
        if core is None or core.launch.spec.timing_only or self.offset < buffer.start or count < 1:
            return ""
        core.launch.bursts.update_memories()
        end = self.offset + min(count, _ELEMENTS_SHOWN) * self.dtype.itemsize
        values = buffer.memory.data[self.offset : end].view(self.dtype.numpy)
        values = narrow.widened(values)[:_ELEMENTS_SHOWN]
        return f": [{', '.join([*map(str, values), *['...'] * (count > _ELEMENTS_SHOWN)])}]"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | float | Scalar):
            raise TypeError(f"'==' not supported between a {type(self).__name__} and a number")
        return self is other

    __hash__ = object.__hash__

    def get_size(self) -> Scalar:
        """The declared length in elements."""
        return index_scalar(self.dtype.count_in(self.size))

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        """Declare the shape that high-level APIs read. Slices do not inherit it."""
        self._shape_info = shape_info

    def get_shape_info(self) -> ShapeInfo:
        """The declared shape, which is empty until `set_shape_info`."""
        return getattr(self, "_shape_info", None) or ShapeInfo()

    def _get(self, core: Core, position: SupportsIndex) -> Scalar:
        if not self._reachable(core):
            return Scalar(0, self.dtype)
        skip = self.dtype.bytes_of(index(position))
        result: list[Any] = []
        source = region(core, self, "the element", 1, skip=skip, alignment=1)
        if self.dtype in NARROW:
            place = index(position) % self.dtype.packing
            core.issue(Instruction(_LOAD_NARROW, _S, (), (source,), (result, place)))
            kind = int8 if self.dtype.integral else float32
            return Scalar(result[0], kind) if result else Unknown(0, kind)
        core.issue(Instruction(LOAD, _S, (), (source,), (result,)))
        return Scalar(result[0], self.dtype) if result else Unknown(0, self.dtype)

    def _set(self, core: Core, position: SupportsIndex, value: SupportsFloat) -> None:
        if self._reachable(core):
            skip = self.dtype.bytes_of(index(position))
            target = region(core, self, "the element", 1, write=True, skip=skip, alignment=1)
            if self.dtype in NARROW:
                number = convert(value, int4 if self.dtype.integral else float32)
                args = (number, index(position) % self.dtype.packing)
                core.issue(Instruction(_STORE_NARROW, _S, (target,), (), args))
                return
            store = Instruction(STORE, _S, (target,), (), (convert(value, self.dtype),))
            # The compiler orders every scalar accessor but this one on GM.
            core.issue(store, automatic=target.memory.owner is not None)

    def _reachable(self, core: Core) -> bool:
        """False for the Cube core of a mixed kernel as it passes through Vector code."""
        return core.kind is _AIV or self.buffer.memory.space is not _UB

    def __call__(self, index: SupportsIndex) -> Scalar:
        return self._get(_GET_VALUE.enter(), index)


@_GLOBAL_TENSOR
class GlobalTensor(_Sliceable):
    """A tensor in GM, which all cores share. It is empty until `set_global_buffer`."""

    __slots__ = ()

    def set_global_buffer(
        self, buffer: GlobalAddress, buffer_size: SupportsIndex | None = None
    ) -> None:
        """Point the tensor at `buffer`, optionally declaring its length in elements."""
        if not isinstance(buffer, GlobalAddress):
            raise TypeError(
                f"set_global_buffer takes an array argument, not {type(buffer).__name__}"
            )
        self.buffer = buffer.buffer
        self.dtype = buffer.dtype
        self.offset = buffer.offset
        self.size = 0 if buffer_size is None else buffer.dtype.bytes_of(index(buffer_size))
        self.lease = Lease(self.offset + self.size) if self.size else None
        self.bypass_l2 = 0

    def set_l2_cache_hint(
        self,
        mode: CacheMode = CacheMode.CACHE_MODE_NORMAL,
        rw_mode: CacheRwMode = CacheRwMode.RW,
    ) -> None:
        """With CACHE_MODE_DISABLE, make this tensor's copies bypass L2."""
        self.bypass_l2 = int(rw_mode) if mode == CacheMode.CACHE_MODE_DISABLE else 0

    def get_phy_addr(self, offset: SupportsIndex = 0) -> GlobalAddress:
        """The address of element `offset`."""
        return GlobalAddress(self.buffer, self.offset, self.dtype) + index(offset)

    @_GET_VALUE
    def get_value(self, offset: SupportsIndex) -> Scalar:
        """Read one element on the Scalar pipe."""
        return self._get(_GET_VALUE.enter(), offset)

    @_SET_VALUE
    def set_value(self, offset: SupportsIndex, value: SupportsFloat) -> None:
        """Write one element on the Scalar pipe."""
        self._set(_SET_VALUE.enter(), offset, value)


@_LOCAL_TENSOR
class LocalTensor(_Sliceable):
    """A tensor of `tile_size` elements at byte `addr` of the on-core memory behind `pos`."""

    __slots__ = ()

    def __init__(
        self,
        dtype: DataType | None = None,
        pos: TPosition | None = None,
        addr: SupportsIndex = 0,
        tile_size: SupportsIndex = 0,
    ) -> None:
        if dtype is None:
            return
        data_type(dtype)
        if pos is None:
            self.dtype = dtype
            return
        core = _LOCAL_TENSOR.enter()
        space = local_space(pos)
        start, size = index(addr), dtype.bytes_of(index(tile_size))
        allocations = core.state(Allocations)
        buffer = allocations.buffers.get((space, start, size))
        if buffer is None:
            buffer = place(core, space, start, size, core.name_for("tensor", pos.name))
        allocations.fix(core, buffer, pos)
        self._bind(buffer, dtype)

    def _bind(self, buffer: Buffer, dtype: DataType, lease: Lease | None = None) -> Self:
        """Point the tensor at a whole buffer."""
        self.buffer = buffer
        self.dtype = dtype
        self.offset = buffer.start
        self.size = buffer.end - buffer.start
        self.lease = lease
        self.bypass_l2 = 0
        return self

    def reinterpret_cast(self, dtype: DataType) -> Self:
        """The same bytes, seen as another type."""
        view = self[0:]
        view.dtype = data_type(dtype)
        return view

    def get_length(self) -> Scalar:
        """The declared length in bytes."""
        return index_scalar(self.size)

    def set_size(self, size: SupportsIndex = 0) -> None:
        """Declare the length in elements."""
        self.size = self.dtype.bytes_of(index(size))

    def set_buffer_len(self, data_len: SupportsIndex) -> None:
        """Declare the length in bytes."""
        self.size = index(data_len)

    def set_addr_with_offset(self, src: "LocalTensor", offset: SupportsIndex) -> None:
        """Point the tensor at element `offset` of `src`, keeping its own type."""
        view = src[offset:]
        self._bind(view.buffer, self.dtype, view.lease)
        self.offset, self.size = view.offset, view.size

    def get_phy_addr(self, offset: SupportsIndex = 0) -> Scalar:
        """The address of element `offset` within its on-core memory, as a uint64."""
        return Scalar(self.offset + self.dtype.bytes_of(index(offset)), uint64)

    def get_position(self) -> Scalar:
        """The `TPosition` at which the buffer was allocated, as a number."""
        positions = _LOCAL_TENSOR.enter().state(Allocations).positions
        return index_scalar(int(positions.get(self.buffer, TPosition.MAX)))

    def set_user_tag(self, tag: SupportsIndex = 0) -> None:
        """Attach a number to the buffer, which follows it through a queue."""
        _LOCAL_TENSOR.enter().state(Allocations).user_tags[self.buffer] = index(tag)

    def get_user_tag(self) -> Scalar:
        """The number from `set_user_tag`, or -1."""
        return index_scalar(_LOCAL_TENSOR.enter().state(Allocations).user_tags.get(self.buffer, -1))

    def print(self, data_len: SupportsIndex | None = None) -> None:
        """Not modelled: use `dump_tensor`."""
        _LOCAL_TENSOR.enter().stop("unsupported", "LocalTensor.print is not modelled", fix=_DUMP)

    def to_file(self, file_name: str) -> None:
        """Not modelled: use `dump_tensor`."""
        _LOCAL_TENSOR.enter().stop("unsupported", "LocalTensor.to_file is not modelled", fix=_DUMP)

    def get_value(self, index: SupportsIndex) -> Scalar:
        """Read one element on the Scalar pipe."""
        return self._get(_GET_VALUE.enter(), index)

    def set_value(self, index: SupportsIndex, value: SupportsFloat) -> None:
        """Write one element on the Scalar pipe."""
        self._set(_SET_VALUE.enter(), index, value)
