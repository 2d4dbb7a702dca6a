"""Compares the model's scalars with the C++ that pyasc emits, built for the host."""

import contextlib
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascendkit
from ascendkit.asc.jit import Request
from ascendkit.export.pyasc import translate
from ascendkit.export.recipe import NotExportableError, describe_launch
from tests.portability import snippets

pytestmark = pytest.mark.pyasc

INPUTS = [(7, 2.5), (3, -1.75), (12, 0.3)]
HEADER = """
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#define __global__
#define __aicore__
#define __gm__
#define KERNEL_TASK_TYPE_DEFAULT(type)
inline void set_ffts_base_addr(uint64_t) {}
namespace AscendC {
template <typename T> struct GlobalTensor {
  T* data;
  void SetGlobalBuffer(T* address) { data = address; }
  void SetValue(uint64_t index, T value) { data[index] = value; }
};
}
"""
MAIN = """
int main(int, char** argv) {
  float out = 0;
  uint64_t unused = 0;
  kernel(&out, atoi(argv[1]), atof(argv[2]), &unused);
  printf("%.9g", out);
}
"""


def to_cpp(kernel, pyasc):
    arguments = {"out": np.zeros(1, np.float32), "n": 0, "x": 0.0, "wide": True}
    return translate(describe_launch(Request(kernel, arguments, {}, [])), pyasc).source


def model_results(kernel):
    results = np.zeros((len(INPUTS), 1), np.float32)
    with ascendkit.Device(check="off"):
        for out, (n, x) in zip(results, INPUTS, strict=True):
            kernel[1](out, n, x, True)
    return results.ravel().tolist()


def cpp_results(kernel, pyasc, folder):
    compiler = shutil.which("c++") or pytest.skip("needs a C++ compiler")
    (folder / "kernel_operator.h").write_text(HEADER)
    (folder / "main.cpp").write_text(to_cpp(kernel, pyasc) + MAIN)
    subprocess.run([compiler, "-fwrapv", "main.cpp", "-o", "main"], cwd=folder, check=True)

    def result(inputs):
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = [folder / "main", *map(str, inputs)]
            return float(np.float32(subprocess.check_output(command, timeout=5).decode()))
        return "never ends"

    with ThreadPoolExecutor() as pool:
        return list(pool.map(result, INPUTS))


@pytest.mark.parametrize("body", snippets.PORTABLE + [body for _, body in snippets.SURPRISING])
def test_the_model_computes_what_the_cpp_does(body, pyasc, tmp_path):
    kernel = snippets.load(body, tmp_path)
    assert cpp_results(kernel, pyasc, tmp_path) == model_results(kernel)


@pytest.mark.parametrize("body", [body for _, body in snippets.MISTRANSLATED])
def test_what_we_call_mistranslated_is(body, pyasc, tmp_path):
    kernel = snippets.load(body, tmp_path)
    assert cpp_results(kernel, pyasc, tmp_path) != model_results(kernel)


@pytest.mark.parametrize("body", snippets.ACCEPTED_CALLS)
def test_the_safe_forms_of_calls_translate(body, pyasc, tmp_path):
    assert "AscendC::Select" in to_cpp(snippets.load(body, tmp_path), pyasc)


@pytest.mark.parametrize("body", [body for _, body in snippets.REJECTED])
def test_what_we_call_rejected_is(body, pyasc, tmp_path):
    with pytest.raises(NotExportableError, match=r"pyasc (refused|crashed)"):
        to_cpp(snippets.load(body, tmp_path), pyasc)
