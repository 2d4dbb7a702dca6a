"""What each shape of instruction costs when it has the chip to itself."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ascendkit.hardware import throughput
from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.speeds import Speeds
from ascendkit.hardware.units import BLOCK_BYTES, Pipe, Space
from ascendkit.machine.instruction import CubeWork, Kind, RegisterWork
from ascendkit.machine.memory import Array
from ascendkit.timing.result import Step
from ascendkit.timing.shapes import GmCopy, LocalCopy, ScalarWork, Shape, Signal, VectorRepeats


class Action(IntEnum):
    """What a pipe does with an instruction."""

    WORK = 0
    DEPENDENT_WORK = 1
    """Starts only when the pipe has drained."""
    TRANSFER = 2
    SET = 3
    WAIT = 4
    UNIT_SET = 5
    UNIT_WAIT = 6
    """The unit flag hands L0C over 512 bytes at a time, so the two instructions overlap."""
    BARRIER = 7


@dataclass(frozen=True, slots=True)
class Transfer:
    """What a copy asks of the memories that all cores share."""

    moved_bytes: int
    units: range | Array
    """What it touches in L2, counted from its first line."""
    requests: int
    places: float
    """The places that those take among the requests in flight."""
    straddle_bytes: float
    """What HBM loses to its unaligned bursts if all of them miss."""
    writes: bool
    bypasses_l2: bool
    atomic: bool


class Price(NamedTuple):
    action: Action
    pipe: Pipe
    issue: float
    """The Scalar unit's time."""
    occupancy: float = 0.0
    """How long after its start the pipe can start the next instruction."""
    latency: float = 0.0
    """How long after that it is complete. For a set, how long the signal travels."""
    copy: Transfer | None = None


_MESSAGES = (Routine.MESSAGE_SEND, Routine.MESSAGE_SERVE)
_SIGNALS = {Kind.SET: Action.SET, Kind.WAIT: Action.WAIT, Kind.BARRIER: Action.BARRIER}
_UNIT_SIGNALS = {Kind.SET: Action.UNIT_SET, Kind.WAIT: Action.UNIT_WAIT}


def price(shape: Shape, speeds: Speeds) -> tuple[Step, Price]:
    """The price of `shape`, and its step with the figures that depend on `speeds` filled in."""
    step, work = shape
    match work:
        case Signal():
            return step, _signal(step, work, speeds)
        case ScalarWork():
            cycles = speeds.routines[work.price] if isinstance(work.price, Routine) else work.price
            cycles_in_gm = (work.visits_gm or work.price in _MESSAGES) * speeds.l2_latency
            return step, Price(Action.WORK, Pipe.S, 0.0, cycles + cycles_in_gm)
        case LocalCopy():
            return step, _local_copy(step, work, speeds)
        case GmCopy():
            return step, _gm_copy(step, work, speeds)
        case VectorRepeats():
            return _vector(step, work, speeds)
        case RegisterWork(starts=True):
            return step, Price(Action.DEPENDENT_WORK, step.pipe, float(speeds.issue), work.cycles)
        case RegisterWork():
            return step, Price(Action.WORK, step.pipe, 0.0, work.cycles)
        case CubeWork():
            return _mmad(step, work, speeds)


def _working(step: Step, speeds: Speeds, occupancy: float, latency: float) -> Price:
    return Price(Action.WORK, step.pipe, float(speeds.issue), float(occupancy), float(latency))


def _signal(step: Step, work: Signal, speeds: Speeds) -> Price:
    if step.name == "unit_flag":
        return Price(_UNIT_SIGNALS[step.kind], step.pipe, 0.0)
    travel = work.crosses_cores * speeds.cross_core_latency
    return Price(_SIGNALS[step.kind], step.pipe, float(speeds.flag_issue), 0.0, travel)


def _local_copy(step: Step, work: LocalCopy, speeds: Speeds) -> Price:
    rate = speeds.local_rates.get(work.target, speeds.local_rates[Space.L0A])
    cycles = step.nbytes / (rate * work.targets)
    if step.name == "load_data_3d":
        return _working(step, speeds, cycles, speeds.image_load_latency)
    if step.pipe is not Pipe.FIX:
        return _working(step, speeds, cycles, speeds.load_latency)
    cycles = max(cycles, work.elements / throughput.FIXPIPE_ELEMENTS)
    return _working(step, speeds, cycles, speeds.fixpipe_latency)


def _gm_copy(step: Step, work: GmCopy, speeds: Speeds) -> Price:
    footprint = work.footprint
    cycles = footprint.moved_bytes / (speeds.write_rate if work.writes else speeds.read_rate)
    cycles += footprint.bursts * speeds.burst_gap
    if footprint.shifted_bytes and step.route == (Space.GM, Space.L1):
        slowdown = 1 / speeds.misaligned_l1_rate - 1 / speeds.read_rate
        cycles += footprint.shifted_bytes * slowdown
    transfer = Transfer(
        footprint.moved_bytes,
        footprint.units(speeds.fill_bytes),
        footprint.requests,
        max(footprint.requests, footprint.moved_bytes / speeds.request_bytes),
        footprint.extra_lines and footprint.extra_lines * speeds.straddle_bytes,
        work.writes,
        work.bypasses_l2,
        work.atomic,
    )
    alone = _working(step, speeds, max(cycles, speeds.copy_interval), 0.0)
    return alone._replace(action=Action.TRANSFER, copy=transfer)


def _vector(step: Step, work: VectorRepeats, speeds: Speeds) -> tuple[Step, Price]:
    peak = work.peak
    banks = work.banks
    unavoidable = max(peak, banks.least)
    conflicts = {
        "": unavoidable,
        "read/read": banks.reading,
        "write/write": banks.writing,
        "read/write": 1 + banks.colliding * speeds.read_write_conflict,
    }
    worst = max(conflicts, key=conflicts.__getitem__)
    step = step._replace(
        ideal_cycles=work.repeats * peak,
        conflict_cycles=work.repeats * (conflicts[worst] - unavoidable),
        conflict=worst,
    )
    cost = _working(step, speeds, work.repeats * conflicts[worst], speeds.vector_latency)
    return step, cost._replace(action=Action.DEPENDENT_WORK) if work.dependent else cost


def _mmad(step: Step, work: CubeWork, speeds: Speeds) -> tuple[Step, Price]:
    depth = throughput.CUBE_DEPTH.get(work.dtype.itemsize, speeds.float32_depth) * work.packing
    if work.sparse or work.hf32:
        depth = throughput.SPARSE_DEPTH if work.sparse else throughput.HF32_DEPTH
    k_unit = max(depth, BLOCK_BYTES // work.dtype.itemsize)
    fractals = ceil_div(work.m, FRACTAL_ROWS) * ceil_div(work.n, FRACTAL_ROWS)
    cycles = fractals * -(-work.k // k_unit) * k_unit / depth
    products = work.m * work.n * work.k
    step = step._replace(flops=2 * products, ideal_cycles=products / (FRACTAL_ROWS**2 * depth))
    return step, _working(step, speeds, cycles, speeds.cube_latency)
