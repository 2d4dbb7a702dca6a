"""Rings of buffers on the Cube core, each guarded by a flag in either direction."""

from collections.abc import Hashable

from ascendkit.hardware.units import Pipe
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.machine.core import Core
from ascendkit.machine.flags import PipeFlag
from ascendkit.machine.memory import Buffer


class Slot:
    """One buffer, which `producer` fills and `consumer` reads."""

    def __init__(self, core: Core, buffer: Buffer, producer: Pipe, consumer: Pipe) -> None:
        self.buffer = buffer
        self.content: Hashable = None
        self._core = core
        owner = f"Matmul, {buffer.memory.space.name} address {buffer.start}"
        self._filled = PipeFlag(producer, consumer, 0, owner)
        self._released = PipeFlag(consumer, producer, 0, owner)
        self._releases = 0
        self._unflagged = False
        self._tensors: dict[DataType, LocalTensor] = {}

    def tensor(self, dtype: DataType) -> LocalTensor:
        if dtype not in self._tensors:
            self._tensors[dtype] = LocalTensor()._bind(self.buffer, dtype)
        return self._tensors[dtype]

    def claim(self, unit_flag: bool = False) -> None:
        """Hold the producer until every use of the old content is over.

        Between two uses that both have the unit flag, the hardware does that.
        """
        flag = self._released
        if self._unflagged and not unit_flag:
            self.release()
        self._unflagged = unit_flag
        for _ in range(self._releases):
            self._core.wait_flag(flag.target, flag)
        self._releases = 0

    def hand_over(self) -> None:
        """Hold the consumer until the buffer is filled."""
        flag = self._filled
        self._core.set_flag(flag.source, flag)
        self._core.wait_flag(flag.target, flag)

    def release(self) -> None:
        """End one use of the content, which stays until the next `claim`."""
        self._core.set_flag(self._released.source, self._released)
        self._releases += 1


class Ring:
    """Slots that are reused oldest first."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots
        self._turn = 0
        self._holding: dict[Hashable, Slot] = {}

    def next(self) -> Slot:
        slot = self.slots[self._turn]
        self._turn = (self._turn + 1) % len(self.slots)
        return slot

    def find(self, content: Hashable) -> Slot | None:
        return self._holding.get(content)

    def refill(self, content: Hashable) -> Slot:
        """Claim the oldest slot, for `content` to be found in."""
        slot = self.next()
        self._holding.pop(slot.content, None)
        self._holding[content] = slot
        slot.content = content
        slot.claim()
        return slot
