"""The half of a Matmul object that starts products and fetches their results."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from operator import index
from typing import Any

from ascendkit.hardware.units import Pipe
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.dtypes import int32
from ascendkit.isa.enums import CubeFormat
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import Scalar
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.batches import Batch, check_batch, split_batch
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.engine import ATOMIC_MODES
from ascendkit.library.matmul.planning import Declaration
from ascendkit.library.matmul.products import AnyTensor, Product, Target
from ascendkit.library.matmul.results import Delivery
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.settings import Settings, check_extent
from ascendkit.library.matmul.workspace import copy_window
from ascendkit.machine.core import Core

Job = tuple[Product, Target]


class Runner(Settings):
    """Turns the calls of `Matmul` into requests on its link."""

    def __init__(self, declared: Declaration) -> None:
        super().__init__(declared)
        self._batch_counts = (1, 1)
        self._replies_due = 0
        self._cached: deque[tuple[Target, Tile]] = deque()
        """The tiles of `iterate(sync=False)` that have not been taken, and where they wait."""
        self._must_end = False

    def _start(self, core: Core, fake: bool = False) -> Product | None:
        link = self._link
        if link.active not in (None, self):
            rules.ENDED.broken(core, "another object is still active")
        link.active = self
        product = None if fake else self._product(core)
        if self._pairing is not None:
            self._pairing.start(core, product)
        while self._cached:
            self._take_cached()
        return product

    def _refuse_if_both_shared(self, core: Core, what: str) -> None:
        if all(self._declared.shared):
            if core.architecture in rules.SHARE_BOTH_TO_GM.architectures:
                rules.SHARE_BOTH_TO_GM.stop(core, f"this is {what}")
            not_modelled(core, f"{what} with A and B shared", "use iterate_all to GM")

    def _target(
        self, core: Core, product: Product, tensor: Any, atomic: Any, packed: Any
    ) -> Target:
        self._check_tensor(core, "C", tensor, self._declared.c.dtype)
        atomic, in_ub = index(atomic), isinstance(tensor, LocalTensor)
        if atomic and (in_ub or atomic not in ATOMIC_MODES):
            rules.ATOMIC_MODE.stop(core, f"en_atomic is {atomic}")
        nz = self._declared.c.format is CubeFormat.NZ
        m, n = product.shape[:2] if in_ub else (self._whole["m"], self._whole["n"])
        pitch = m if nz else self._whole.get("c_n", n)
        return Target(tensor[0:], pitch, nz, bool(packed), atomic)

    def _tiles_in_turn(self, core: Core, add: bool) -> Iterator[Scalar]:
        link, site, api = self._link, core.site, core.api
        product = self._start(core)
        assert product is not None
        tiles = list(product.tiles())
        if add and not (
            len(tiles) == 1
            and link.held is not None
            and link.held[0] is self
            and (link.held[1].blocking, link.held[2]) == (product.blocking, tiles[0])
        ):
            rules.PARTIAL_SUM.stop(core, "L0C holds no such tile")
        self._must_end = True
        for count, tile in enumerate(tiles):
            core.site, core.api = site, api
            link.post(partial(Session.compute, product=product, tile=tile, add=add), product)
            link.held = (self, product, tile)
            yield Scalar(count, int32)

    def _tiles_ahead(self, core: Core) -> Iterator[Scalar]:
        """Have the Cube core compute every tile into the cache, replying after each."""
        product, cache, number = self._start(core), self._cache, self._number
        assert product is not None
        if cache is None:
            rules.WORKSPACE.stop(core, "set_workspace has not been called")
        tiles = list(product.tiles())
        size = product.blocking.base.m * product.blocking.base.n
        needed, room = len(tiles) * size * cache.dtype.itemsize, cache.buffer.end - cache.offset
        if needed > room:
            rules.WORKSPACE.stop(core, f"the tiles need {needed} bytes, and the cache has {room}")
        pieces = [
            (self._target(core, product, cache[count * size :], 0, packed=True), tile)
            for count, tile in enumerate(tiles)
        ]

        def run_ahead(session: Session) -> None:
            for target, tile in pieces:
                session.run(product, tile, target)
                session.reply(number)

        # The last product's tiles may still be on their way out of the cache.
        core.order(Pipe.MTE2, Pipe.MTE3, "Matmul")
        self._link.post(run_ahead, product)
        self._link.held, self._must_end = None, False
        self._cached.extend(pieces)
        self._unawaited += 1
        return (Scalar(count, int32) for count in range(len(tiles)))

    def _take_cached(self) -> tuple[Target, Tile]:
        self._link.wait(self._number)
        if len(self._cached) == 1:
            self._unawaited = 0
        return self._cached.popleft()

    def _fetch_cached(self, core: Core, tensor: Any, for_vector: bool) -> GlobalTensor | None:
        if isinstance(tensor, GlobalTensor):
            rules.TILE_READY.stop(core, "the tensor is in GM")
        source, tile = self._take_cached()
        if tensor is None:
            assert isinstance(source.tensor, GlobalTensor)
            return source.tensor
        self._check_tensor(core, "C", tensor, self._declared.c.dtype)
        copy_window(core, tensor, source.tensor, source.window(tile))
        if for_vector:
            core.order(Pipe.MTE2, Pipe.V, "Matmul")
        return None

    def _fetch_held(
        self, core: Core, tensors: Sequence[AnyTensor], atomic: Any, packed: Any, sync: bool
    ) -> None:
        link, number = self._link, self._number
        if link.held is None or link.held[0] is not self:
            rules.TILE_READY.stop(core, "no tile is waiting")
        if not tensors:
            rules.TILE_READY.stop(core, "it has no tensor")
        _, product, tile = link.held
        targets = [self._target(core, product, tensors[0], atomic, packed)]
        targets += [self._target(core, product, tensor, 0, packed) for tensor in tensors[1:]]
        for target in targets:
            check_extent(core, "C", target.tensor, target.window(tile).end)
        deliveries = [Delivery(link, [(target, tile)]) for target in targets]
        waits = sync or any(isinstance(tensor, LocalTensor) for tensor in tensors)

        def deliver(session: Session) -> None:
            session.deliver(*(delivery.targets[0] for delivery in deliveries))
            if waits:
                session.reply(number)

        link.post(deliver)
        link.held = None
        if waits:
            link.wait(number)
        for delivery in deliveries:
            delivery.collect(sync)

    def _batch_jobs(self, core: Core, batch: Batch, tensor: Any, atomic: Any) -> list[Job]:
        check_batch(core, self._declared, self._plan.fields, batch)
        product = self._start(core)
        assert product is not None
        target = self._target(core, product, tensor, atomic, packed=False)
        return split_batch(self._declared, self._plan.fields, batch, product, target)

    def _run_whole(self, core: Core, jobs: Sequence[Job], sync: bool, reply_later: bool) -> None:
        """Run each product to its target under one message. With no jobs, it is a fake one."""
        link, number = self._link, self._number
        if sync and reply_later:
            raise ValueError("a call can be waited for later only if it has sync=False")
        pieces = [(target, Tile(0, 0, *product.shape[:2])) for product, target in jobs]
        for target, whole in pieces:
            check_extent(core, "C", target.tensor, target.window(whole).end)
            if isinstance(target.tensor, LocalTensor):
                self._refuse_if_both_shared(core, "a result in UB")
                sync, reply_later = True, False
        delivery = Delivery(link, pieces) if pieces else None

        def run(session: Session) -> None:
            session.drop()
            for (product, _), target in zip(
                jobs, delivery.targets if delivery else (), strict=True
            ):
                for tile in product.tiles():
                    session.run(product, tile, target)
            if sync or reply_later:
                session.reply(number)

        link.post(run, jobs[0][0] if jobs else None, starts=True)
        link.held, self._must_end = None, sync
        self._replies_due += reply_later
        if sync:
            link.wait(number)
            self._unawaited = 0
        else:
            self._unawaited += 1
        if delivery is not None:
            delivery.collect()

    def _await_reply(self, core: Core) -> None:
        if not self._replies_due:
            rules.AWAITED.stop(core, "no call asked for a reply")
        self._replies_due -= 1
        self._link.wait(self._number)
        if not self._replies_due:
            self._unawaited = 0

    def _end(self) -> None:
        link = self._link
        if link.active is self:
            link.active = None
        if self._must_end and (link.held is None or link.held[0] is self):
            link.post(Session.drop)
            link.held = None
        self._must_end = False
