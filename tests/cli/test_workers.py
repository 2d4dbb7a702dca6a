"""Launches in a script's threads and processes belong to its run."""

import json
import multiprocessing

import pytest

from tests.cli.commands import ascendkit, write_script

POOL = """
import multiprocessing, sys

def work(count):
    fill[1](out, count)

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        pool.map(work, [8, 16])
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_model_the_chosen_part_and_are_reported(tmp_path, method):
    script = write_script(tmp_path, POOL)
    done = ascendkit("run", "--device", "950PR", "--profile", "out", script, method, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    launches = json.loads((tmp_path / "out/report.json").read_text())["launches"]
    assert [(each["device"], bool(each["lines"])) for each in launches] == [("950PR", True)] * 2


@pytest.mark.parametrize(
    "start",
    [
        "multiprocessing.Process(target=late).start()",
        "threading.Thread(target=late).start()",
        "idle = concurrent.futures.ThreadPoolExecutor(); idle.submit(late)",
    ],
)
def test_a_fault_in_a_worker_that_nobody_joins_fails_the_run(tmp_path, start):
    text = f"""
    import concurrent.futures, multiprocessing, threading, time

    def late():
        time.sleep(0.1)
        fill[1](out, 64)

    if __name__ == "__main__":
        {start}
    """
    done = ascendkit("run", write_script(tmp_path, text), cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.endswith("1 finding\n")


def test_a_device_of_the_script_that_only_warns_does_not_fail_the_run(tmp_path):
    text = "import ascendkit\nwith ascendkit.Device(check='warn'): fill[1](out, 64)"
    done = ascendkit("run", write_script(tmp_path, text), cwd=tmp_path)
    assert (done.returncode, "error[out-of-bounds]" in done.stderr) == (0, True)
