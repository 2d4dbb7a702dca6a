"""Flags: their names, and the channels that carry a set to the waits it releases."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ascendkit.hardware.units import Pipe
from ascendkit.machine.instruction import Instruction

Release = tuple[Instruction, ...]
"""The sets that together let one wait pass."""


class PipeFlag(NamedTuple):
    """A flag between two pipes of one core."""

    source: Pipe
    target: Pipe
    event_id: int
    owner: str = ""
    """Who placed it when the kernel's author did not, such as "queue" or "auto-sync"."""

    def __str__(self) -> str:
        event = f"{self.source.name}_{self.target.name}"
        return f"{event} ({self.owner})" if self.owner else f"{event} id {self.event_id}"


class CrossCoreFlag(NamedTuple):
    """A counter that other cores raise."""

    flag_id: int
    owner: str = ""

    def __str__(self) -> str:
        return f"the {self.owner} flag" if self.owner else f"cross-core flag {self.flag_id}"


class Channel:
    """Releases one wait on every receiver each time that all its senders have set it."""

    def __init__(self, senders: Sequence[int], receivers: Sequence[tuple[int, Hashable]]) -> None:
        self.receivers = receivers
        """The slot of each receiving core, and the flag under which it waits."""
        self.pending: dict[int, deque[Instruction]] = {slot: deque() for slot in senders}

    def send(self, instruction: Instruction) -> Release | None:
        self.pending[instruction.core.slot].append(instruction)
        if not all(self.pending.values()):
            return None
        return tuple(sets.popleft() for sets in self.pending.values())


class Mailbox(Channel):
    """Keeps each set for whichever core waits for it, which the sender does not know."""

    def __init__(self) -> None:
        super().__init__((), ())
        self.unclaimed: deque[Release] = deque()
        self._waiting: deque[tuple[int, Hashable]] = deque()

    def claim(self, slot: int, flag: Hashable, releases: deque[Release]) -> None:
        """Put the oldest set into a core's `releases`, or else promise it the next."""
        if self.unclaimed:
            releases.append(self.unclaimed.popleft())
        else:
            self._waiting.append((slot, flag))

    def send(self, instruction: Instruction) -> Release | None:
        if not self._waiting:
            self.unclaimed.append((instruction,))
            return None
        self.receivers = (self._waiting.popleft(),)
        return (instruction,)
