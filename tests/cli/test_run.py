import json
import os
import subprocess
import sys

import pytest

from ascendkit.cli import main
from tests.cli.commands import ascendkit, write_script


def launches(folder):
    report = json.loads((folder / "report.json").read_text())
    assert report["version"] == 1
    return report["launches"]


@pytest.mark.parametrize("target", [["script.py"], ["-m", "script"]])
def test_acts_as_python_does(target, tmp_path):
    (tmp_path / "sibling.py").write_text("import asc.runtime.config as config\n")
    write_script(
        tmp_path,
        """
        import sys, sibling
        sibling.config.set_platform("NPU", "Ascend910B1")
        fill[1](out, 16)
        print(__name__, sys.argv[1:], out.sum())
        sys.exit(7)
        """,
    )
    done = ascendkit("run", "--json", "report.json", *target, "--check", "x", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (7, "__main__ ['--check', 'x'] 32.0\n")
    (launch,) = launches(tmp_path)
    assert (launch["kernel"], launch["device"], launch["findings"]) == ("fill", "910B1", [])
    assert launch["time_us"] > 0


@pytest.mark.parametrize(
    ("check", "status", "output", "codes"),
    [
        ("error", 1, "", ["out-of-bounds"]),
        ("warn", 0, "32.0\n", ["out-of-bounds"]),
        ("off", 0, "32.0\n", []),
    ],
)
def test_check_modes(check, status, output, codes, tmp_path):
    script = write_script(tmp_path, "fill[1](out, 24)\nprint(out.sum())")
    done = ascendkit("run", "--check", check, "--json", "report.json", script, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, output)
    assert "Traceback" not in done.stderr
    findings = launches(tmp_path)[0]["findings"]
    assert [(f["code"], f["line"]) for f in findings] == [(code, 13) for code in codes]


def test_a_scripts_own_device_inherits_the_larger_part(tmp_path):
    script = write_script(
        tmp_path,
        """
        import ascendkit
        asc.runtime.config.set_platform("Model")
        with ascendkit.Device():
            asc.jit(lambda: None)[48]()
        """,
    )
    assert ascendkit("run", "--json", "report.json", script, cwd=tmp_path).returncode == 0
    assert [launch["device"] for launch in launches(tmp_path)] == ["910B1"]


def test_a_traceback_shows_only_the_users_frames(tmp_path):
    script = write_script(tmp_path, "fill[1](out, 16)\nfill[1](out, 'many')")
    done = ascendkit("run", "--device", "950PR", "--json", "report.json", script, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.count('  File "') == 1
    assert "argument 'count' is a str" in done.stderr
    assert [launch["device"] for launch in launches(tmp_path)] == ["950PR"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "name a FILE"),
        (["run", "missing.py"], "no such file"),
        (["run", "--device", "910Z", __file__], "910B3"),
        (["run", "--loop-limit", "0", __file__], "at least 1"),
        (["export", "--device", "910Z", __file__], "910B3"),
    ],
)
def test_bad_usage(arguments, cause, capsys):
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err


def test_devices_lists_every_part(capsys):
    assert main(["devices"]) == 0
    listed = capsys.readouterr().out
    assert all(part in listed for part in ("910B1", "910B4", "950PR"))


def test_modules_that_load_on_first_use_are_the_models_own(tmp_path):
    script = write_script(
        tmp_path,
        """
        import asc.lib.host as host
        from asc.adv import Matmul
        import ascendkit.asc.lib.host
        print(host is ascendkit.asc.lib.host, Matmul is ascendkit.asc.adv.Matmul)
        import asc.missing
        """,
    )
    done = ascendkit("run", script, cwd=tmp_path)
    assert done.stdout == "True True\n"
    assert "No module named 'asc.missing'" in done.stderr


def test_a_name_that_the_locale_cannot_encode(tmp_path):
    script = write_script(tmp_path, "fill.fn.__name__ = '\\u586b'\nfill[1](out, 16)")
    assert ascendkit("run", "--json", "a.json", script, cwd=tmp_path).returncode == 0
    done = ascendkit("compare", "a.json", "a.json", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert done.stdout.startswith("\\u586b")


def test_a_failed_check_under_timing_only_is_explained(tmp_path):
    script = write_script(tmp_path, "fill[1](out, 16)\nassert out.all()")
    done = ascendkit("run", "--timing-only", script, cwd=tmp_path)
    assert done.returncode == 1
    assert "--timing-only computes no results" in done.stderr


def test_a_closed_output_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        command = [sys.executable, "-m", "ascendkit", "devices"]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
