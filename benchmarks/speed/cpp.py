"""How long a C++ program takes to start, and what its calls cost beside Python's."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import ascendkit
from benchmarks.speed.problems import Add, Clock
from benchmarks.speed.results import Table, seconds
from examples.add.add import add as python_add
from examples.add.cpp.add_cpp import add as cpp_add

_ROOT = Path(__file__).parents[2]
_PROGRAM = _ROOT / "examples" / "add" / "cpp" / "add.asc"
_MOST_FIRST, _MOST_CACHED = 4, 0.7
_ROUNDS = 5
_TWINS = (Add(512_000, 64), Add(1 << 24))


def measure(clock: Clock) -> Table:
    table = Table(("What", "Python", "C++"))
    first, edited, cached = _runs(clock)
    name = "`ascendkit run add.asc`"
    for case, time, most in (("empty cache", first, _MOST_FIRST), ("cached", cached, _MOST_CACHED)):
        table.add(f"{name}, {case}", "", seconds(time), target=f"under {most} s", met=time < most)
    table.add(f"{name}, after an edit", "", seconds(edited))
    for problem in _TWINS:
        inputs = problem.inputs()
        rounds = [
            [_twin(add, problem, inputs, clock) for add in (python_add, cpp_add)]
            for _ in range(_ROUNDS)
        ]
        (python, count), (cpp, _) = (min(runs) for runs in zip(*rounds, strict=True))
        table.add(
            str(problem), seconds(python), seconds(cpp), target="no slower", met=cpp <= python
        )
        if problem.tile_length:
            each = (f"{1e6 * time / count:.1f} µs" for time in (python, cpp))
            table.add("The same, for each instruction", *each)
    return table


def _twin(
    add: Callable[..., Any], problem: Add, inputs: tuple[np.ndarray, np.ndarray], clock: Clock
) -> tuple[float, int]:
    with ascendkit.Device() as device:
        start = clock()
        result = add(*inputs, tile_length=problem.tile_length)
        time = clock() - start
    problem.verify(*inputs, result)
    return time, device.launches[0].instructions


def _runs(clock: Clock) -> tuple[float, float, float]:
    """The time with an empty cache, after an edit, and with nothing changed."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "add.asc")

        def run(cache: str, edit: int) -> float:
            source.write_bytes(_PROGRAM.read_bytes() + b"int edit = %d;\n" % edit)
            variables = {
                "PYTHONPATH": str(_ROOT),
                "PYTHONPYCACHEPREFIX": folder,
                "PYTHONDONTWRITEBYTECODE": "",
                "ASCENDKIT_CACHE_DIR": str(Path(folder, cache)),
            }
            command, start = [sys.executable, "-m", "ascendkit", "run", str(source)], clock()
            subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
            return clock() - start

        # The first two write the bytecode, which a wheel has, and precompile the standard headers.
        edited = median([run("used", edit) for edit in range(5)][2:])
        cached = median(run("used", 4) for _ in range(_ROUNDS))
        return median(run(f"empty{number}", 0) for number in range(3)), edited, cached
