"""Fits the latencies of register instructions to three of the vendor's samples.

Each case lists the instructions of a sample's loop, by their kind and their flow of data, beside
the cycles that the vendor measured for one call.

gelu_eltwise and bank_conflict_3510 were chosen for the fit beforehand. softmax was held out with
the other samples, until its errors showed that loops take time to start: it decides only `loop`.
"""

import argparse
import itertools
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ascendkit.hardware import registers as costs
from ascendkit.hardware.constants import fitted
from ascendkit.hardware.registers import REGISTER_SPEEDS, Cost, RegisterSpeeds
from ascendkit.timing.registers import Schedule, UbUse, by_block, by_element

RANGES = {
    "call": range(61),
    "loop": range(13),
    "arithmetic": range(2, 9),
    "transcendental": range(8, 33),
    "load": range(4, 17),
    "store": range(2, 17),
    "indexed": range(6, 25),
}
"""What is plausible for a vector unit at 1.65 GHz, set before fitting."""

_GELU = "FFFFFQFQ"
_TAIL = "FFFFQ"
_COSTS = {"F": costs.FULL, "Q": costs.QUARTER}
_CYCLES_A_CALL = 1650 / 128
"""For each microsecond of Vector time: gelu_eltwise_high_performance has 128 tiles a core."""
_TICKS_A_CALL = 10 * 1000
"""bank_conflict_3510 times 1000 calls. Its figures for one call are all within 3.2 ticks of a
multiple of 10, so ten ticks are taken to be a cycle."""


