import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from add_cpp import add

import ascendkit


@pytest.mark.parametrize(
    ("part", "dtype"),
    [
        ("910B3", np.float32),
        ("910B3", ml_dtypes.bfloat16),
        ("950PR", np.float16),
    ],
)
def test_equals_numpy_with_no_finding(part, dtype):
    # Lengths in units of 32 bytes: the four scenarios on three cores, then the edges.
    cases = [(24, 4), (30, 4), (14, 5), (31.6, 4), (0, 4), (0.2, 4)]
    unit = 32 // np.dtype(dtype).itemsize
    with ascendkit.Device(part, fail_on="warning"):
        for buffers in (1, 2):
            for units, tile_units in cases:
                values = np.random.default_rng(0).uniform(-1000, 1000, (2, int(units * unit)))
                x, y = values.astype(dtype)
                result = add(x, y, buffers=buffers, cores=3, tile_length=tile_units * unit)
                assert result.dtype == dtype
                assert result.tobytes() == (x + y).tobytes()


def test_default_plan_with_several_tiles_a_core():
    x, y = np.random.default_rng(0).standard_normal((2, 700_001)).astype(ml_dtypes.bfloat16)
    with ascendkit.Device("910B3", fail_on="warning"):
        assert add(x, y).tobytes() == (x + y).tobytes()


def test_the_program_passes_its_own_check():
    program = Path(__file__).with_name("add.asc")
    command = [sys.executable, "-m", "ascendkit", "run", "--fail-on", "warning", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("sums, right") == 4


@pytest.mark.parametrize(
    ("y", "error"), [(np.zeros(5, np.float32), ValueError), (np.zeros(4, np.float16), TypeError)]
)
def test_mismatched_operands_are_refused(y, error):
    with pytest.raises(error, match="x and y must"):
        add(np.zeros(4, np.float32), y)
