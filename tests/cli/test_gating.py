"""What CI relies on: --fail-on, SARIF, waivers and the pytest plugin."""

import json
import subprocess
import sys

import pytest

from tests.cli.commands import ascendkit, write_script

KERNELS = """
@asc.jit
def countdown(n: int):
    for i in range(n, 0, -1):
        pass

@asc.jit
def twice(out: asc.GlobalAddress):
    fill(out, 64)  # ascendkit: ignore[out-of-bounds] the array is padded
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # ascendkit: ignore[race, rase]
"""
TESTS = """
import ascendkit, pytest

def test_clean(device):
    fill[1](out, 16)
    assert device is ascendkit.current_device()
    print("ran on", device.launches[0].device)

def test_overrun():
    fill[1](out, 64)

def test_expected():
    with pytest.raises(ascendkit.KernelError):
        fill[1](out, 10)

def test_warning():
    countdown[1](2)

def test_wrong_value():
    countdown[1](2)
    assert out[0] == 3
"""


@pytest.mark.parametrize(("severity", "status"), [("error", 0), ("warning", 1)])
def test_fail_on_reaches_a_device_of_the_script(tmp_path, severity, status):
    text = KERNELS + "import ascendkit\nwith ascendkit.Device('950PR'): countdown[1](2)"
    done = ascendkit("run", "--fail-on", severity, write_script(tmp_path, text), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("warning[portability]")) == (status, 1)


def test_waived_findings_stay_in_the_reports_and_unused_waivers_are_named(tmp_path):
    script = write_script(tmp_path, KERNELS + "twice[1](out); twice[1](out)", "my [1] script.py")
    done = ascendkit("run", "--json", "r.json", "--sarif", "r.sarif", script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("unused waiver: no race finding") == 1
    assert done.stderr.count("'rase' is not one of the codes") == 1
    assert done.stderr.endswith("0 findings, 1 waived\n")

    launch, _ = json.loads((tmp_path / "r.json").read_text())["launches"]
    (finding,) = launch["waived"]
    assert (launch["findings"], finding["waiver"]["reason"]) == ([], "the array is padded")
    assert [caller["line"] for caller in finding["callers"]] == [finding["waiver"]["line"]]
    assert ascendkit("compare", "r.json", "r.json", cwd=tmp_path).returncode == 0

    (run,) = json.loads((tmp_path / "r.sarif").read_text())["runs"]
    waived, *unused = run["results"]
    assert waived["suppressions"] == [{"kind": "inSource", "justification": "the array is padded"}]
    place = waived["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20%5B1%5D%20script.py"
    assert place["region"]["startLine"] == finding["line"]
    assert [result["ruleId"] for result in unused] == ["unused-waiver"] * 2


def run_pytest(folder, *options):
    write_script(folder, KERNELS + TESTS, "test_kernels.py")
    command = [sys.executable, "-m", "pytest", "-p", "ascendkit.pytest_plugin", "-rA", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_plugin_runs_each_test_on_each_part_under_xdist(tmp_path):
    options = ["-n", "2", "--ascendkit-device=910B3,950PR", "--ascendkit-sarif=r.sarif"]
    shown = run_pytest(tmp_path, *options).stdout
    assert "4 failed, 6 passed" in shown
    assert "ran on 910B3" in shown
    assert "ran on 950PR" in shown
    assert shown.count("- ascendkit findings -") == 2
    summary = shown.partition("= ascendkit =")[2]
    assert "(fill on 910B3, fill on 950PR)" in summary
    assert "8 launches: 1 error, 1 warning" in summary
    (run,) = json.loads((tmp_path / "r.sarif").read_text())["runs"]
    assert [result["ruleId"] for result in run["results"][:2]] == ["out-of-bounds", "portability"]


def test_the_plugin_can_fail_on_a_warning(tmp_path):
    done = run_pytest(tmp_path, "--ascendkit-fail-on=warning", "-k", "test_warning")
    assert done.returncode == 1
    assert "KernelError: countdown on 910B3: 1 warning" in done.stdout


def test_the_plugin_refuses_an_unknown_part(tmp_path):
    done = run_pytest(tmp_path, "--ascendkit-device=910Z")
    assert (done.returncode, "910Z" in done.stderr, "Traceback" in done.stderr) == (4, True, False)
