"""The reader that predicts a launch's time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ascendkit.hardware.speeds import Speeds, speeds_of
from ascendkit.hardware.units import Pipe
from ascendkit.machine.instruction import Instruction
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.timing.prices import price
from ascendkit.timing.replay import Replay
from ascendkit.timing.result import EMPTY_L2, CoreTotals, Leftovers, Step, Timing
from ascendkit.timing.stream import NEVER_RAN, Stream
from ascendkit.timing.timeline import Labels, timeline_of


class CycleModel:
    """Records a launch, and times it when it has ended."""

    def __init__(
        self, spec: LaunchSpec, profile: bool = False, leftovers: Leftovers = EMPTY_L2
    ) -> None:
        self._leftovers = leftovers
        self.stream = Stream(spec)
        self._labels = Labels() if profile else None

    def read(self, instructions: Sequence[Instruction]) -> None:
        self.stream.read(instructions)
        if self._labels is not None:
            self._labels.read(instructions)

    def finish(self) -> Timing:
        self.stream.close()
        return time_stream(self.stream, speeds_of(self.stream.part), self._labels, self._leftovers)


def time_stream(
    stream: Stream, speeds: Speeds, labels: Labels | None = None, leftovers: Leftovers = EMPTY_L2
) -> Timing:
    """Replay `stream` on hardware with the given speeds; with `labels`, keep a timeline."""
    priced = [price(shape, speeds) for shape in stream.shapes]
    steps, prices = [step for step, _ in priced], [cost for _, cost in priced]
    prices[NEVER_RAN] = prices[NEVER_RAN]._replace(issue=0.0)
    replay = Replay(stream, prices, speeds, labels is not None, leftovers)
    replay.run()

    cores = []
    for program, start, lanes in zip(stream.programs, replay.starts, replay.lanes, strict=True):
        busy = {pipe: lane.busy for pipe, lane in lanes.items()}
        scalar = replay.prologue
        counts: Counter[Step] = Counter()
        shapes, repeats = np.unique(program.shapes, return_counts=True)
        for shape, count in zip(shapes.tolist(), repeats.tolist(), strict=True):
            if shape != NEVER_RAN:
                counts[steps[shape]] += count
                cost = prices[shape]
                scalar += count * (cost.occupancy if cost.pipe is Pipe.S else 0)
                scalar += count * cost.issue
        busy[Pipe.S] = scalar
        end = max(lane.done for lane in lanes.values())
        cores.append(CoreTotals(program.core, start, end, busy, dict(counts)))
    return Timing(
        max(core.end for core in cores),
        stream.part.clock_mhz,
        tuple(cores),
        replay.fabric.totals(),
        None if labels is None else timeline_of(stream, labels, steps, prices, replay),
        replay.prologue,
        replay.fabric.leftovers(),
    )
