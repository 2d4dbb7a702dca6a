"""How long a user waits for `--help`, and for a first small kernel."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed.problems import Clock
from benchmarks.speed.results import Table, seconds

_MOST_SECONDS = 0.5
_RUNS = 7
_ROOT = Path(__file__).parents[2]
_FIRST_KERNEL = """
import numpy as np
from examples.add.add import add

x = np.arange(2048, dtype=np.float32)
assert (add(x, x, cores=8) == 2 * x).all()
"""
_COMMANDS = {
    "`ascendkit --help`": ["-m", "ascendkit", "--help"],
    "`doclint --help`": ["-m", "doclint", "--help"],
    "`python first.py`": ["first.py"],
    "`ascendkit run first.py`": ["-m", "ascendkit", "run", "first.py"],
}


def measure(clock: Clock) -> Table:
    table = Table(("Command", "Time"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "first.py").write_text(_FIRST_KERNEL, encoding="utf-8")
        for name, arguments in _COMMANDS.items():
            time = _time(arguments, folder, clock)
            table.add(
                name, seconds(time), target=f"under {_MOST_SECONDS} s", met=time < _MOST_SECONDS
            )
        floor = _time(["-c", "import numpy"], folder, clock)
        table.add("Python importing NumPy, for comparison", seconds(floor))
    return table


def _time(arguments: list[str], folder: str, clock: Clock) -> float:
    # An installed wheel has its bytecode. Here a first run, which is not counted, writes it.
    variables = {
        "PYTHONPATH": str(_ROOT),
        "PYTHONPYCACHEPREFIX": folder,
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command, environment = [sys.executable, *arguments], os.environ | variables
    times = []
    for _ in range(1 + _RUNS):
        start = clock()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        times.append(clock() - start)
    return median(times[1:])
