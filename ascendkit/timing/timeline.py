"""Lays a replay out as a row for each instruction, for the profiler."""

from array import array
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ascendkit.hardware.units import Pipe
from ascendkit.machine.findings import Site
from ascendkit.machine.instruction import Instruction, Kind
from ascendkit.timing.prices import Price
from ascendkit.timing.replay import Replay
from ascendkit.timing.result import Step, Timeline
from ascendkit.timing.stream import NEVER_RAN, Stream


class Labels:
    """The source line and the flag of every instruction, which only a profile needs."""

    def __init__(self) -> None:
        self.chains: dict[tuple[Site, tuple[Site, ...]], int] = {}
        self.flags: dict[Hashable, int] = {}
        self.rows = array("i")
        """Core, serial number, chain of calls and flag, in the order of arrival."""

    def read(self, instructions: Sequence[Instruction]) -> None:
        for instruction in instructions:
            flag = -1
            if instruction.op.kind in (Kind.SET, Kind.WAIT):
                flag = self.flags.setdefault(instruction.flag, len(self.flags))
            site = instruction.site
            chain = self.chains.setdefault((site, site.callers), len(self.chains))
            self.rows.extend((instruction.core.slot, instruction.serial, chain, flag))


def timeline_of(
    stream: Stream, labels: Labels, steps: list[Step], prices: list[Price], replay: Replay
) -> Timeline:
    labelled = np.array(labels.rows, np.int32).reshape(-1, 4)
    core, _, chain, flag = labelled[np.lexsort((labelled[:, 1], labelled[:, 0]))].T
    shape = np.concatenate([np.array(program.shapes, np.intp) for program in stream.programs])
    operand = np.concatenate([np.array(program.operands, np.int64) for program in stream.programs])
    slot = np.repeat(np.arange(len(stream.programs)), [len(p.shapes) for p in stream.programs])
    kind = np.array([step.kind for step in steps])[shape]
    lane = slot * len(Pipe) + np.array([price.pipe for price in prices])[shape]

    by_lane = np.argsort(lane, kind="stable")
    spans = np.empty((shape.size, 2))
    logs = [lanes[pipe].spans for lanes in replay.lanes for pipe in sorted(lanes)]
    spans[by_lane] = np.concatenate([np.array(log, np.float64) for log in logs]).reshape(-1, 2)

    ran = shape != NEVER_RAN
    shape, operand, kind, lane, spans = shape[ran], operand[ran], kind[ran], lane[ran], spans[ran]
    distinct = dict.fromkeys(steps[NEVER_RAN + 1 :])
    numbers = {step: number for number, step in enumerate(distinct)}
    chains = tuple(site for site, _ in labels.chains)
    lines = {site: number for number, site in enumerate(dict.fromkeys(chains))}
    return Timeline(
        steps=tuple(distinct),
        sites=tuple(lines),
        chains=chains,
        flags=tuple(map(str, labels.flags)),
        core=core,
        step=np.array([numbers.get(step, -1) for step in steps], np.int32)[shape],
        site=np.array([lines[site] for site in chains], np.int32)[chain],
        chain=chain,
        flag=flag,
        start=spans[:, 0],
        end=spans[:, 1],
        issue=np.array([price.issue for price in prices])[shape],
        cause=_causes(kind, operand, lane, spans[:, 1] > spans[:, 0], replay),
    )


def _causes(kind: Any, operand: Any, lane: Any, lasts: Any, replay: Replay) -> Any:
    cause = np.full(kind.size, -1, np.int64)
    sets, waits = np.flatnonzero(kind == Kind.SET), np.flatnonzero(kind == Kind.WAIT)
    row_of_set = np.empty(sets.size, np.int64)
    row_of_set[operand[sets]] = sets
    needed = operand[waits]
    last_of_join = np.array([join[-1] for join in replay.joins], np.int64)
    needed[needed < 0] = last_of_join[~needed[needed < 0]]
    cause[waits] = row_of_set[needed]

    by_lane = np.argsort(lane, kind="stable")
    latest = np.maximum.accumulate(np.where(lasts[by_lane], np.arange(kind.size), -1))
    found = (latest >= 0) & (lane[by_lane[latest]] == lane[by_lane])
    before = np.empty(kind.size, np.int64)
    before[by_lane] = np.where(found, by_lane[latest], -1)
    cause[sets] = before[sets]
    return cause
