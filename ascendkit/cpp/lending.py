"""Gives the arrays of a launch from Python their addresses in the child."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from ascendkit.cpp.addresses import SharedMemory
from ascendkit.machine.memory import Buffer, Memory

_MOVED_AT_ONCE = 1 << 16
"""Such as tiling data, which a kernel may hand to a library function that has no hooks."""


@contextmanager
def lent(shared: SharedMemory, buffers: Iterable[Buffer]) -> Iterator[None]:
    """The model works on a large array where it is, unless the kernel's own code touches it."""
    parts: defaultdict[Memory, list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        parts[buffer.memory].append(buffer)
    with ExitStack() as loans:
        for memory, its_buffers in parts.items():
            loans.enter_context(_lent(shared, memory, its_buffers))
        yield


@contextmanager
def _lent(shared: SharedMemory, memory: Memory, buffers: list[Buffer]) -> Iterator[None]:
    own, allocation = memory.data, shared.allocate(memory.data.size)
    if allocation is None:
        raise MemoryError("the arguments do not fit the device's address space")
    try:
        shared.bind(allocation, buffers)
        shared.outside[memory] = allocation
        if own.size <= _MOVED_AT_ONCE:
            shared.move_in(memory)
        yield
    finally:
        if shared.outside.pop(memory, None) is None:
            for buffer in buffers:
                if buffer.writable:
                    own[buffer.start : buffer.end] = memory.data[buffer.start : buffer.end]
            memory.data = own
        shared.release(allocation)
        shared.forget(allocation)
