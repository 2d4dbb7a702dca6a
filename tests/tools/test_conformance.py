"""The conformance command, on a checkout of three small files."""

import pytest

from tools import conformance

KERNEL = """
import numpy as np
import pytest

import asc
from asc.runtime import config


@asc.jit
def fill(out: asc.GlobalAddress):
    target = asc.GlobalTensor()
    target.set_global_buffer(out)
    tile = asc.LocalTensorAuto(asc.float32, 16)
    asc.{call}(tile, 1, 16)
    asc.data_copy(target, tile, 16)


def ones():
    out = np.zeros(8, np.float32)
    fill[1](out)
    return out
"""
CASES = """
@pytest.mark.parametrize("backend", [config.Backend.NPU])
@pytest.mark.parametrize("value", [1, 2, pytest.param(3, marks=pytest.mark.skip("later"))])
def test_fill(backend, value):
    assert backend is config.Backend.Model
    assert ones()[0] == value, "wrong | value"
"""


def test_the_table_counts_cases_and_gives_reasons(tmp_path, capsys):
    files = {
        "tutorials/fill.py": KERNEL.format(call="duplicate") + "assert ones().all()",
        "tutorials/image.py": KERNEL.format(call="load_image_to_local") + "assert ones().all()",
        "test/kernels/test_fill.py": KERNEL.format(call="duplicate") + CASES,
    }
    for name, text in files.items():
        path = tmp_path / "python" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    before = sorted(tmp_path.rglob("*"))

    assert conformance.main([str(tmp_path), "--at-least", "2"]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[2:4] == [
        "| tutorials/fill.py | 1 of 1 | out-of-bounds | |",
        "| tutorials/image.py | 0 of 1 | unsupported | asc.load_image_to_local is not modelled |",
    ]
    assert lines[4].startswith(
        r"| test/kernels/test_fill.py | 1 of 3 | out-of-bounds | AssertionError: wrong \| value"
    )
    assert lines[-1] == "1 of 3 files pass."
    assert sorted(tmp_path.rglob("*")) == before


def test_another_folder_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        conformance.main([str(tmp_path)])
    assert "is no pyasc checkout" in capsys.readouterr().err
