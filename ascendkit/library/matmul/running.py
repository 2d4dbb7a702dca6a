"""Starts a Matmul object's products and fetches their results, by requests on its link."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.declarations import not_modelled
from ascendkit.isa.enums import IterateMode, LayoutMode, ScheduleType
from ascendkit.isa.memory.operands import SPACE_OF, space_of
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.batches import (
    INTERLEAVED,
    Batch,
    Job,
    check_batch,
    check_layout,
    split_batch,
)
from ascendkit.library.matmul.blocking import Tile
from ascendkit.library.matmul.enums import Format, Policy
from ascendkit.library.matmul.links import Link
from ascendkit.library.matmul.products import AnyTensor, Product, Target
from ascendkit.library.matmul.results import Delivery, copy_pieces
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.settings import Settings, check_extent, reachable
from ascendkit.library.matmul.sharing import Pairing
from ascendkit.machine.core import Core

Piece = tuple[Target, Tile]
_SINGLE_PRODUCTS = (IterateMode.ITERATE_MODE_NORMAL, IterateMode.ITERATE_MODE_ALL)


class Waiting(NamedTuple):
    """When the caller of a whole product learns that it is done."""

    now: bool = True
    later: bool = False


class Runner:
    """One object's place in its product, and the replies that are due to it."""

    def __init__(self, settings: Settings, link: Link, number: int) -> None:
        self._settings = settings
        self._declared = settings.declared
        self._link = link
        self._number = number
        self._pairing = Pairing.of(link.core, number) if any(self._declared.shared) else None
        self.cache: GlobalTensor | None = None
        """The GM in which results wait for a caller that has gone on."""
        self._cached: deque[Sequence[Piece]] = deque()
        self._to_compute: deque[tuple[Product, Tile]] = deque()
        self._running_ahead: int | None = None
        """With `iterate(sync=False)`, how many more calls are to say that there is a tile."""
        self._replies_due = 0
        self._must_end = False

    def rewind(self, core: Core) -> None:
        """Make the next call start a product, as the kernel evidently means it to."""
        if not self._settings.is_fresh:
            rules.SET_AGAIN.broken(core, "no operand has been set since the last product")
        self._settings.is_fresh = True

    def iterate(self, core: Core, add: bool, sync: bool, own: LocalTensor | None) -> bool:
        """Compute the next tile, or the first if an operand has been set. False after the last."""
        if self._settings.is_fresh:
            self._check_iterable(core, own)
            product = self._start(core, IterateMode.ITERATE_MODE_NORMAL, add)
            self._to_compute = deque((product, tile) for tile in product.tiles())
            if not sync and self._link.remote:
                if add:
                    rules.PARTIAL_SUM.stop(core, "with sync=False no tile stays in L0C")
                self._run_ahead(core)
        return self.advance(core, add, own)

    def advance(self, core: Core, add: bool, own: LocalTensor | None) -> bool:
        """Compute the next tile of the running product: in `own`, or in the object's L0C."""
        if self._running_ahead is not None:
            self._running_ahead -= 1
            return self._running_ahead >= 0
        if not self._to_compute:
            return False
        if own is None:
            self._compute_next(core, add)
            return True
        product, tile = self._to_compute.popleft()
        if space_of(own, "local_c_matrix") is not Space.L0C or own.dtype is not product.accumulator:
            rules.AS_DECLARED.stop(core, f"local_c_matrix is not {product.accumulator} in L0C")
        self._link.post(partial(Session.compute_in, product=product, tile=tile, own=own, add=add))
        return True

    def fetch(
        self, core: Core, tensors: Sequence[AnyTensor], atomic: int, packed: bool, sync: bool
    ) -> GlobalTensor | None:
        """Write the current tile to each of `tensors`, or with none give its place in the cache."""
        if len(tensors) == 1:
            self._expect_declared_place(core, tensors[0])
        if self._cached:
            return self.fetch_cached(core, tensors[0] if tensors else None)
        link, number = self._link, self._number
        if link.held is None or link.held[0] is not self:
            rules.TILE_READY.stop(core, "no tile is waiting")
        if not tensors:
            rules.TILE_READY.stop(core, "it has no tensor")
        _, product, tile = link.held
        if product.order.partial and not packed:
            rules.SUPPORTED_MODE.stop(core, "is_partial_output needs en_sequential_write")
        link.held = None
        self._settings.expect_all_sent(core)
        if not product.skips(tile):
            targets = [self._target(core, tensors[0], atomic, packed)]
            targets += [self._target(core, tensor, 0, packed) for tensor in tensors[1:]]
            for target in targets:
                check_extent(core, "C", target.tensor, target.window(tile).end)
            deliveries = [Delivery(link, [(target, tile)]) for target in targets]
            is_one_of_many = (tile.m, tile.n) != product.shape[:2]
            if deliveries[0].is_fetched and is_one_of_many and not (packed or link.direct):
                rules.TILE_BY_TILE.broken(core, "this one is put in its place in C")
            waits = sync or any(isinstance(tensor, LocalTensor) for tensor in tensors)

            def deliver(session: Session) -> None:
                session.deliver(*(delivery.targets[0] for delivery in deliveries))
                if waits:
                    session.reply(number)

            link.post(deliver, paired=True)
            if waits:
                link.wait(number)
            for delivery in deliveries:
                delivery.collect()
        if self._running_ahead is not None and self._to_compute:
            self._compute_next(core, add=False)
        return None

    def fetch_cached(
        self, core: Core, tensor: AnyTensor | None, for_vector: bool = True
    ) -> GlobalTensor | None:
        """Wait for the oldest result in the cache, and copy it to UB or give its place."""
        if not self._cached:
            rules.TILE_READY.stop(core, "no result is waiting")
        if isinstance(tensor, GlobalTensor):
            rules.TILE_READY.stop(core, "the tensor is in GM")
        pieces = self._take_cached()
        if tensor is None:
            first = pieces[0][0].tensor
            assert isinstance(first, GlobalTensor)
            return first
        copy_pieces(core, reachable(core, "C", tensor, self._declared.c.dtype), pieces)
        if for_vector:
            core.order(Pipe.MTE2, Pipe.V, "Matmul")
        return None

    def fetch_batch(self, core: Core, tensor: AnyTensor | None, count: int) -> GlobalTensor | None:
        """As `fetch_cached`. The library finds a batch by the `count` that this call gives."""
        if self._cached and count != len(self._cached[0]):
            detail = f"the batch has {len(self._cached[0])} results, and this call says {count}"
            rules.DOCUMENTED_USE.broken(core, detail)
        if tensor is None and self._declared.c.layout in INTERLEAVED:
            rules.DOCUMENTED_USE.broken(core, "the library gives a wrong place in BSNGD and SBNGD")
        return self.fetch_cached(core, tensor)

    def run_all(
        self, core: Core, tensor: AnyTensor, atomic: int, packed: bool, waiting: Waiting, fake: bool
    ) -> None:
        """Compute the whole share under one message. A fake one only keeps IBShare's count."""
        if self._declared.config.is_partial_output:
            rules.SUPPORTED_MODE.stop(core, "is_partial_output needs iterate")
        if fake and self._link.remote and self._pairing is not None:
            self._activate(core, None)
            self._run_jobs(core, [], waiting)
            return
        if fake and self._link.remote:
            rules.ENABLED.broken(core, "neither A nor B has ib_share, so the product is computed")
        if self._link.direct:
            self._expect_declared_place(core, tensor)
        self.rewind(core)
        product = self._start(core, IterateMode.ITERATE_MODE_ALL)
        # Only the server packs the tiles, and only into GM.
        if packed and self._link.remote and isinstance(tensor, GlobalTensor):
            pieces = self._one_after_another(core, product, tensor, atomic)
            jobs = [Job(product, target, tile) for target, tile in pieces]
        else:
            jobs = [Job(product, self._target(core, tensor, atomic, packed=False))]
        self._run_jobs(core, jobs, waiting)

    def run_batch(
        self, core: Core, tensor: AnyTensor, batch: Batch, atomic: int, waiting: Waiting
    ) -> None:
        (jobs,) = self._batches(core, IterateMode.ITERATE_MODE_BATCH, tensor, batch, atomic, 1)
        self._run_jobs(core, jobs, waiting)

    def run_batches(self, core: Core, loops: int, batch: Batch, waiting: Waiting) -> None:
        """Compute `loops` batches into the cache. If nobody waits for all, reply after each."""
        if not (self._declared.config.is_n_batch and self._link.remote and loops > 0):
            rules.BATCHES.stop(core, f"this object cannot run {loops} batches in one call")
        cache = self._needed_cache(core)
        batches = self._batches(core, IterateMode.ITERATE_MODE_N_BATCH, cache, batch, 0, loops)
        if any(waiting):
            self._run_jobs(core, [job for jobs in batches for job in jobs], waiting)
        else:
            self._fill_cache(core, batches)

    def await_reply(self, core: Core) -> None:
        if not self._replies_due:
            rules.AWAITED.stop(core, "no call asked for a reply")
        self._replies_due -= 1
        self._link.wait(self._number)
        if not self._replies_due:
            self._settings.in_flight = 0

    def end(self, core: Core) -> None:
        link = self._link
        if self._must_end:
            self._settings.expect_all_sent(core)
        if link.active is self:
            link.active = None
        if self._must_end and (link.held is None or link.held[0] is self):
            link.post(Session.drop)
            link.held = None
        self._must_end = False

    def _start(self, core: Core, mode: IterateMode, add: bool = False) -> Product:
        config = self._declared.config
        if self._link.remote and not config.iterate_mode & mode:
            rules.ENABLED.broken(core, f"iterate_mode lacks {mode.name}")
        if self._declared.a.layout is not LayoutMode.NONE and mode in _SINGLE_PRODUCTS:
            rules.SUPPORTED_MODE.stop(core, "matrices with a layout need iterate_batch")
        if config.enable_mix_dual_master and mode is not IterateMode.ITERATE_MODE_ALL:
            rules.SUPPORTED_MODE.stop(core, "enable_mix_dual_master needs iterate_all")
        turn = self._pairing.turn(core) if self._pairing else None
        product = self._settings.product(core, turn, add)
        self._settings.is_fresh = False
        self._activate(core, product)
        return product

    def _activate(self, core: Core, product: Product | None) -> None:
        link = self._link
        if link.active not in (None, self):
            rules.ENDED.broken(core, "another object is still active")
        link.active = self
        if self._pairing is not None:
            self._pairing.start(core, product)
        while self._cached:
            self._take_cached()
        self._to_compute.clear()
        self._running_ahead = None

    def _check_iterable(self, core: Core, own: LocalTensor | None) -> None:
        declared = self._declared
        if (own is not None) != (SPACE_OF[declared.c.position] is Space.L0C):
            rules.POSITIONS.stop(core, "local_c_matrix and a C declared in CO1 go together")
        if all(declared.shared) and not self._link.direct:
            rules.SHARE_BOTH_TO_GM.stop(core, "this is iterate")
        if declared.policy is Policy.THREE_BY_THREE:
            rules.SUPPORTED_MODE.stop(core, "NBuffer33MatmulPolicy needs iterate_all")
        if declared.config.schedule_type == ScheduleType.OUTER_PRODUCT:
            not_modelled(core, "iterate with OUTER_PRODUCT", "use iterate_all")

    def _expect_declared_place(self, core: Core, tensor: AnyTensor) -> None:
        position = self._declared.c.position
        if space_of(tensor, "C") is Space.UB and SPACE_OF[position] is Space.GM:
            rules.DECLARED_PLACE.broken(core, f"C is in UB, and is declared in {position.name}")

    def _target(self, core: Core, tensor: AnyTensor, atomic: int, packed: bool) -> Target:
        target, share = self._settings.target(core, tensor, atomic, packed), self._settings.share
        width = share.m if target.format is Format.NZ else share.n
        if space_of(tensor, "C") is Space.UB and not packed and target.pitch != width:
            rules.PITCH_IN_UB.broken(core, f"the pitch is {target.pitch} and the share has {width}")
        return target

    def _compute_next(self, core: Core, add: bool) -> None:
        link = self._link
        product, tile = self._to_compute.popleft()
        if add and not (
            not self._to_compute
            and link.held is not None
            and link.held[0] is self
            and (link.held[1].blocking, link.held[2]) == (product.blocking, tile)
        ):
            rules.PARTIAL_SUM.stop(core, "L0C holds no such tile")
        if not product.skips(tile):
            compute = partial(Session.compute, product=product, tile=tile, add=add)
            link.post(compute, product, paired=True)
        link.held, self._must_end = (self, product, tile), True

    def _run_ahead(self, core: Core) -> None:
        self._running_ahead = len(self._to_compute)
        if self.cache is None and self._link.direct:
            # With nowhere to keep them, the Cube core stays one tile ahead.
            self._compute_next(core, add=False)
            return
        product, cache = self._to_compute[0][0], self._needed_cache(core)
        self._to_compute.clear()
        size = product.blocking.base.m * product.blocking.base.n * cache.dtype.itemsize
        needed, room = self._running_ahead * size, cache.buffer.end - cache.offset
        if needed > room:
            rules.WORKSPACE.stop(core, f"the tiles need {needed} bytes, and the cache has {room}")
        pieces = self._one_after_another(core, product, cache, 0)
        self._fill_cache(core, [[Job(product, target, tile)] for target, tile in pieces])

    def _needed_cache(self, core: Core) -> GlobalTensor:
        if self.cache is None:
            rules.WORKSPACE.stop(core, "set_workspace has not been called")
        return self.cache

    def _one_after_another(
        self, core: Core, product: Product, tensor: GlobalTensor, atomic: int
    ) -> list[Piece]:
        size = product.blocking.base.m * product.blocking.base.n
        return [
            (self._target(core, tensor[count * size :], atomic, packed=True), tile)
            for count, tile in enumerate(product.tiles())
        ]

    def _fill_cache(self, core: Core, results: Sequence[Sequence[Job]]) -> None:
        """Have the Cube core compute every result under one message, replying after each."""
        number = self._number

        def run_ahead(session: Session) -> None:
            for jobs in results:
                for job in jobs:
                    session.run(job.product, job.tiles(), job.target)
                session.reply(number)

        # The last product's tiles may still be on their way out of the cache.
        core.order(Pipe.MTE2, Pipe.MTE3, "Matmul")
        self._link.post(run_ahead, results[0][0].product, paired=True)
        self._link.held, self._must_end = None, False
        self._cached.extend([job.piece for job in jobs] for jobs in results)
        self._settings.in_flight += 1

    def _take_cached(self) -> Sequence[Piece]:
        self._link.wait(self._number)
        if len(self._cached) == 1:
            self._settings.in_flight = 0
        return self._cached.popleft()

    def _batches(
        self,
        core: Core,
        mode: IterateMode,
        tensor: AnyTensor,
        batch: Batch,
        atomic: int,
        loops: int,
    ) -> list[list[Job]]:
        declared, fields = self._declared, self._settings.plan.fields
        check_batch(core, declared, fields, batch, self._settings.share, mode)
        if self._link.remote:
            self.rewind(core)
        first = Job(self._start(core, mode), self._settings.target(core, tensor, atomic, False))
        check_layout(core, declared, self._settings.plan, batch, first, self._link.direct)
        if first.product.scale is not None:
            rules.DOCUMENTED_USE.broken(core, "a batch cannot be quantised")
        batches = [split_batch(declared, fields, batch, first, loop) for loop in range(loops)]
        product = batches[0][0].product
        for role, operand in (("A", product.a), ("B", product.b)):
            if not operand.nz:
                self._settings.check_pitch(core, role, operand.pitch)
        return batches

    def _run_jobs(self, core: Core, jobs: Sequence[Job], waiting: Waiting) -> None:
        """Run each product to its target under one message. With no jobs, it is a fake one."""
        link, number = self._link, self._number
        if all(waiting):
            raise ValueError("a call can be waited for later only if it has sync=False")
        pieces = [job.piece for job in jobs]
        for target, tile in pieces:
            if not self._declared.callbacks.copy_out:
                check_extent(core, "C", target.tensor, target.window(tile).end)
        delivery = Delivery(link, pieces) if pieces else None
        in_ub = bool(pieces) and space_of(pieces[0][0].tensor, "C") is Space.UB
        if in_ub and not (waiting.now or link.direct):
            rules.AWAITED_IN_UB.broken(core, "it has sync=False")
        if delivery is not None and (delivery.is_fetched or (in_ub and not waiting.later)):
            waiting = Waiting()

        def run(session: Session) -> None:
            session.drop()
            for job, target in zip(jobs, delivery.targets if delivery else (), strict=True):
                session.run(job.product, job.tiles(), target)
            if any(waiting):
                session.reply(number)

        link.post(run, jobs[0].product if jobs else None, paired=True)
        link.held, self._must_end = None, waiting.now
        self._replies_due += waiting.later
        if waiting.now:
            link.wait(number)
            self._settings.in_flight = 0
        else:
            self._settings.in_flight += 1
        if delivery is not None:
            delivery.collect()
