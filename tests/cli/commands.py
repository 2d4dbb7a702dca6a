"""Runs the `ascendkit` command as a user does."""

import os
import subprocess
import sys
import textwrap

KERNEL = """
import numpy as np
import asc

@asc.jit
def fill(out: asc.GlobalAddress, count: int):
    result = asc.GlobalTensor()
    result.set_global_buffer(out)
    tile = asc.LocalTensor(out.dtype, asc.TPosition.VECOUT, 0, 64)
    asc.duplicate(tile, 2.0, 64)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(result, tile, count)

out = np.zeros(16, np.float32)
"""


def ascendkit(*arguments, cwd, **variables):
    command = [sys.executable, "-m", "ascendkit", *map(str, arguments)]
    environment = {**os.environ, **variables}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def write_script(folder, text, name="script.py"):
    """A script that has the kernel `fill` and the array `out`."""
    (folder / name).write_text(KERNEL + textwrap.dedent(text))
    return name
