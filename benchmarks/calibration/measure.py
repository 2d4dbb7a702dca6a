"""Records a case's instructions once, and reads the published kinds of figure off a replay."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from statistics import fmean

from ascendkit import Device
from ascendkit.hardware.speeds import Speeds
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.launch import Launch
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.report.launch import LaunchReport
from ascendkit.timing.model import time_stream
from ascendkit.timing.stream import Stream
from benchmarks.calibration.cases import Case

TICKS = "syscnt_ticks_50MHz"
TICKS_PER_US = 50

_PIPE_COLUMNS = {
    "aiv_vec_time": (CoreKind.AIV, Pipe.V),
    "aiv_scalar_time": (CoreKind.AIV, Pipe.S),
    "aiv_mte2_time": (CoreKind.AIV, Pipe.MTE2),
    "aiv_mte3_time": (CoreKind.AIV, Pipe.MTE3),
    "aic_mac_time": (CoreKind.AIC, Pipe.M),
    "aic_scalar_time": (CoreKind.AIC, Pipe.S),
    "aic_mte1_time": (CoreKind.AIC, Pipe.MTE1),
    "aic_mte2_time": (CoreKind.AIC, Pipe.MTE2),
}


class _Recorder(Device):
    stream: Stream

    def _launch(self, spec: LaunchSpec, body: Callable[[Core], None]) -> LaunchReport:
        spec = replace(spec, checked=False, timing_only=True)
        launch = Launch(spec)
        self.stream = Stream(spec)
        launch.run(body, [self.stream])
        if launch.stopped or launch.blocked:
            raise RuntimeError(f"the kernel did not finish: {launch.findings.collected()}")
        self.stream.close()
        return LaunchReport(spec.kernel, spec.part.name, spec.blocks)


def record(case: Case, cache: Path | None = None) -> Stream:
    """The case's instructions. Empty `cache` after any change to the kernels or the language."""
    name = sha256(repr((case.part, case.design)).encode()).hexdigest()[:16]
    if cache is not None and (cache / name).exists():
        stream: Stream = pickle.loads((cache / name).read_bytes())
    else:
        with _Recorder(case.part) as device:
            case.design.launch(*case.design.arrays())
        stream = device.stream
        if cache is not None:
            cache.mkdir(parents=True, exist_ok=True)
            (cache / name).write_bytes(pickle.dumps(stream))
    stream.part = replace(stream.part, l2_bytes=stream.part.l2_bytes // case.l2_scale)
    return stream


def figures(stream: Stream, speeds: Speeds, scale: int = 1) -> dict[str, float]:
    """Modelled figures under their published names, scaled up to the published size."""
    timing = time_stream(stream, speeds)

    def scaled(cycles: float, once: float = 0.0) -> float:
        return (once + (cycles - once) * scale) / timing.clock_mhz

    prologue = timing.prologue
    result = {"task_us": scaled(timing.cycles, timing.cores[-1].start + prologue)}
    for kind in CoreKind:
        if spans := [core.end - core.start for core in timing.cores if core.core.kind is kind]:
            result[f"{kind.name.lower()}_time"] = scaled(fmean(spans), prologue)
            result[f"{kind.name.lower()}_time_max"] = scaled(max(spans), prologue)
    for column, (kind, pipe) in _PIPE_COLUMNS.items():
        if busy := [core.busy[pipe] for core in timing.cores if core.core.kind is kind]:
            result[column] = scaled(fmean(busy), prologue if pipe is Pipe.S else 0.0)
    result["aicore_time"] = result.get("aic_time", 0.0)
    result[TICKS] = result.get("aiv_vec_time", 0.0) * TICKS_PER_US
    return result
