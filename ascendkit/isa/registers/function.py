"""The vector function that a core is running: its registers, and the calls that it has made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendkit.hardware.registers import REGISTER_BYTES, REGISTER_SPEEDS
from ascendkit.hardware.units import CoreKind, Pipe, Space
from ascendkit.isa.declarations import Api, Rule, not_modelled, runs_on
from ascendkit.isa.registers.enums import MemType
from ascendkit.isa.registers.forms import Form, assign, masked_move
from ascendkit.isa.registers.ordering import Access, touches_of
from ascendkit.isa.registers.plans import Batch, Node, Planner
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Instruction, Kind, Operation, RegisterWork
from ascendkit.machine.memory import POISON, Buffer, PrivateMemory, Region

ONLY_REGISTERS = Rule(
    "A vector function may call only register instructions and `printf`",
    consequence="The kernel does not compile",
    fix="move copies, flags and instructions on tensors out of the function",
)
IN_FUNCTION = Rule(
    "A register instruction must run in a vector function",
    consequence="The kernel does not compile",
    fix="move it into a __simd_vf__ function, and call that with asc_vf_call",
)
STORE_COMPLETED = Rule(
    "A run of `StoreUnAlign` must go on where it left off, and end with `StoreUnAlignPost`",
    consequence="The bytes after the last block boundary never reach UB",
)
SET_BEFORE_USE = Rule(
    "A mask or index that decides an address must have been set in the same vector function",
    consequence="The device uses whatever the register holds",
    code="uninitialized-read",
)

_NEVER_WRITTEN = 0
_FIRST_ROW = 2
"""The rows before it stand for a register, or a pair, that nothing has written."""
_SCALARS = 0
"""Stands for the register of every scalar access, as those stay in order."""
_SPARE = -1
"""The register in which the library keeps a result that it is about to merge."""
MOST_ROWS = 1 << 20
_MOST_PLANS = 64
_V = Pipe.V


_CALL = Operation("asc_vf_call", Kind.VECTOR)
_KEEP = Operation("Reg.Move", Kind.VECTOR, assign, assign)


class VectorFunction:
    """Records calls, and issues them together when the function ends or a value is needed."""

    def __init__(self) -> None:
        self.site: Site | None = None
        """Where the function began, while one is running."""
        self.held: dict[int, int] = {}
        """For each register, by the number that C++ gave it, the row with its value."""
        self.masks: dict[int, bytes] = {}
        """The rows of masks whose bits are known."""
        self.primed: dict[int, int] = {}
        """For each register of unaligned loads, the block that it holds."""
        self.unfinished: dict[int, tuple[int, Site, Api]] = {}
        """For each register of unaligned stores that holds bytes, the address after them."""
        self.squeezed: int | None = None
        """The bytes that `Squeeze` kept for the next store."""
        self.address_register = 0
        self.is_cleared = False
        """Whether the kernel has set AR, which otherwise holds what an earlier one left."""
        self.rows = self._first = _FIRST_ROW
        self._nodes: list[Node] = []
        self._planner: Planner | None = None
        self._issued = 0
        self._file: Buffer | None = None
        self._plans: dict[tuple[Node, ...], list[Batch]] = {}

    def begin(self, core: Core) -> None:
        self.site = core.site
        if runs_on(core, CoreKind.AIV):
            work = RegisterWork(REGISTER_SPEEDS.call, starts=True)
            core.issue(Instruction(_CALL, _V, work=work))
        self._issued = core.issued

    def record(
        self,
        core: Core,
        form: Form,
        results: Sequence[int],
        sources: Sequence[int],
        extra: Any = None,
    ) -> None:
        held, row = self.held, self.rows
        rows = tuple([held.get(source, _NEVER_WRITTEN) for source in sources])
        self._nodes.append((form, core.site, rows, extra))
        for result, offset in zip(results, form.offsets, strict=True):
            held[result] = row + offset
        self.rows = row + form.rows
        if row > MOST_ROWS:
            what = f"a vector function that runs more than {MOST_ROWS:,} instructions in one call"
            not_modelled(core, what, "split its work among several calls")

    def record_merging(self, core: Core, form: Form, dst: int, sources: Sequence[int]) -> None:
        """As the library does it: the instruction, and then a move under its mask."""
        self.record(core, form, (_SPARE,), sources)
        move = masked_move(form.api, form.results[0])
        self.record(core, move, (dst,), (_SPARE, dst, sources[-1]))

    def value(self, core: Core, register: int, size: int = REGISTER_BYTES) -> bytes | None:
        """What a register holds, once all before it has run. None if values are not computed."""
        row = self.held.get(register, _NEVER_WRITTEN)
        if row == _NEVER_WRITTEN:
            SET_BEFORE_USE.broken(core, "nothing has set it")
            return bytes(size)
        if core.launch.spec.timing_only or core.kind is not CoreKind.AIV:
            return None
        if row >= self._first:
            self.flush(core)
        core.settle(_V)
        assert self._file is not None
        return self._file.memory.data[row * REGISTER_BYTES :][:size].tobytes()

    def mask(self, core: Core, register: int) -> bytes:
        """The bits of a mask that decides which bytes are touched."""
        row = self.held.get(register, _NEVER_WRITTEN)
        bits = self.masks.get(row)
        if bits is None:
            bits = self.masks[row] = self.value(core, register) or b"\1" * REGISTER_BYTES
        return bits

    def flush(self, core: Core, last: bool = False) -> None:
        """Issue what has been recorded."""
        if core.issued != self._issued:
            ONLY_REGISTERS.broken(core, "this one issues other instructions")
        nodes, self._nodes = tuple(self._nodes), []
        site, api = core.site, core.api
        if core.kind is CoreKind.AIV:
            for line, op, writes, reads, args, work in self._planned(core, nodes, last):
                core.site = line
                core.issue(Instruction(op, _V, writes, reads, args, work))
        core.site, core.api = site, api
        self._first, self._issued = self.rows, core.issued

    def access(self, core: Core, instruction: Instruction) -> None:
        """Issue a load or store of the function's own scalar unit."""
        self.flush(core)
        (region,) = instruction.writes or instruction.reads
        kind = MemType.SCALAR_STORE if instruction.writes else MemType.SCALAR_LOAD
        if self._planner is not None and region.end > region.start:
            access = Access(kind, self.rows, _SCALARS, core.api, core.site, region.buffer)
            touches = touches_of((region.start,), region.end - region.start)
            self._planner.ordering.add(core, access, touches, 0)
        core.issue(instruction)
        self._first = self.rows = self.rows + 1
        self._issued = core.issued

    def end(self, core: Core) -> None:
        self.flush(core, last=True)
        for _, core.site, core.api in self.unfinished.values():
            STORE_COMPLETED.broken(core, "the function ends first")
        for table in (self.held, self.masks, self.primed, self.unfinished):
            table.clear()
        self.site = self._planner = self.squeezed = None
        self.rows = self._first = _FIRST_ROW

    def _planned(self, core: Core, nodes: tuple[Node, ...], last: bool) -> list[Batch]:
        """A loop over tiles repeats a few calls exactly, so the plans of whole calls are kept."""
        file = self._room(core)
        whole = last and self._planner is None
        plan = self._plans.get(nodes) if whole else None
        if plan is None:
            self._planner = planner = self._planner or Planner()
            kept = [] if last else list(self.held.values())
            plan = planner.plan(core, file, nodes, range(self._first, self.rows), self.masks, kept)
            if whole:
                if len(self._plans) == _MOST_PLANS:
                    self._plans.clear()
                self._plans[nodes] = plan
        return plan

    def _room(self, core: Core) -> Buffer:
        old, size = self._file, self.rows * REGISTER_BYTES
        if old is not None and size <= old.end:
            return old
        size = max(size, 2 * old.end if old else 0)
        memory = PrivateMemory(Space.REGISTERS, np.full(size, POISON, np.uint8), core.id.slot)
        file = self._file = Buffer(memory, 0, size, "a register")
        self._plans.clear()
        if old is not None and self._first > _FIRST_ROW:
            start, length = (n * REGISTER_BYTES for n in (_FIRST_ROW, self._first - _FIRST_ROW))
            length = min(length, old.end - start)
            target, source = (Region(b, start, np.dtype(np.uint8), length) for b in (file, old))
            core.issue(Instruction(_KEEP, _V, (target,), (source,), work=RegisterWork(0.0)))
        return file


def in_vector_function(core: Core) -> bool:
    return core.state(VectorFunction).site is not None


def scalar_access(core: Core, instruction: Instruction) -> None:
    """An access through a pointer within a vector function, which is part of the Vector pipe."""
    core.state(VectorFunction).access(core, instruction)
    core.settle(_V)


def running(api: Api) -> tuple[Core, VectorFunction]:
    """Enter a register instruction."""
    core = api.enter()
    function = core.state(VectorFunction)
    if function.site is None:
        IN_FUNCTION.stop(core, "it is called outside one")
    return core, function
