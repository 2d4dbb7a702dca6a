"""`ascendkit run` on a C++ program."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from ascendkit.cpp.cache import cache_folder
from ascendkit.cpp.compiler import find_compiler
from ascendkit.cpp.headers import generated_headers
from tests.cpp.support import line_of, need_compiler, run_program

HEADER = r"""#pragma once
#include "kernel_operator.h"
// 把一块数据搬入再搬出
template <class T>
__global__ __vector__ void copy(GM_ADDR x, GM_ADDR y, int how) {
    AscendC::GlobalTensor<T> 输入, ys;
    输入.SetGlobalBuffer((__gm__ T*)x);
    ys.SetGlobalBuffer((__gm__ T*)y);
    AscendC::LocalTensor<T> tile(AscendC::TPosition::VECIN, 0, 8);
    AscendC::DataCopy(tile, 输入, 8);  // 搬入
    if (how == 's') tile.GetValue(0);
    if (how == 'c') *(volatile int*)nullptr = 0;
    if (how == 'p') AscendC::printf("from the kernel\n");
    if (how == 'w') AscendC::DataCopy(ys, tile, 8);  // ascendkit: ignore[race] 故意的
    if (how == 'l') while (true) ys.SetValue(0, 1);
    if (how != 'r') AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(ys, tile, 8);  // 搬出
}
#define LAUNCH(T, ...) copy<T><<<1, nullptr, \
                                 nullptr>>>(__VA_ARGS__)
inline void Copy(uint8_t* x, uint8_t* y, int how) { LAUNCH(float, x, y, how); }
"""
MAIN = r"""#include <memory>
#include "acl/acl.h"
#include "copy.h"
const char* Greeting();
auto shared = std::make_shared<int>(1), again = shared;

int main(int argc, char** argv) {
    float values[8] = {FIRST};
    uint8_t *x, *y;
    char how = argv[1][0];
    aclrtSetDevice(0);
    aclrtMalloc((void**)&x, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&y, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 32, values, 32, ACL_MEMCPY_HOST_TO_DEVICE);
    printf("%s <<<%d>>>\n", Greeting(), FLAG);
    Copy(x, y, how);
    aclrtSynchronizeDevice();
    if (how == 'h') *(volatile int*)nullptr = 0;
    aclrtMemcpy(values, how == 'o' ? 64 : 32, y, how == 'o' ? 64 : 32, ACL_MEMCPY_DEVICE_TO_HOST);
    FILE* file = fopen("result.txt", "w");
    fprintf(file, "%g %s", values[0], argv[argc - 1]);
    fclose(file);
    printf("done\n");
    return how == '7' ? 7 : 0;
}
"""
OTHER = '// 问候\nconst char* Greeting() { return "hello"; }\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Saved as on Windows, with spaces and Chinese in its path."""
    need_compiler()
    folder = tmp_path_factory.mktemp("cpp") / "my 算子"
    (folder / "in clude").mkdir(parents=True)
    (folder / "in clude/copy.h").write_text(HEADER, "utf-8-sig", newline="\r\n")
    (folder / "main.asc").write_text(MAIN, "utf-8-sig", newline="\r\n")
    (folder / "other.cc").write_text(OTHER, "gbk")
    return folder


def build_options(project):
    return "-I", project / "in clude", "--source", project / "other.cc", "-DFIRST=2.5", "-D", "FLAG"


@pytest.fixture
def run(project, tmp_path):
    def run_project(how, *options):
        arguments = *build_options(project), *options
        return run_program(project / "main.asc", *arguments, args=how.split(), cwd=tmp_path)

    return run_project


def test_main_runs_in_the_current_folder_with_its_arguments_and_its_status(run, tmp_path):
    result = run("7 --json")
    assert (result.returncode, result.findings) == (7, [])
    assert (tmp_path / "result.txt").read_text() == "2.5 --json"


def test_output_keeps_its_order_and_the_summary_keeps_out_of_it(run):
    result = run("print")
    assert (result.returncode, result.stdout) == (0, "hello <<<1>>>\nfrom the kernel\ndone\n")
    assert "us modelled, 0 findings" in result.stderr


