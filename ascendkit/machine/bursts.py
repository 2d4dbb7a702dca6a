"""Hands the retired instructions to their readers, some hundreds at a time.

A reader that stays in one loop is several times as fast as one that is called for each
instruction, since its code stays in the host's caches. No result may show the delay. So whoever
needs the readers' results calls `catch_up` first, and a reader that needs the machine as it was
at an instruction asks `update_memories_before` or `after`.
"""

from ascendkit.machine.instruction import Instruction, Reader
from ascendkit.machine.values import apply

BURST = 1024


class Bursts:
    """The instructions that have retired, and that the readers have yet to see."""

    def __init__(self, computes_values: bool) -> None:
        self.readers: list[Reader] = []
        self.unread: list[Instruction] = []
        """The cores add to it, and call `catch_up` when it holds `BURST`."""
        self._computes_values = computes_values
        self._applied = 0
        """How many of them the memories already show."""

    def catch_up(self) -> None:
        """Let the readers, and then the memories, take all that has retired."""
        unread = self.unread
        if not unread:
            return
        try:
            for reader in self.readers:
                reader.read(unread)
            self._apply(len(unread))
        finally:
            unread.clear()
            self._applied = 0

    def update_memories(self) -> None:
        """Make every memory hold what the retired instructions wrote."""
        for instruction in self.unread[self._applied :]:
            # The checker may want the values that these find, so it must not fall behind them.
            for region in instruction.writes:
                if region.memory.owner is None:
                    return self.catch_up()
            if instruction.op.flow_reads_values:
                return self.catch_up()
        return self._apply(len(self.unread))

    def update_memories_before(self, instruction: Instruction) -> None:
        """For a reader that is at a write to GM, or at an operation that `flow_reads_values`."""
        self._apply(self.unread.index(instruction, self._applied))

    def after(self, instruction: Instruction) -> list[Instruction]:
        """What the machine has retired since the instruction at which a reader is."""
        return self.unread[self.unread.index(instruction) + 1 :]

    def _apply(self, stop: int) -> None:
        start, self._applied = self._applied, stop
        if self._computes_values:
            apply(self.unread[start:stop])
