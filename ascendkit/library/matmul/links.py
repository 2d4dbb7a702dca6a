"""A Matmul object's way to the Cube: a direct call, or a message from a Vector core."""

from collections.abc import Callable
from functools import partial

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.isa.memory.operands import Tensor, space_of
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.declaration import reaches_ub
from ascendkit.library.matmul.messages import OPEN, Action, Message, queues_of, reply, reply_flag
from ascendkit.library.matmul.products import AnyTensor, Product
from ascendkit.library.matmul.service import Service, Session
from ascendkit.library.matmul.workspace import Workspace, on_the_cube
from ascendkit.machine.core import Core
from ascendkit.machine.flags import CrossCoreFlag

_QUEUES_CLEARED = CrossCoreFlag(15, "")
"""Registration takes this flag. The build raises it unseen, but pyasc does so in the kernel."""


class Link:
    """What the objects of one core have in common. This form runs each request at once.

    That is for a Cube-only object. An idle link passes over every request: a Vector core has one
    for such an object, and so has a Cube core that has finished serving.
    """

    remote = False

    def __init__(self, core: Core, idle: bool, direct: bool = False) -> None:
        self.core = core
        self.idle = idle
        self.direct = direct
        """Whether data passes between UB and the Cube without going through GM."""
        self.active: object = None
        """The object that has started a product and has not been ended."""
        self.held: tuple[object, Product, Tile] | None = None
        """The object whose tile waits in L0C, with that tile."""
        runs_here = core.kind is CoreKind.AIC and not idle
        self._session = Session(Service(core)) if runs_here else None

    @property
    def workspace(self) -> Workspace:
        rules.POSITIONS.stop(self.core, "a tensor is in UB")

    def post(self, action: Action, product: Product | None = None, paired: bool = False) -> None:
        """Have the Cube core act, once L0C has room for `product`.

        With A and B shared, a `paired` request waits until both Vector cores have made it.
        """
        if self._session is not None:
            action(self._session)

    def wait(self, number: int) -> None:
        """Wait for the next reply to the object with this number."""


class DualLink(Link):
    """For `enable_mix_dual_master`: each core runs the kernel, and only flags pass between."""

    def __init__(self, core: Core, direct: bool) -> None:
        super().__init__(core, idle=False, direct=direct)
        self._queues = queues_of(core)
        if self._session is None:
            self._queues[core.id.sub_block_idx].connected = True
        else:
            self._session.reply = partial(reply, self._queues)

    def post(self, action: Action, product: Product | None = None, paired: bool = False) -> None:
        core = self.core
        # Over a direct link, the Cube core does not wait for the Vector cores' earlier stores.
        if paired and not self.direct:
            for queue in self._queues:
                if core is queue.server:
                    core.wait_flag(Pipe.S, queue.flag)
                elif core is queue.client:
                    core.set_flag(Pipe.MTE3, queue.flag, queue.channel)
        super().post(action)

    def wait(self, number: int) -> None:
        if self._session is None:
            self.core.wait_flag(Pipe.S, reply_flag(number))


class RemoteLink(Link):
    """A Vector core's end of its message queue."""

    remote = True

    def __init__(self, core: Core, workspace: Workspace, lockstep: bool, direct: bool) -> None:
        super().__init__(core, idle=False, direct=direct)
        self._workspace = workspace
        self._queue = queues_of(core)[core.id.sub_block_idx]
        self._queue.connected = True
        self._follows = lockstep and core.id.sub_block_idx > 0
        spend(core, Routine.MESSAGE_SETUP)
        self.wait(OPEN)
        if core.releases[_QUEUES_CLEARED]:
            core.wait_flag(Pipe.S, _QUEUES_CLEARED)
        leave = Message(None, core.site, core.api)
        core.at_exit.append(lambda: self._send(leave))

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    def post(self, action: Action, product: Product | None = None, paired: bool = False) -> None:
        if paired or not self._follows:
            self._send(Message(action, self.core.site, self.core.api, product, paired))

    def wait(self, number: int) -> None:
        self.core.wait_flag(Pipe.S, reply_flag(number))

    def relay(self, copy: Callable[[Tensor, Tensor], None], dst: Tensor, src: Tensor) -> bool:
        """If this is a copy into L1 for which the core has no path, have the Cube core make it."""
        route = space_of(src, "src"), space_of(dst, "dst")
        if route != (Space.GM, Space.L1) and (
            route != (Space.UB, Space.L1) or reaches_ub(self.core)
        ):
            return False
        assert isinstance(dst, LocalTensor)
        assert isinstance(src, AnyTensor)
        if isinstance(src, LocalTensor):
            src = self._workspace.stage((Space.L1, dst.offset), src)
        self.post(
            partial(Session.copy_to_l1, copy=partial(copy, on_the_cube(self.core, dst), src[0:]))
        )
        return True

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
