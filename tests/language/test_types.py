"""A user's type checker sees real signatures on the public calls."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("mypy")

SOURCE = """\
from ascendkit import asc

def kernel(x: asc.LocalTensor, g: asc.GlobalTensor, count: int) -> None:
    asc.add(x, x, x, count)
    asc.data_copy(x, g[8:], count)
    asc.add("a", 3, None, cuont=8)  # wrong
    asc.muls(x, x, 2.0, cuont=8)  # wrong
    asc.exp("a", x, 8)  # wrong
    asc.data_copy(x, 3, 8)  # wrong
    asc.set_flag("MTE2_V", 0)  # wrong
    asc.adv.tanh(x, x, cuont=8)  # wrong
    asc.TQue(asc.TPosition.VECIN, 1).enque(g)  # wrong
"""


def test_wrong_calls_and_no_others_are_refused(tmp_path):
    (kernel := tmp_path / "kernel.py").write_text(SOURCE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", kernel]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    refused = {int(line.split(":")[1]) for line in result.stdout.splitlines() if ": error" in line}
    wrong = {n for n, line in enumerate(SOURCE.splitlines(), 1) if line.endswith("# wrong")}
    assert refused == wrong, result.stdout