class Trace:
    """Feeds a schedule, and numbers the values."""

    def __init__(self, speeds: RegisterSpeeds) -> None:
        self.schedule = Schedule(speeds)
        self._numbers = itertools.count()

    def run(self, cost: Cost, *sources: int, use: UbUse | None = None) -> int:
        result = next(self._numbers)
        self.schedule.add(cost, sources, (result,), use)
        return result

    def access(self, cost: Cost, address: int, *sources: int, stride: int = 1) -> int:
        blocks = [address // 32 + block * stride for block in range(8)]
        return self.run(cost, *sources, use=by_block(REGISTER_SPEEDS.banks, blocks))


def _chains(step: int, *loops: str) -> Callable[[Trace], None]:
    def body(trace: Trace) -> None:
        stored: dict[int, int] = {}
        for number, chain in enumerate(loops):
            trace.schedule.begin_loop()
            for offset in range(0, 0x8000, step):
                mask = [trace.run(costs.MASKING)] if step == 256 else []
                after = [stored[offset]] if number else []
                value = trace.access(costs.LOAD, offset, *after)
                for kind in chain:
                    value = trace.run(_COSTS[kind], value, *mask)
                stored[offset] = trace.access(costs.STORE, offset, value)

    return body


def _adds(second: int, result: int, ways: int, chain: int = 0) -> Callable[[Trace], None]:
    def body(trace: Trace) -> None:
        trace.schedule.begin_loop()
        for trip in range(64 // ways):
            offsets = [256 * (trip + way * 64 // ways) for way in range(ways)]
            pairs = [
                [trace.access(costs.LOAD, at + base) for base in (0, second)] for at in offsets
            ]
            if chain:
                trace.schedule.begin_loop()
            for _ in range(chain):
                pairs[0][0] = trace.run(costs.FULL, pairs[0][0])
            sums = [trace.run(costs.FULL, *pair) for pair in pairs]
            for offset, total in zip(offsets, sums, strict=True):
                trace.access(costs.STORE, result + offset, total)

    return body


def _indexed(element: Callable[[int], int]) -> Callable[[Trace], None]:
    def body(trace: Trace) -> None:
        trace.schedule.begin_loop()
        for trip in range(4):
            addresses = [0x400 + 4 * element(64 * trip + lane) for lane in range(64)]
            use = by_element(REGISTER_SPEEDS.banks, addresses)
            index = trace.access(costs.LOAD, 256 * trip)
            value = trace.run(costs.FULL, trace.run(costs.GATHER, index, use=use))
            trace.run(costs.SCATTER, value, index, use=use)

    return body


def _blocks(read: tuple[int, int], written: tuple[int, int]) -> Callable[[Trace], None]:
    def body(trace: Trace) -> None:
        trace.schedule.begin_loop()
        for trip in range(8):
            value = trace.access(costs.SLOW_LOAD, trip * read[0], stride=read[1])
            value = trace.run(costs.FULL, value)
            trace.access(costs.SLOW_STORE, 0x4100 + trip * written[0], value, stride=written[1])

    return body


def _softmax(ways: int, masked: bool) -> Callable[[Trace], None]:
    """128 rows of two registers, `ways` rows at a time. A masked fold takes two instructions."""

    def trips(trace: Trace) -> Iterator[tuple[int, list[int]]]:
        trace.schedule.begin_loop()
        for offset in (0, 256):
            yield offset, [trace.run(costs.MASKING)] if masked else []

    def rows(trace: Trace, source: int) -> None:
        starts = [source + way * 0x10000 // ways for way in range(ways)]
        folds = [trace.run(costs.FULL) for _ in starts]
        for offset, mask in trips(trace):
            values = [trace.access(costs.LOAD, start + offset) for start in starts]
            for way, value in enumerate(values):
                folds[way] = trace.run(costs.FULL, folds[way], value, *mask)
                folds[way] = trace.run(costs.FULL, folds[way]) if masked else folds[way]
        folds = [trace.run(costs.FULL, trace.run(costs.ACROSS, fold)) for fold in folds]
        for offset, mask in trips(trace):
            for start, fold in zip(starts, folds, strict=True):
                value = trace.access(costs.LOAD, start + offset)
                value = trace.run(costs.QUARTER, value, fold, *mask)
                trace.access(costs.STORE, start + offset, value)

    def body(trace: Trace) -> None:
        for _ in ("the maxima and exponentials", "the sums and quotients"):
            trace.schedule.begin_loop()
            for row in range(128 // ways):
                rows(trace, 512 * row)

    return body


class Case(NamedTuple):
    name: str
    body: Callable[[Trace], None]
    measured: float

    def modelled(self, speeds: RegisterSpeeds) -> float:
        trace = Trace(speeds)
        self.body(trace)
        return speeds.call + trace.schedule.end


def cases() -> Iterator[Case]:
    for name, body, microseconds in (
        ("half-full registers", _chains(128, _GELU + _TAIL), 244.299),
        ("one loop", _chains(256, _GELU + _TAIL), 125.203),
        ("two loops", _chains(256, _GELU, _TAIL), 97.184),
        ("two loops, unrolled by the compiler", _chains(256, _GELU, _TAIL), 94.339),
    ):
        yield Case(f"gelu_eltwise: {name}", body, microseconds * _CYCLES_A_CALL)
    timed = (
        (_adds(0x5000, 0xA100, 2), 1_332_802),
        (_adds(0x5100, 0xA000, 2), 1_470_520),
        (_adds(0x5100, 0x0000, 2), 1_470_753),
        (_adds(0x5100, 0xA100, 2), 1_440_590),
        (_adds(0x5100, 0x5100, 2), 1_440_708),
        (_adds(0x5000, 0xA000, 1), 1_420_560),
        (_adds(0x5000, 0xA000, 2), 1_330_688),
        (_adds(0x5000, 0xA000, 1, chain=1000), 1_810_355_431),
        (_indexed(lambda lane: lane), 650_670),
        (_indexed(lambda lane: lane % 2 * 128), 750_707),
        (_blocks((256, 1), (256, 1)), 443_135),
        (_blocks((32, 8), (32, 8)), 1_510_497),
        (_blocks((256, 0), (256, 1)), 440_911),
        (_blocks((0, 1), (256, 1)), 440_847),
    )
    for number, (body, ticks) in enumerate(timed, 1):
        yield Case(f"bank_conflict_3510: {number}", body, ticks / _TICKS_A_CALL)
    for number, body, cycles in (
        (2, _softmax(1, masked=True), 3413),
        (3, _softmax(2, masked=True), 2197),
        (4, _softmax(1, masked=False), 3424),
        (5, _softmax(2, masked=False), 1785),
    ):
        yield Case(f"softmax: {number}", body, cycles)


def fit(speeds: RegisterSpeeds) -> RegisterSpeeds:
    """Change one constant at a time, for as long as the squared log errors fall."""
    known: dict[tuple[object, ...], float] = {}

    def loss(name: str, trial: RegisterSpeeds) -> float:
        total = 0.0
        for case in cases():
            if case.name.startswith("softmax") != (name == "loop"):
                continue
            # The long chain is slow to schedule, and only its own latency matters to it.
            key = (case.name, trial.loop, *trial.latencies()[: 1 if case.measured > 1e5 else None])
            if key not in known:
                known[key] = case.modelled(trial) - trial.call
            total += math.log((known[key] + trial.call) / case.measured) ** 2
        return total

    while True:
        before = speeds
        for name, values in RANGES.items():
            changes: list[dict[str, Any]] = [{name: fitted(value)} for value in values]
            trials = [replace(speeds, **change) for change in changes]
            speeds = min(trials, key=partial(loss, name))
        if speeds == before:
            return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="search for better constants first")
    speeds = fit(REGISTER_SPEEDS) if parser.parse_args().fit else REGISTER_SPEEDS
    print(", ".join(f"{name}={getattr(speeds, name):g}" for name in RANGES))
    print("| Case | Measured cycles | Modelled | Error |\n|---|---|---|---|")
    errors = []
    for case in cases():
        modelled = case.modelled(speeds)
        errors.append(modelled / case.measured - 1)
        print(f"| {case.name} | {case.measured:,.0f} | {modelled:,.0f} | {errors[-1]:+.1%} |")
    print(f"Median error: {statistics.median(map(abs, errors)):.1%}")


if __name__ == "__main__":
    main()
