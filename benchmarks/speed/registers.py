"""A register instruction covers only 256 bytes, so a fused kernel issues very many."""

from pathlib import Path

import numpy as np

import ascendkit
from benchmarks.speed.problems import Clock
from benchmarks.speed.results import Table, seconds

_ELEMENTS, _TILE = 1 << 20, 8192
_MOST_SECONDS = 10


def measure(clock: Clock) -> Table:
    table = Table(("GELU in registers, 2^20 float32, checks on", "Time"))
    x = np.random.default_rng(0).standard_normal(_ELEMENTS, np.float32)
    expected = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    library = ascendkit.load(Path(__file__).with_name("gelu.asc"))
    with ascendkit.Device("950PR"):
        library.gelu[1](x, np.empty_like(x), 0)  # The build is not counted.
    for cores in (1, 8, 56):
        y = np.empty_like(x)
        start = clock()
        with ascendkit.Device("950PR"):
            library.gelu[cores](x, y, _ELEMENTS // _TILE)
        time = clock() - start
        np.testing.assert_allclose(y, expected, 1e-4, 1e-6)
        name = f"{cores} core{'s' * (cores > 1)}"
        table.add(
            name, seconds(time), target=f"at most {_MOST_SECONDS} s", met=time <= _MOST_SECONDS
        )
    return table
