"""The message queues between the Vector cores of an AI Core and its Cube core."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.declarations import Api
from ascendkit.library.matmul.products import Product
from ascendkit.library.matmul.rules import ONE_REGISTRATION
from ascendkit.library.matmul.service import Session
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.flags import Channel, CrossCoreFlag

Action = Callable[[Session], None]

OPEN = -1
"""The number of the reply by which the server says that the queues are ready."""


class Message(NamedTuple):
    """A request to the Cube core, with the call that made it."""

    action: Action | None
    """None from a client that has finished."""
    site: Site
    api: Api
    product: Product | None = None
    """The product for which it needs room in L0C."""
    paired: bool = False
    """Whether, with A and B shared, the second Vector core sends its like."""


def reply_flag(number: int) -> CrossCoreFlag:
    return CrossCoreFlag(number, "Matmul reply")


class Queue:
    """One Vector core's messages. Each comes with a flag, which orders and times it."""

    def __init__(self, client: Core, server: Core) -> None:
        self.client = client
        self.server = server
        self.messages: deque[Message] = deque()
        self.flag = CrossCoreFlag(client.id.sub_block_idx, "Matmul message")
        self.channel = Channel([client.id.slot], [(server.id.slot, self.flag)])
        client.launch.channels[self.flag, client.id.slot] = self.channel
        self.connected = False
        client.at_exit.append(self._expect_connected)

    def _expect_connected(self) -> None:
        if not self.connected:
            client = self.client
            client.site, client.api = self.server.site, self.server.api
            ONE_REGISTRATION.stop(client, f"{client.id.name} ends without making this call")

    def arrived(self) -> Message | None:
        """The oldest message, if the client's MTE3 has got as far as sending it."""
        return self.messages[0] if self.server.releases[self.flag] else None

    def reply_channel(self, number: int) -> Channel:
        channels, flag = self.server.launch.channels, reply_flag(number)
        key = (flag, self.client.id.slot)
        if key not in channels:
            channels[key] = Channel([self.server.id.slot], [(self.client.id.slot, flag)])
        return channels[key]


def reply(queues: list[Queue], number: int) -> None:
    """Tell each client's object with this number, once Fixpipe has finished what it was given."""
    for queue in queues:
        queue.server.set_flag(Pipe.FIX, reply_flag(number), queue.reply_channel(number))


def queues_of(core: Core) -> list[Queue]:
    """The queues of the AI Core that `core` is part of, by sub-block."""
    shared, key = core.launch.shared, (Queue, core.id.group)
    if key not in shared:
        group = [other for other in core.launch.cores if other.id.group == core.id.group]
        (server,) = [other for other in group if other.kind is CoreKind.AIC]
        shared[key] = [Queue(other, server) for other in group if other is not server]
    queues = shared[key]
    assert isinstance(queues, list)
    return queues
