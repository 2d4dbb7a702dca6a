"""The GM through which operands and results pass between a Vector core's UB and the Cube."""

from collections.abc import Hashable

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Pipe
from ascendkit.isa.copies.runs import PLAIN_COPY
from ascendkit.isa.copies.transfers import across_cores
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.operands import region
from ascendkit.isa.memory.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.products import AnyTensor, Window
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction

_ALIGNMENT = 512


def global_tensor(address: GlobalAddress, dtype: DataType, skip: int = 0) -> GlobalTensor:
    """The GM from `skip` bytes past `address`, seen as `dtype`."""
    tensor = GlobalTensor()
    tensor.set_global_buffer(GlobalAddress(address.buffer, address.offset + skip, dtype))
    return tensor


def on_the_cube(core: Core, tensor: LocalTensor) -> LocalTensor:
    """A tensor in L1 as the Cube core has it, which may use it after the kernel has freed it."""
    view = tensor[0:]
    view.buffer, view.lease = across_cores(core, tensor).buffer, None
    return view


def copy_window(core: Core, dst: AnyTensor, src: AnyTensor, window: Window) -> None:
    """Copy between GM and UB, to the same place in `dst` as in `src`."""
    itemsize = dst.dtype.itemsize
    length, dims = window.length, ((window.runs, window.stride * itemsize),)
    if window.length == window.stride:
        length, dims = window.runs * length, ((1, 0),)
    skip = window.start * itemsize
    written = region(core, dst, "the destination", length, dims, write=True, skip=skip)
    read = region(core, src, "the source", length, dims, skip=skip)
    pipe = Pipe.MTE2 if isinstance(dst, LocalTensor) else Pipe.MTE3
    core.issue(Instruction(PLAIN_COPY, pipe, (written,), (read,)))


class Workspace:
    """One Vector core's part of the kernel's workspace."""

    def __init__(self, core: Core, address: GlobalAddress | None, most: int | None = None) -> None:
        spec = core.launch.spec
        size = address.buffer.end - address.offset if address else 0
        size = min(size, most or size) // (spec.blocks * spec.vectors_per_block)
        self._core = core
        self._address = address
        self._size = size - size % _ALIGNMENT
        self._used = 0
        self._areas: dict[Hashable, tuple[int, int]] = {}

    def area(self, role: Hashable, dtype: DataType, count: int) -> GlobalTensor:
        """Room for `count` elements: the same as last time for this role, if that is enough."""
        needed = round_up(count * dtype.itemsize, _ALIGNMENT)
        start, size = self._areas.get(role, (0, 0))
        if size < needed:
            if size and start + size == self._used:
                self._used = start
            start, _ = self._areas[role] = self._used, needed
            self._used += needed
            if self._used > self._size:
                detail = f"{self._core.id.name} needs {self._used} bytes and has {self._size}"
                rules.WORKSPACE.stop(self._core, detail)
        assert self._address is not None
        return global_tensor(self._address, dtype, self._core.id.block_idx * self._size + start)

    def stage(self, role: Hashable, tensor: LocalTensor) -> GlobalTensor:
        """A copy of `tensor`, made once the Vector unit has finished with it."""
        count = tensor.size // tensor.dtype.itemsize
        staged = self.area(role, tensor.dtype, count)
        self._core.order(Pipe.V, Pipe.MTE3, "Matmul")
        self._core.barrier(Pipe.MTE3)
        copy_window(self._core, staged, tensor, Window(0, 1, count, count))
        return staged
