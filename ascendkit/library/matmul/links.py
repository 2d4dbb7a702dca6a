"""A Matmul object's way to the Cube: a direct call, or a message from a Vector core."""

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.messages import OPEN, Action, Message, queues_of, reply_flag
from ascendkit.library.matmul.products import Product
from ascendkit.library.matmul.service import Service, Session
from ascendkit.library.matmul.workspace import Workspace
from ascendkit.machine.core import Core


class Link:
    """What the objects of one core have in common. This form runs each request at once.

    That is for `matmul_cube_only`, under which a Vector core passes over the calls.
    """

    remote = False

    def __init__(self, core: Core) -> None:
        self.core = core
        self.active: object = None
        """The object that has started a product and has not been ended."""
        self.held: tuple[object, Product, Tile] | None = None
        """The object whose tile waits in L0C, with that tile."""
        self._session = Session(Service(core)) if core.kind is CoreKind.AIC else None

    @property
    def workspace(self) -> Workspace:
        rules.POSITIONS.stop(self.core, "a tensor is in UB")

    def post(self, action: Action, product: Product | None = None, starts: bool = False) -> None:
        if self._session is not None:
            action(self._session)

    def wait(self, number: int) -> None:
        """Wait for the next reply to the object with this number."""


class RemoteLink(Link):
    """A Vector core's end of its message queue."""

    remote = True

    def __init__(self, core: Core, workspace: GlobalAddress, lockstep: bool) -> None:
        super().__init__(core)
        self._workspace = Workspace(core, workspace)
        self._queue = queues_of(core)[core.id.sub_block_idx]
        self._queue.connected = True
        self._follows = lockstep and core.id.sub_block_idx > 0
        spend(core, Routine.MESSAGE_SETUP)
        self.wait(OPEN)
        leave = Message(None, core.site, core.api)
        core.at_exit.append(lambda: self._send(leave))

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    def post(self, action: Action, product: Product | None = None, starts: bool = False) -> None:
        if starts or not self._follows:
            self._send(Message(action, self.core.site, self.core.api, product, starts))

    def wait(self, number: int) -> None:
        self.core.wait_flag(Pipe.S, reply_flag(number))

    def _send(self, message: Message) -> None:
        """A message leaves through MTE3, behind the core's earlier stores.

        A follower only raises the flag, to say that it has come as far as the leader.
        """
        core, queue = self.core, self._queue
        core.site = message.site
        if not self._follows:
            spend(core, Routine.MESSAGE_SEND)
        queue.messages.append(message)
        core.set_flag(Pipe.MTE3, queue.flag, queue.channel)
