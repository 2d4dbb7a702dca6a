"""Launches in the Trace Event format, which Perfetto opens: a process a core, a thread a pipe."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TextIO

from ascendkit.hardware.units import CoreKind
from ascendkit.report.lanes import PIPE_COLOURS, Lanes
from ascendkit.report.launch import LaunchReport
from ascendkit.report.recording import Recording
from ascendkit.report.text import line_label, printable

_LAUNCHES = 1
_FIRST_PROCESS = {CoreKind.AIC: 1000, CoreKind.AIV: 2000}
_THREADS = {pipe: number for number, pipe in enumerate(PIPE_COLOURS, 1)}


def write_trace(reports: Sequence[LaunchReport], file: TextIO) -> None:
    """Write the launches one after the other on one time axis."""
    file.write('{"displayTimeUnit":"ns","otherData":{"version":1,"time":"modelled"},')
    file.write('"traceEvents":[\n' + _name("process", _LAUNCHES, 0, "Launches (modelled time)"))
    named: set[str] = set()
    flow_ids = count(1)
    origin = 0
    for report in reports:
        length = round(report.time_us * 1000)
        head = _fields(name=printable(report.kernel), args={"device": report.device})
        file.write(f',\n{{{head},"pid":{_LAUNCHES},"tid":0,{_span(origin, origin + length)}}}')
        if report._recording is not None:
            events = _events(report._recording, origin, named, flow_ids)
            file.writelines(",\n" + event for event in events)
        origin += length
    file.write("\n]}\n")


def _events(
    recording: Recording, origin: int, named: set[str], flow_ids: Iterator[int]
) -> Iterator[str]:
    lanes = Lanes(recording)
    # Whole nanoseconds, which Perfetto keeps, so that rounding cannot make two slices overlap.
    scale = 1000 / recording.timing.clock_mhz
    start, end = (
        ((times * scale).round().astype(int) + origin).tolist()
        for times in (lanes.start, lanes.end)
    )
    heads = []
    for label in lanes.labels:
        site = recording.timeline.chains[label.chain]
        args = {"line": printable(line_label(*site)), "detail": label.detail}
        if site.callers:
            args["from"] = printable(", ".join(line_label(*caller) for caller in site.callers))
        heads.append(_fields(name=label.name, cat=label.role, args=args))

    tracks: list[str] = []
    for core, pipe, first, stop in lanes.lanes:
        process = _FIRST_PROCESS[core.kind] + core.block_idx
        thread = process * 10 + _THREADS[pipe]
        names = _name("process", process, 0, core.name), _name("thread", process, thread, pipe.name)
        yield from (name for name in names if name not in named)
        named.update(names)
        tracks += [f'"pid":{process},"tid":{thread}'] * (stop - first)

    for index, (label, cause) in enumerate(
        zip(lanes.label.tolist(), lanes.cause.tolist(), strict=True)
    ):
        if end[index] == start[index]:
            continue
        yield f"{{{heads[label]},{tracks[index]},{_span(start[index], end[index])}}}"
        if cause >= 0 and end[cause] > start[cause]:
            flow = f'"name":"waited for","cat":"flag","id":{next(flow_ids)}'
            # Each end binds to the slice around its time, so both lie just inside theirs.
            yield f'{{{flow},"ph":"s",{tracks[cause]},"ts":{(end[cause] - 1) / 1000}}}'
            yield f'{{{flow},"ph":"f","bp":"e",{tracks[index]},"ts":{(end[index] - 1) / 1000}}}'


def _fields(**fields: object) -> str:
    return json.dumps(fields, separators=(",", ":"))[1:-1]


def _span(start_ns: int, end_ns: int) -> str:
    return f'"ph":"X","ts":{start_ns / 1000},"dur":{(end_ns - start_ns) / 1000}'


def _name(track: str, process: int, thread: int, name: str) -> str:
    fields = _fields(ph="M", name=f"{track}_name", pid=process, tid=thread, args={"name": name})
    return f"{{{fields}}}"
