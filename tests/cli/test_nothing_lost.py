"""Reports replace only earlier reports, and survive whatever happens to standard output."""

import json
import os
import subprocess
import sys

import pytest

from tests.cli.commands import ascendkit, write_script

LAUNCH = "fill[1](out, 16)\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--json", "script.py", "data.json"],
        ["--sarif", "script.py", "-m", "script"],
        ["--json", "data.json", "script.py"],
        ["--json", "old.json", "script.py", "--input=old.json"],
        ["--sarif", "old.json", "script.py"],
        ["--json", "new.json", "--sarif", "./new.json", "script.py"],
        ["--profile", ".", "script.py"],
    ],
)
def test_an_output_replaces_no_source_or_input(tmp_path, arguments):
    write_script(tmp_path, LAUNCH)
    (tmp_path / "data.json").write_text('{"rows": 3}')
    (tmp_path / "report.html").write_text("<p>My notes</p>")
    (tmp_path / "old.json").write_text('{"launches": [], "version": 1}')
    before = contents(tmp_path)
    done = ascendkit("run", *arguments, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert contents(tmp_path) == before


def test_a_script_that_fails_to_start_leaves_the_earlier_reports(tmp_path):
    options = ["run", "--profile", "out", "--json", "out/a.json", "--sarif", "out/a.sarif"]
    assert ascendkit(*options, write_script(tmp_path, LAUNCH), cwd=tmp_path).returncode == 0
    before = contents(tmp_path / "out")
    assert ascendkit(*options, write_script(tmp_path, "def ("), cwd=tmp_path).returncode == 1
    assert contents(tmp_path / "out") == before
    assert ascendkit(*options, write_script(tmp_path, LAUNCH * 2), cwd=tmp_path).returncode == 0
    assert contents(tmp_path / "out") != before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("devices >/dev/full", 2),
        ("devices >&-", 2),
        ("run --json r.json prints.py >/dev/full", 2),
        ("run --json r.json prints.py >&-", 0),
        ("run --json r.json closes.py", 0),
    ],
)
def test_a_closed_or_full_output_gives_no_traceback_and_keeps_the_report(tmp_path, command, status):
    write_script(tmp_path, LAUNCH + "print(out)", "prints.py")
    write_script(tmp_path, LAUNCH + "import sys; sys.stdout.close()", "closes.py")
    done = subprocess.run(
        ["sh", "-c", f'"$0" -m ascendkit {command}', sys.executable],
        cwd=tmp_path,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert "Traceback" not in done.stderr
    assert ("cannot write standard output" in done.stderr) == bool(status)
    if "r.json" in command:
        assert len(json.loads((tmp_path / "r.json").read_text())["launches"]) == 1
