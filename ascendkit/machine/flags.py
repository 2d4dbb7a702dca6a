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
    one_to_one: bool = False
    """Whether it is of mode 4, which has counters of its own."""

    def __str__(self) -> str:
        if self.owner:
            return f"the {self.owner} flag"
        return f"cross-core flag {self.flag_id}{' of mode 4' * self.one_to_one}"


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


class Tally(Channel):
    """Counts sets, from whichever cores, in rounds. Any number of cores may wait for a round."""

    def __init__(self, sets_per_round: int = 1) -> None:
        super().__init__((), ())
        self._size = sets_per_round
        self._open: list[Instruction] = []
        self.rounds: list[Release] = []
        self._waiting: dict[int, list[tuple[int, Hashable]]] = {}

    def claim(self, number: int, slot: int, flag: Hashable, releases: deque[Release]) -> None:
        """Put round `number` into a core's `releases`, or promise it once it is complete."""
        if number < len(self.rounds):
            releases.append(self.rounds[number])
        else:
            self._waiting.setdefault(number, []).append((slot, flag))

    def send(self, instruction: Instruction) -> Release | None:
        self._open.append(instruction)
        if len(self._open) < self._size:
            return None
        self.receivers = self._waiting.pop(len(self.rounds), ())
        self.rounds.append(tuple(self._open))
        self._open.clear()
        return self.rounds[-1]
