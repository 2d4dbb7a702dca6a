"""`ascendkit run --profile` and `ascendkit compare`."""

import contextlib
import json
import os
import re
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
MANY_LAUNCHES = """
from ascendkit import asc

@asc.jit
def greet(number: int):
    asc.printf("kernel %d\\n", number)

for number in range(100_000):
    print("host", number, end=" ")
    greet[1](number)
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


def interrupted_on_a_terminal(arguments, awaited):
    """What a run shows if it gets Ctrl-C once `awaited` is on the terminal."""
    pty = pytest.importorskip("pty")
    terminal, its_end = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, *arguments],
        stdout=its_end,
        stderr=its_end,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
        # A test run in the background would otherwise hand down its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(its_end)
    shown = b""
    try:
        while not re.search(awaited, shown):
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(terminal, 4096):
                shown += more
        assert process.wait() == 130
    finally:
        process.kill()
        os.close(terminal)
    assert b"interrupted" in shown
    assert b"Traceback" not in shown
    assert not re.search(rb"\x1b8(?!\x1b\[K)", shown), "a status was not erased"
    return shown


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_reports(folder):
    arguments = ["--profile", "out", "fill.py", "900000"]
    assert b"0/40 cores" in interrupted_on_a_terminal(arguments, b"instructions")
    launches = json.loads((folder / "out" / "report.json").read_text())["launches"]
    assert [launch["completed"] for launch in launches] == [True, False]


def test_many_short_launches_show_progress_and_leave_what_is_printed_alone(folder):
    (folder / "many.py").write_text(MANY_LAUNCHES)
    shown = interrupted_on_a_terminal(["many.py"], rb"(?s)launch [\d,]+, .*host.*host")
    printed = re.sub(rb"\x1b7.*?\x1b8|\x1b\[K", b"", shown).splitlines()
    whole = [line for line in printed if line.startswith(b"host") and b"kernel" in line]
    assert len(whole) > 2
    assert whole[:-1] == [b"host %d kernel %d" % (n, n) for n in range(len(whole) - 1)]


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
    heavy = {"rich", "jinja2", "networkx", "ml_dtypes", "ascendkit.report.advice"}
    heavy |= {"ascendkit.asc.adv", "ascendkit.asc.lib"}
    assert heavy & set(loaded) == set()