def test_a_race_in_a_header_reaches_every_report(run, project, tmp_path):
    result = run("race", "--sarif", "log.sarif", "--profile", "profile")
    (finding,) = result.findings
    line = line_of(HEADER, "// 搬出")
    assert (result.returncode, finding["code"], finding["line"]) == (1, "race", line)
    assert Path(finding["file"]) == project / "in clude/copy.h"
    assert f"{line} | AscendC::DataCopy(ys, tile, 8);  // 搬出\n" in result.stderr
    results = json.loads((tmp_path / "log.sarif").read_bytes())["runs"][0]["results"]
    (logged,) = [each for each in results if each["ruleId"] == "race"]
    assert logged["locations"][0]["physicalLocation"]["region"]["startLine"] == line
    assert "done" not in result.stdout
    assert list((tmp_path / "profile").glob("*.html"))


def test_a_waived_finding_stays_in_the_report(run):
    result = run("waived")
    assert (result.returncode, result.findings) == (0, [])
    assert "故意的" in json.dumps(result.launches[0]["waived"], ensure_ascii=False)


def test_automatic_flags_can_be_turned_off(run):
    assert [each["code"] for each in run("scalar", "--no-auto-sync").findings] == ["race"]


def test_a_kernels_crash_fails_in_every_mode_and_is_reported(run):
    result = run("crash", "--check", "off")
    (finding,) = result.findings
    assert (result.returncode, finding["code"]) == (1, "crash")
    assert finding["line"] == line_of(HEADER, "nullptr = 0")


def test_the_hosts_crash_has_its_line_and_keeps_the_report(run):
    result = run("host")
    assert (result.returncode, len(result.launches)) == (128 + signal.SIGSEGV, 1)
    assert f"main.asc:{line_of(MAIN, 'nullptr = 0')}: error: the program ended" in result.stderr


def test_a_finding_on_the_host_goes_into_a_profile(run):
    result = run("overrun", "--profile", "profile")
    assert (result.returncode, [each["code"] for each in result.findings]) == (1, ["out-of-bounds"])
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("victim", ["main.asc", "other.cc", "in clude/copy.h"])
def test_a_report_never_replaces_a_source(run, project, victim):
    before = (project / victim).read_bytes()
    assert run("x", "--sarif", project / victim).returncode == 2
    assert (project / victim).read_bytes() == before


def start(project, *words, **settings):
    command = [sys.executable, "-m", "ascendkit", "run", *build_options(project), *words]
    # A test run in the background would pass on that it ignores Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed, **settings)


def test_a_closed_output_ends_the_program_quietly(project, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with start(project, project / "main.asc", "x", stdout=writer, cwd=tmp_path) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == ("", 141)


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for file in files for word in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_a_run_ends_its_program(project, tmp_path, number):
    words = project / "main.asc", "loop"
    with start(project, *words, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        assert process.stdout.readline().startswith("hello")
        (child,) = descendants(process.pid)
        process.send_signal(number)
        wait_for(lambda: not is_running(child))
        if number == signal.SIGINT:
            assert (process.stderr.read(), process.wait()) == ("ascendkit: interrupted\n", 130)


SLOW_COMPILER = """#!/bin/sh
case " $* " in
  *" -c "*) touch "$TMPDIR/half-written"; sleep 600 & echo $! >> "$0.started"; wait ;;
  *) exec {compiler} "$@" ;;
esac
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ending_a_build_leaves_no_process_or_file(project, tmp_path, number):
    script, started = tmp_path / "cxx", tmp_path / "cxx.started"
    script.write_text(SLOW_COMPILER.format(compiler=shlex.join(find_compiler().command)))
    script.chmod(0o755)
    cache = cache_with_headers(tmp_path)
    variables = os.environ | {"CXX": str(script), "ASCENDKIT_CACHE_DIR": str(cache)}
    with start(project, project / "main.asc", env=variables) as process:
        wait_for(lambda: started.exists() and started.read_text())
        process.send_signal(number)
        assert process.wait() == 128 + number
    for pid in started.read_text().split():
        wait_for(lambda: not is_running(pid))  # noqa: B023
    assert list(cache.glob("*/unfinished-*")) == []


def cache_with_headers(folder):
    """An empty cache, but for what takes a second to write."""
    generated_headers("2201")
    for entry in cache_folder().glob("declarations-*"):
        shutil.copytree(entry, folder / "cache" / entry.parent.name / entry.name)
    return folder / "cache"
