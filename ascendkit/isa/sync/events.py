"""A core's event ids: which are raised, and which the queues hold."""

from functools import cache

from ascendkit.hardware.architectures import ARCH_3510, EVENT_IDS
from ascendkit.hardware.units import PIPES_OF, CoreKind, Pipe
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import HardEvent
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Note
from ascendkit.machine.flags import PipeFlag

ALTERNATES = Rule(
    "The sets and waits of one flag must alternate",
    consequence="A flag is one bit, so one signal is lost and the core can hang",
    fix="wait for the flag before setting it again, or give the second pair another event id",
    code="unpaired-flag",
)
OWN_ID = Rule(
    "A kernel's own flag must not have an event id that a queue or the `TPipe` holds",
    consequence="On the device the two are one bit, so either wait can take the other's signal",
    fix="take the id from the TPipe's alloc_event_id, or from fetch_event_id for a pair with no "
    "queue call inside it",
    code="unpaired-flag",
    severity="warning",
)
ID_LEFT = Rule(
    f"Queues and `alloc_event_id` may hold at most {EVENT_IDS} ids of one event. Each enqueued "
    "tensor holds one, and so does each freed buffer",
    consequence="The flag does not exist, and the core may hang",
    fix=f"keep to {EVENT_IDS} buffers for each position, or call free_all_event on finished queues",
    code="queue-misuse",
)
SCALAR_ON_CUBE = Rule(
    "On a Cube core, neither of an event's pipes should be S",
    consequence="The library raises the flag, and so does the model, but the vendor's table of "
    "events lists no such pair",
    fix="use @pipe_barrier(@PipeID.PIPE_ALL)",
    severity="warning",
)
NO_VECTOR_TO_VECTOR = Rule(
    "A `V_V` flag should not be used",
    consequence="The vendor's table of events lists no such pair, and one has been reported to "
    "hang an Ascend 950",
    fix="drop it, since 3510 orders vector instructions itself",
    architectures=(ARCH_3510,),
    severity="warning",
)

EVENT_PIPES = {
    event: tuple(Pipe[name] for name in event.name.split("_"))
    for event in HardEvent
    if "_" in event.name
}
_LAST_BIT = 1 << (EVENT_IDS - 1)


@cache
def _flags_of(event: HardEvent) -> tuple[PipeFlag, ...]:
    source, target = EVENT_PIPES[event]
    return tuple(PipeFlag(source, target, number) for number in range(EVENT_IDS))


def _doubt(core: Core, event: HardEvent) -> Rule | None:
    """What speaks against a kernel's own use of an event that works."""
    pipes = EVENT_PIPES[event]
    if event is HardEvent.V_V:
        return NO_VECTOR_TO_VECTOR
    # The Cube core of a mixed kernel may just be passing through Vector code.
    passing = core.launch.spec.mixed and set(pipes) <= set(PIPES_OF[CoreKind.AIV])
    return SCALAR_ON_CUBE if core.kind is CoreKind.AIC and Pipe.S in pipes and not passing else None


class Event:
    """The flags of one HardEvent on one core. Sets of ids are bit masks."""

    def __init__(self, core: Core, event: HardEvent) -> None:
        self.source, self.target = pipes = EVENT_PIPES[event]
        self.exists = core.pipes.issuperset(pipes)
        self.doubt = _doubt(core, event)
        self.active = self.exists and not core.launch.spec.insert_sync
        self.flags = _flags_of(event)
        self.taken = 0
        self.allocated = 0
        """The part of `taken` that the kernel asked for itself."""
        self._raised = 0
        self._balances = [0] * EVENT_IDS
        """The kernel's own sets less its waits, in program order."""
        self._sites = [core.site] * EVENT_IDS

    def set(self, core: Core, number: int) -> None:
        flag, balance = self.flags[number], self._balances[number]
        if self.doubt:
            self.doubt.broken(core, f"it sets {flag}")
        if balance > 0:
            self._report(core, ALTERNATES, f"{flag} is set twice in a row", number, "last set here")
        elif balance < -1:
            detail = f"{flag} was awaited twice in a row"
            self._report(core, ALTERNATES, detail, number, "last awaited here")
        if (self.taken ^ self.allocated) >> number & 1:
            OWN_ID.broken(core, f"{flag} is held by a queue or the TPipe")
        if not balance:
            self._raised |= 1 << number
        self._balances[number] = balance + 1
        self._sites[number] = core.site
        core.set_flag(self.source, flag)

    def wait(self, core: Core, number: int) -> None:
        balance = self._balances[number] = self._balances[number] - 1
        if not balance:
            self._raised &= ~(1 << number)
        elif balance < 0:
            self._sites[number] = core.site
        core.wait_flag(self.target, self.flags[number])

    def _refuse(self, core: Core, bit: int) -> None:
        if bit > _LAST_BIT:
            ID_LEFT.broken(core, f"no {self.source.name}_{self.target.name} id is left")
        else:
            number = bit.bit_length() - 1
            detail = f"it takes {self.flags[number]}, which the kernel has set"
            self._report(core, OWN_ID, detail, number, "set here")

    def take(self, core: Core) -> int:
        """Hold the lowest free id, as the device does, and return its bit."""
        taken = self.taken
        bit = ~taken & (taken + 1)
        if bit > _LAST_BIT or bit & self._raised:
            self._refuse(core, bit)
        self.taken = taken | bit
        return bit

    def _report(self, core: Core, rule: Rule, detail: str, number: int, role: str) -> None:
        rule.broken(core, detail, notes=(Note(self._sites[number], role),))


class Events(dict[HardEvent, Event]):
    """The events that a core has used."""


def event_of(core: Core, event: HardEvent) -> Event:
    if type(event) is not HardEvent:
        raise TypeError(f"the event must be an asc.HardEvent, not {event!r}")
    events = core.state(Events)
    found = events.get(event)
    if found is None:
        found = events[event] = Event(core, event)
    return found
