"""The model beside the first release, which is unpacked from the repository's history."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.speed.problems import Clock
from benchmarks.speed.results import Table, seconds

_RELEASE = "8456d19"
_ROOT = Path(__file__).parents[2]
_LEAST, _ROUNDS = 1.5, 3
_CALLS = {
    "Add, 262,144 float32 in tiles of 64": "add(x, x + 1, tile_length=64)",
    "GETRF, 256×256 float32": "getrf(x[: 256 * 256].reshape(256, 256))",
}
_SCRIPT = """
import time, numpy as np
from examples.add.add import add
from examples.getrf.getrf import getrf
x = np.random.default_rng(0).standard_normal(1 << 18, np.float32)
{call}
start = time.process_time()
{call}
print(time.process_time() - start)
"""


def measure(_: Clock) -> Table:
    table = Table(("Problem", _RELEASE, "Now", "Times as fast"))
    archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=_ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        for name, call in _CALLS.items():
            rounds = [(_timed(call, Path(folder)), _timed(call, _ROOT)) for _ in range(_ROUNDS)]
            then, now = map(min, zip(*rounds, strict=True))
            cells = seconds(then), seconds(now), f"{then / now:.2f}"
            table.add(name, *cells, target=f"at least {_LEAST}", met=then >= _LEAST * now)
    return table


def _timed(call: str, checkout: Path) -> float:
    """The CPU time of the second of two calls, in a process that imports from `checkout`."""
    command = [sys.executable, "-c", _SCRIPT.format(call=call)]
    variables = {**os.environ, "PYTHONPATH": str(checkout)}
    return float(subprocess.check_output(command, cwd=checkout, env=variables))
