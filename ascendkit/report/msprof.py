"""Launches as the two CSV tables of msprof, the vendor's profiler, under its column names."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import TextIO

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.report.footprints import Argument
from ascendkit.report.launch import LaunchReport
from ascendkit.report.recording import Recording
from ascendkit.report.text import printable
from ascendkit.report.usage import cores_by_kind
from ascendkit.timing.result import CoreTotals

Row = dict[str, str | float]

_NOT_MODELLED = "N/A"
_AIC, _AIV = CoreKind.AIC, CoreKind.AIV
_VECTOR_PIPES = {"vec": Pipe.V, "scalar": Pipe.S, "mte2": Pipe.MTE2, "mte3": Pipe.MTE3}
_CUBE_PIPES = {"scalar": Pipe.S, "mte1": Pipe.MTE1, "mte2": Pipe.MTE2}
# The two tables name the Cube differently, and only one of them has the Cube core's MTE3.
_SUMMARY_PIPES = {_AIC: {"mac": Pipe.M, **_CUBE_PIPES, "fixpipe": Pipe.FIX}, _AIV: _VECTOR_PIPES}
_CORE_PIPES = {
    _AIC: {"cube": Pipe.M, **_CUBE_PIPES, "mte3": Pipe.MTE3, "fixpipe": Pipe.FIX},
    _AIV: _VECTOR_PIPES,
}
_COPY_PIPES = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
_TYPE_NAMES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "DT_BF16"}

_TASK_COLUMNS = (
    "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID"
)


def write_op_summary(reports: Sequence[LaunchReport], file: TextIO) -> None:
    """One row for each launch. Times are means over the cores, and cycles are sums."""
    columns = [*_TASK_COLUMNS.split(","), *_pipe_columns(_SUMMARY_PIPES), "cube_utilization(%)"]
    columns[columns.index("aic_time(us)")] = "aicore_time(us)"
    _write(file, columns, _summary_rows(reports))


def write_pipe_utilization(reports: Sequence[LaunchReport], file: TextIO) -> None:
    """One row for each core of each launch. The last two columns, which are ours, say which."""
    rates = [
        f"{kind.name.lower()}_{name}_active_bw(GB/s)"
        for kind, pipes in _CORE_PIPES.items()
        for name, pipe in pipes.items()
        if pipe in _COPY_PIPES
    ]
    columns = ["block_id", "sub_block_id", *_pipe_columns(_CORE_PIPES), *rates]
    _write(file, [*columns, "Task ID", "Op Name"], _core_rows(reports))


def _summary_rows(reports: Sequence[LaunchReport]) -> Iterator[Row]:
    start = 0.0
    for task, report in enumerate(reports):
        row: Row = {
            "Device_id": 0,
            "Task ID": task,
            "Stream ID": 0,
            "Op Name": report.kernel,
            "OP Type": report.kernel,
            "Task Start Time(us)": start,
            "Task Duration(us)": report.time_us,
            "Task Wait Time(us)": 0,
            "Block Dim": report.blocks,
        }
        if report._recording is not None:
            row |= _task_figures(report._recording)
        yield row
        start += report.time_us


def _task_figures(recording: Recording) -> Row:
    timing, arguments = recording.timing, recording.footprints.arguments
    cores = dict(cores_by_kind(timing))
    mixed = len(cores) > 1
    row: Row = {
        "Task Type": "MIX_AIC" if mixed else "AI_CORE" if _AIC in cores else "AI_VECTOR_CORE",
        "Mix Block Dim": len(cores[_AIV]) if mixed else 0,
        "HF32 Eligible": "YES" if recording.footprints.hf32 else "NO",
        **_tensors("Input", [argument for argument in arguments if argument.read]),
        **_tensors("Output", [argument for argument in arguments if argument.written]),
    }
    for kind, pipes in _SUMMARY_PIPES.items():
        row |= _pipe_figures(kind, pipes, cores.get(kind, []), timing.clock_mhz)
    row["aicore_time(us)"] = row.pop("aic_time(us)")
    cube_cycles = sum(core.end - core.start for core in cores.get(_AIC, []))
    row["cube_utilization(%)"] = 100 * cube_cycles / (recording.part.cube_cores * timing.cycles)
    return row


def _core_rows(reports: Sequence[LaunchReport]) -> Iterator[Row]:
    for task, report in enumerate(reports):
        if report._recording is None:
            continue
        timing = report._recording.timing
        for totals in timing.cores:
            core, pipes = totals.core, _CORE_PIPES[totals.core.kind]
            row: Row = {
                "block_id": core.group if len(report.cores) > 1 else core.block_idx,
                "sub_block_id": f"{'cube' if core.kind is _AIC else 'vector'}{core.sub_block_idx}",
                "Task ID": task,
                "Op Name": report.kernel,
                **_pipe_figures(core.kind, pipes, [totals], timing.clock_mhz),
            }
            for name, pipe in pipes.items():
                if pipe in _COPY_PIPES and (busy := totals.busy.get(pipe)):
                    moved = sum(s.nbytes * n for s, n in totals.steps.items() if s.pipe is pipe)
                    column = f"{core.kind.name.lower()}_{name}_active_bw(GB/s)"
                    row[column] = moved / busy * timing.clock_mhz / 1000
            yield row


def _pipe_columns(pipes: dict[CoreKind, dict[str, Pipe]]) -> list[str]:
    return [column for kind in pipes for column in _pipe_figures(kind, pipes[kind], [], 1)]


def _pipe_figures(
    kind: CoreKind, pipes: dict[str, Pipe], cores: Sequence[CoreTotals], mhz: int
) -> Row:
    prefix = kind.name.lower()
    running = fmean([core.end - core.start for core in cores] or [0])
    row: Row = {
        f"{prefix}_time(us)": running / mhz,
        f"{prefix}_total_cycles": round(running * len(cores)),
    }
    for name, pipe in pipes.items():
        busy = fmean([core.busy.get(pipe, 0.0) for core in cores] or [0])
        row[f"{prefix}_{name}_time(us)"] = busy / mhz
        row[f"{prefix}_{name}_ratio"] = busy / running if running else 0.0
    row[f"{prefix}_icache_miss_rate"] = _NOT_MODELLED
    return row


def _tensors(side: str, arguments: list[Argument]) -> Row:
    if not arguments:
        return {}
    types = (_TYPE_NAMES.get(argument.dtype, argument.dtype.upper()) for argument in arguments)
    return {
        f"{side} Shapes": ";".join(str(argument.elements) for argument in arguments),
        f"{side} Data Types": ";".join(types),
        f"{side} Formats": ";".join("ND" for _ in arguments),
    }


def _write(file: TextIO, columns: list[str], rows: Iterable[Row]) -> None:
    writer = csv.DictWriter(file, columns, restval=_NOT_MODELLED, lineterminator="\n")
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return str(round(value, 4))
    # A spreadsheet runs a cell that starts with one of these, and may split cells at ; or a tab.
    text = printable(value).replace("\t", " ")
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(("=", "+", "-", "@")) else piece
        for piece in text.split(";")
    )
