"""`ascendkit run --profile` and `ascendkit compare`."""

import json
import os
import signal
import subprocess
import sys

import pytest

import ascendkit
from ascendkit.cli import main
from tests.report.kernels import profiled_add, profiled_race, single_core_add

SCRIPT = """
import os, sys
import ascendkit
from ascendkit import asc

@asc.jit
def fill(rounds: int):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096)
    for _ in range(rounds):
        asc.duplicate(tile, 1.0, 4096)  # \x1b[2J
        asc.pipe_barrier(asc.PipeID.PIPE_V)

os.chdir(os.sep)
with ascendkit.Device():
    fill[1](1)
fill[40](int(sys.argv[1]))
"""
COMMAND = [sys.executable, "-m", "ascendkit", "run"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "fill.py").write_text(SCRIPT)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=False)


def test_profile_and_compare(folder, capsys):
    profiled = run("--device", "950PR", "--profile", "slow", "fill.py", "100")
    assert profiled.returncode == 0, profiled.stderr
    assert "bottleneck  AIV.V" in profiled.stderr
    assert r"# \x1b[2J" in profiled.stderr
    assert "\x1b" not in profiled.stderr
    assert profiled.stderr.endswith("report.html\n")
    launches = json.loads((folder / "slow" / "report.json").read_text())["launches"]
    assert [(launch["device"], bool(launch["lines"])) for launch in launches] == [
        ("950PR", True)
    ] * 2

    assert run("--json", "fast.json", "fill.py", "10").returncode == 0
    assert main(["compare", "slow", "fast.json"]) == 0
    assert "times as fast, in modelled time" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "--profile", "fill.py", "fill.py", "1"], "cannot write fill.py: Not a directory"),
        (["run", "--json", ".", "fill.py", "1"], "Is a directory"),
        (["run", "--json", "fill.py", "fill.py", "1"], "would overwrite the script"),
        (["compare", "missing.json", "."], "cannot read missing.json"),
        (["compare", "fill.py", "fill.py"], "fill.py is not JSON"),
    ],
)
def test_bad_usage_exits_with_2(folder, capsys, arguments, complaint):
    assert main(arguments) == 2
    assert complaint in capsys.readouterr().err
    assert (folder / "fill.py").read_text() == SCRIPT


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_reports(folder):
    pty = pytest.importorskip("pty")
    terminal, its_end = pty.openpty()
    command = [*COMMAND, "--profile", "out", "fill.py", "900000"]
    process = subprocess.Popen(
        command,
        stderr=its_end,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
        # A test run in the background would otherwise hand down its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(its_end)
    shown = b""
    try:
        while b"instructions" not in shown:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(terminal, 4096)
        assert process.wait() == 130
    finally:
        process.kill()
        os.close(terminal)
    assert b"0/40 cores" in shown
    assert b"Traceback" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor stays hidden"
    launches = json.loads((folder / "out" / "report.json").read_text())["launches"]
    assert [launch["completed"] for launch in launches] == [True, False]


def test_compare_gives_the_ratio_and_what_changed():
    before, after = (single_core_add(buffers) for buffers in (1, 2))
    text = ascendkit.compare(before, after)
    assert f"After is {before.time_us / after.time_us:.2f} times as fast" in text
    assert ["advice[double-buffering]", "yes", "no"] in [line.split() for line in text.splitlines()]
    assert "times as long" in ascendkit.compare(after, before)
    assert "the same modelled time" in ascendkit.compare(after, after)


def test_compare_pairs_launches_by_name():
    add, race = profiled_add(), profiled_race()
    text = ascendkit.compare([race, add], [add])
    assert "racy: only before" in text
    assert "racy ->" not in text
    with pytest.raises(TypeError, match="not Device"):
        ascendkit.compare(ascendkit.Device(), add)


def test_a_plain_run_loads_no_heavy_library(folder):
    check = "import runpy, sys, ascendkit.tiling; runpy.run_path('fill.py'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check, "1"], text=True).split()
    assert "ascendkit.device" in loaded
    heavy = {"rich", "jinja2", "networkx", "ml_dtypes", "ascendkit.report.recording"}
    assert heavy & set(loaded) == set()
