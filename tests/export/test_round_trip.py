"""The C++ that pyasc emits for each Python sample runs back through the C++ front end."""

import json
import runpy
import sys
from functools import cache

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from ascendkit.asc.jit import LAUNCH_LISTENERS, JITFunction
from ascendkit.device import RunDevice
from ascendkit.export.pyasc import translate
from ascendkit.export.recipe import describe_call, describe_launch
from ascendkit.isa.host_arrays import as_array
from examples.matmul_leakyrelu.matmul_leakyrelu import matmul_leakyrelu
from tests.cpp.support import need_compiler, source_file
from tests.export.conftest import PYTHON_SAMPLES
from tests.support import BOTH_ARCHITECTURES

pytestmark = [pytest.mark.pyasc, pytest.mark.parametrize("part", BOTH_ARCHITECTURES)]


def struct_bytes(struct):
    """With room to spare, as on a device: the C++ TCubeTiling has one field more than pyasc's."""
    layout = [(name, field.dtype.numpy) for name, field in struct.struct_fields.items()]
    record = np.array(tuple(getattr(struct, name) for name, _ in layout), np.dtype(layout, True))
    return np.frombuffer(record.tobytes() + bytes(32), np.uint8)


SIGNAL_READ = """
#include "kernel_operator.h"
__global__ __aicore__ void bare(__gm__ uint64_t*) {}
__global__ __aicore__ void reading(__gm__ uint64_t* signals) { set_ffts_base_addr(*signals); }
"""


@cache
def signal_read_us(part):
    """pyasc starts each kernel with a read of GM that its Python source does not have."""
    with ascendkit.Device(part) as device:
        library = ascendkit.load(source_file(SIGNAL_READ, "signal_read.cpp"))
        for kernel in (library.bare, library.reading):
            kernel[1](np.zeros(1, np.uint64))
    bare, reading = device.launches
    return reading.time_us - bare.time_us


class RoundTrip:
    """Makes each Python launch again from its exported C++, on the same inputs, and compares."""

    def __init__(self, pyasc, monkeypatch):
        self.compared, self._pyasc = 0, pyasc
        self._requests, self._libraries, self._twins = [], {}, {}
        self._run_python = JITFunction._run
        monkeypatch.setattr(JITFunction, "_run", lambda *call: self._run_both(*call))

    def _run_both(self, kernel, blocks, args, kwargs):
        given = [as_array("", value) for value in (*args, *kwargs.values())]
        arrays = [array for array in given if array is not None and array.flags.writeable]
        inputs = [array.copy() for array in arrays]
        LAUNCH_LISTENERS.append(self._requests.append)
        try:
            self._run_python(kernel, blocks, args, kwargs)
        finally:
            LAUNCH_LISTENERS.remove(self._requests.append)
        device, request = ascendkit.current_device(), self._requests.pop()
        python = device.launches[-1]
        if request.extensions:
            assert any("cannot be exported" in remark for remark in python.remarks)
            return
        outputs = [array.tobytes() for array in arrays]
        for array, before in zip(arrays, inputs, strict=True):
            array[...] = before
        # A device of its own, so that each language finds in L2 what its last launch left there.
        with self._twins.setdefault(device, ascendkit.Device(device.part)) as twin:
            self._run_cpp(request, blocks)
        cpp = twin.launches[-1]
        print(f"{python.kernel}: {python.time_us:.3f} us, and {cpp.time_us:.3f} us from C++")
        assert python.findings == cpp.findings == []
        assert all(a.tobytes() == output for a, output in zip(arrays, outputs, strict=True))
        assert 0.98 * python.time_us <= cpp.time_us
        assert cpp.time_us <= 1.02 * python.time_us + signal_read_us(device.part.name)
        self.compared += 1

    def _run_cpp(self, request, blocks):
        key = request.kernel, json.dumps(describe_call(request))
        if key not in self._libraries:
            translation = translate(describe_launch(request), self._pyasc)
            file = source_file(translation.source, "exported.cpp")
            auto_sync = request.options.get("auto_sync", True)
            self._libraries[key] = ascendkit.load(file, auto_sync=auto_sync)
        arguments = [
            struct_bytes(value) if isinstance(value, asc.Struct) else value
            for name, value in request.arguments.items()
            if name not in request.kernel.constants
        ]
        signals = np.zeros(1, np.uint64)  # pyasc adds the address for flags between cores.
        self._libraries[key].kernel(request.kernel.fn.__name__)[blocks](*arguments, signals)


@pytest.fixture
def round_trip(part, pyasc, monkeypatch):
    need_compiler()
    with RunDevice(part).everywhere():
        yield RoundTrip(pyasc, monkeypatch)


@pytest.mark.parametrize("sample", PYTHON_SAMPLES)
def test_every_sample(sample, round_trip, monkeypatch):
    monkeypatch.setattr(sys, "argv", [sample])
    runpy.run_path(str(PYTHON_SAMPLES[sample]), run_name="__main__")
    assert round_trip.compared


def test_matmul_with_the_norm_template_and_a_wait_for_each_tile(round_trip):
    random = np.random.default_rng(0)
    a, b = (random.standard_normal(s).astype(np.float16) for s in ((500, 300), (300, 650)))
    matmul_leakyrelu(a, b, random.standard_normal(650, np.float32), mdl=False, run_ahead=False)
    assert round_trip.compared
