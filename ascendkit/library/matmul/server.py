"""The loop in which the Cube core of a mixed kernel serves its Vector cores."""

from functools import partial

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.messages import OPEN, Queue, queues_of, reply
from ascendkit.library.matmul.service import Service, Session
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Kind, Operation

_POLL = Operation("matmul_poll", Kind.WAIT)


class Server:
    """Takes one message from each client in turn, but stays with one whose tile is in L0C.

    With `lockstep`, A and B are both shared: only the first client's messages are decoded, each
    once the second client has made the same call, and both get the reply.
    """

    def __init__(self, core: Core, lockstep: bool) -> None:
        self._core = core
        self._lockstep = lockstep
        self._service = Service(core)
        queues = queues_of(core)
        self._open = queues[:1] if lockstep else list(queues)
        self._follower = queues[-1]
        spend(core, Routine.MESSAGE_SETUP)
        reply(queues, OPEN)
        self._sessions = {
            queue: Session(self._service, partial(reply, queues if lockstep else [queue]))
            for queue in self._open
        }

    def set_up(self) -> None:
        """Prepare an object for each client: as in the vendor's library, also for a follower."""
        for _ in queues_of(self._core):
            spend(self._core, Routine.MATMUL_SETUP)

    def run(self) -> None:
        """Serve until every client has finished."""
        while self._open:
            queue = self._next()
            message = queue.messages[0]
            self._core.site, self._core.api = message.site, message.api
            self._receive(queue)
            if self._lockstep and (message.paired or message.action is None):
                self._receive(self._follower)
            session = self._sessions[queue]
            spend(self._core, Routine.MESSAGE_SERVE)
            self._open.remove(queue)
            if message.action is None:
                session.drop()
            else:
                message.action(session)
                self._open.insert(0 if session.held else len(self._open), queue)

    def _next(self) -> Queue:
        core = self._core
        if not self._open[0].arrived():
            # Cores run in turn here but side by side on the device, so let the client catch up.
            core.launch.give_way(core)
        core.suspend_while(lambda: not any(map(self._can_serve, self._open)))
        return next(filter(self._can_serve, self._open))

    def _can_serve(self, queue: Queue) -> bool:
        message = queue.arrived()
        if message is None or message.product is None:
            return message is not None
        return self._service.can_start(self._sessions[queue], message.product.blocking)

    def _receive(self, queue: Queue) -> None:
        self._core.wait_flag(Pipe.S, queue.flag, _POLL)
        queue.messages.popleft()
