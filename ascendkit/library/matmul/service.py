"""What a Cube core does for the Matmul objects of one kernel."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe, Space
from ascendkit.isa.cube.modes import set_hf32_mode, set_hf32_trans_mode
from ascendkit.isa.memory.allocation import Allocations
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.matmul.blocking import Blocking, Tile
from ascendkit.library.matmul.buffers import Slot
from ascendkit.library.matmul.costs import spend
from ascendkit.library.matmul.engine import Engine
from ascendkit.library.matmul.products import Product, Target
from ascendkit.machine.core import Core


class Service:
    """Owns the core's Matmul buffers. Objects with different tilings take turns in one place."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.sessions: list[Session] = []
        self._engine: Engine | None = None
        self._origins: dict[Space, int] = {}
        core.at_exit.append(self._close)

    def can_start(self, session: "Session", blocking: Blocking) -> bool:
        """False while tiles that wait for other clients leave no room in L0C."""
        held = [other.held for other in self.sessions if other is not session and other.held]
        return len(held) < blocking.l0c_slots and all(h.product.blocking == blocking for h in held)

    def engine(self, blocking: Blocking) -> Engine:
        if self._engine is None or self._engine.blocking != blocking:
            self._close()
            next_free = self.core.state(Allocations).next_free
            self._origins = self._origins or dict(next_free)
            self._engine = Engine(self.core, blocking, self._origins)
            for space, size in blocking.footprint().items():
                next_free[space] = max(next_free[space], self._origins[space] + size)
        return self._engine

    def _close(self) -> None:
        if self._engine is not None:
            self._engine.close()


class Held(NamedTuple):
    """A finished tile that waits in L0C."""

    product: Product
    tile: Tile
    slot: Slot


class Session:
    """The work that one client asks of the service."""

    def __init__(self, service: Service, reply: Callable[[int], None] = lambda _: None) -> None:
        self.reply = reply
        """Tells the object with this number, once Fixpipe has finished what it was given."""
        self.held: Held | None = None
        self._service = service
        service.sessions.append(self)

    def set_up(self) -> None:
        spend(self._service.core, Routine.MATMUL_SETUP)

    def take_note(self) -> None:
        """For a message whose content comes again with each product."""

    def set_hf32(self, enabled: bool, trans_mode: bool) -> None:
        set_hf32_mode(enabled)
        set_hf32_trans_mode(trans_mode)

    def compute(self, product: Product, tile: Tile, add: bool) -> None:
        """Leave one tile in L0C; with `add`, on top of the one that is there."""
        if not add:
            self.drop()
        engine = self._service.engine(product.blocking)
        slot = self.held.slot if self.held else self._free_slot(engine, unit_flag=False)
        engine.multiply(product, tile, slot.tensor(product.accumulator), add=add)
        self.held = Held(product, tile, slot)

    def compute_in(self, product: Product, tile: Tile, own: LocalTensor, add: bool) -> None:
        """Leave one tile in the kernel's own part of L0C, which the kernel synchronises."""
        if not product.skips(tile):
            self._service.engine(product.blocking).multiply(product, tile, own, add=add)

    def copy_to_l1(self, copy: Callable[[], None]) -> None:
        """Make a client's copy, after the loads before it and before those that follow."""
        core = self._service.core
        core.order(Pipe.MTE1, Pipe.MTE2, "Matmul")
        copy()
        core.order(Pipe.MTE2, Pipe.MTE1, "Matmul")

    def deliver(self, *targets: Target) -> None:
        """Write out the tile that `compute` left."""
        assert self.held is not None
        product, tile, slot = self.held
        slot.hand_over()
        for target in targets:
            self._service.engine(product.blocking).write(product, tile, slot, target)
        slot.release()
        self.held = None

    def run(self, product: Product, tiles: Iterable[Tile], target: Target) -> None:
        """Compute each tile and write it out."""
        self.drop()
        engine = self._service.engine(product.blocking)
        for tile in tiles:
            if product.skips(tile):
                continue
            unit_flag = product.unit_flag and engine.can_overlap(product, tile, target)
            slot = self._free_slot(engine, unit_flag)
            engine.multiply(product, tile, slot.tensor(product.accumulator), unit_flag=unit_flag)
            if not unit_flag:
                slot.hand_over()
            engine.write(product, tile, slot, target, unit_flag)
            if not unit_flag:
                slot.release()

    def drop(self) -> None:
        """Give up a tile that was never fetched."""
        if self.held is not None:
            self.deliver()

    def _free_slot(self, engine: Engine, unit_flag: bool) -> Slot:
        taken = [session.held.slot for session in self._service.sessions if session.held]
        while (slot := engine.tiles.next()) in taken:
            pass
        slot.claim(unit_flag)
        return slot
