"""Builds and runs the C++ of a test. Without a compiler, such a test is skipped."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import ascendkit
from ascendkit.cpp import program
from ascendkit.cpp.building import Recipe
from ascendkit.cpp.cache import cached
from ascendkit.cpp.compiler import find_compiler
from ascendkit.cpp.errors import BuildError

FUZZ_SCALE = int(os.environ.get("ASCENDKIT_FUZZ", "1"))
PRELUDE = '#include "kernel_operator.h"\nusing namespace AscendC;\n'
HELPERS = """
template <class T = float> __aicore__ inline GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
template <class T = float> __aicore__ inline LocalTensor<T> Ub(uint32_t address, uint32_t count) {
    return LocalTensor<T>(TPosition::VECCALC, address, count);
}
#define KERNEL extern "C" __global__ __vector__ void
"""


def need_compiler():
    try:
        find_compiler()
    except BuildError as error:
        pytest.skip(str(error))


def source_file(text, name="kernels.asc"):
    """A file whose path depends only on its text, so that later runs find its build."""
    return cached("test", [name, text], lambda folder: (folder / name).write_text(text)) / name


class kernels:  # noqa: N801
    """What `ascendkit.load` gives for this source, built at its first use."""

    def __init__(self, source, prelude=PRELUDE, **options):
        self._text, self._options = prelude + source, options

    @functools.cached_property
    def _built(self):
        need_compiler()
        try:
            return ascendkit.load(source_file(self._text), **self._options)
        except BuildError as error:  # Kept, or each test would try again.
            return error

    @property
    def _library(self):
        if isinstance(self._built, BuildError):
            pytest.fail(str(self._built), pytrace=False)
        return self._built

    def __getattr__(self, name):
        # pytest looks at every global of a test module, which must not start a build.
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return getattr(self._library, name)

    def line_of(self, text):
        """The number of the one line that contains `text`."""
        return line_of(self._text, text)


def line_of(source, text):
    (number,) = [n for n, line in enumerate(source.split("\n"), 1) if text in line]
    return number


def run_inside(source, *args, part="910B3", check="warn", **settings):
    """A program's exit status and its launches. It is quicker than starting `ascendkit run`."""
    need_compiler()
    recipe = Recipe((source_file(source, "program.asc"),))
    with ascendkit.Device(part, check, **settings) as device:
        return program.run_program(recipe, args, auto_sync=True), device.launches


def run_program(source, *options, args=(), **settings):
    """`ascendkit run` on a source or a path. The result also has `launches` and `findings`."""
    need_compiler()
    path = source if isinstance(source, Path) else source_file(source, "program.asc")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [
            sys.executable,
            "-m",
            "ascendkit",
            "run",
            "--json",
            report,
            *options,
            path,
            *args,
        ]
        result = subprocess.run(
            command, capture_output=True, text=True, **{"cwd": folder} | settings
        )
        result.launches = json.loads(report.read_text())["launches"] if report.exists() else []
    result.findings = [finding for launch in result.launches for finding in launch["findings"]]
    return result
