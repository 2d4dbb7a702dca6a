"""Whatever a launch is given, it works or says why not, and the next one is unaffected."""

import linecache
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascendkit
from ascendkit import asc
from tests.support import codes, gm, launch, line_of, run, zeros


@asc.jit
def double(x: asc.GlobalAddress, y: asc.GlobalAddress, count: int):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
    asc.data_copy(tile, source, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.add(tile, tile, tile, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, count)


def ramp(count=8):
    return np.arange(count, dtype=np.float32)


@pytest.fixture(autouse=True)
def next_launch_is_unaffected():
    yield
    y = zeros(8)
    assert launch(double, ramp(), y, 8, check="error").findings == []
    np.testing.assert_array_equal(y, 2 * ramp())


def test_strided_and_byte_swapped_arrays():
    host = zeros(16)
    double[1](ramp(16).astype(">f4")[::-2], host[1::2], 8)
    np.testing.assert_array_equal(host.reshape(8, 2).T, [zeros(8), 2 * ramp(16)[::-2]])


def test_read_only_input():
    y = zeros(8)
    double[1](np.broadcast_to(np.float32(3), 8), y, 8)
    assert y.tolist() == [6] * 8


def test_read_only_output_is_an_error_and_stays_as_it_was():
    y = np.frombuffer(bytes(32), np.float32)
    with pytest.raises(ascendkit.KernelError, match="argument y, which is read-only"):
        double[1](ramp(), y, 8)
    assert not y.any()


def test_aliased_arguments_share_their_bytes():
    x = ramp(12)
    double[1](x[:8], x[4:], 8)
    assert x.tolist() == [0, 1, 2, 3, *range(0, 16, 2)]


def test_strided_aliases_are_refused():
    x = ramp(16)
    with pytest.raises(ValueError, match="'x' is not contiguous and shares memory with 'y'"):
        double[1](x[::2], x, 8)


def test_empty_arrays():
    assert launch(double, zeros(0), zeros(0), 0).findings == []
    assert "out-of-bounds" in codes(launch(double, zeros(0), zeros(8), 8))


class FakeTorchTensor:
    """The part of torch.Tensor that the kit uses."""

    def __init__(self, array, device="cpu"):
        self.dtype = f"torch.{array.dtype}"
        self.device = type("Device", (), {"type": device})()
        self.detach = lambda: self
        self.numpy = lambda: array


def test_tensors_are_written_in_place():
    y = zeros(8)
    double[1](FakeTorchTensor(ramp()), FakeTorchTensor(y), 8)
    np.testing.assert_array_equal(y, 2 * ramp())


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        (([1.0] * 8, zeros(8), 8), TypeError, "'x' is a list"),
        ((None, zeros(8), 8), TypeError, "'x' is a NoneType"),
        ((zeros(8, complex), zeros(8), 8), TypeError, "'x' has type complex128"),
        ((zeros(8, object), zeros(8), 8), TypeError, "'x' has type object"),
        ((FakeTorchTensor(ramp(), "npu"), zeros(8), 8), TypeError, "takes CPU tensors"),
        ((ramp(), zeros(8), 2**31), OverflowError, "numpy.int64"),
        ((ramp(), zeros(8), 8.0), TypeError, "integer"),
        ((ramp(), zeros(8)), TypeError, "double: missing a required argument: 'count'"),
        ((3, zeros(8), 8), TypeError, "takes an array argument"),
        ((ramp(), zeros(8, np.int32), 8), ascendkit.KernelError, "float32 and dst is int32"),
    ],
)
def test_wrong_arguments(arguments, error, cause):
    with pytest.raises(error, match=cause):
        double[1](*arguments)


@pytest.mark.parametrize("cores", [0, -1, 41])
def test_wrong_number_of_cores(cores):
    with pytest.raises(ValueError, match="910B3 has 40 Vector cores"):
        double[cores](ramp(), zeros(8), 8)


def test_an_unnamed_platform_is_the_default_until_a_launch_needs_pyascs():
    kernel = asc.jit(lambda: None)
    with ascendkit.Device() as device:
        asc.runtime.config.set_platform("Model")
        kernel[40]()
        kernel[48]()
    assert [report.device for report in device.launches] == ["910B3", "910B1"]
    with ascendkit.Device("910B3"):
        asc.runtime.config.set_platform("Model")
        with pytest.raises(ValueError, match="910B3 has 40"):
            kernel[48]()


def test_misuse_of_the_launch_syntax():
    with pytest.raises(TypeError, match="must be an integer"):
        double[1.5]
    with pytest.raises(RuntimeError, match=r"double\[cores\]"):
        double(ramp(), zeros(8), 8)
    with pytest.raises(RuntimeError, match="only inside a kernel"):
        asc.get_block_idx()
    with pytest.raises(RuntimeError, match="cannot launch another"):
        run(lambda: double[1](ramp(), zeros(8), 8))
    with pytest.raises(TypeError, match="no option autosync"):
        asc.jit(autosync=False)(ramp)


def test_an_exception_keeps_its_line_while_other_cores_wait():
    def kernel():
        if asc.get_block_idx() == 2:
            raise KeyError("mine")
        asc.sync_all()

    with pytest.raises(KeyError, match="mine") as caught:
        run(kernel, cores=4)
    last = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (last.filename, last.lineno) == (__file__, line_of(kernel, "raise"))


CELL = """
@asc.jit
def kernel(y: asc.GlobalAddress):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    for i in range(-3, -2):
        out.set_value(0, i // 2)
        out.set_value(8, 0)
"""


@pytest.mark.parametrize("keeps_source", [True, False], ids=["notebook", "exec"])
def test_a_kernel_without_a_file(keeps_source, monkeypatch):
    name = f"<cell-{keeps_source}>"
    if keeps_source:
        monkeypatch.setitem(linecache.cache, name, (len(CELL), None, CELL.splitlines(True), name))
    names = {"asc": asc}
    exec(compile(CELL, name, "exec"), names)
    y = zeros(8, np.int32)
    (finding,) = launch(names["kernel"], y).errors
    assert (finding.code, finding.file, finding.line, y[0]) == ("out-of-bounds", name, 8, -1)


def test_two_threads_in_the_middle_of_one_kernel():
    meeting = threading.Barrier(2, timeout=60)

    @asc.jit
    def kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, count: int):
        meeting.wait()
        double(x, y, count)
        meeting.wait()

    def work(part, count):
        y = zeros(count)
        report = launch(kernel, ramp(count), y, count, part=part)
        return report.device, report.findings, y.tolist()

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(work, ["910B1", "950PR"], [8, 16]))
    assert results == [("910B1", [], [*range(0, 16, 2)]), ("950PR", [], [*range(0, 32, 2)])]


def test_a_tensor_without_memory_is_named_where_it_is_used():
    def body():
        asc.GlobalTensor().get_value(0)

    with pytest.raises(ValueError, match="this GlobalTensor has no memory yet") as raised:
        run(body)
    assert "body" in [entry.name for entry in raised.traceback]
    with pytest.raises(AttributeError, match="get_valve"):
        run(lambda: asc.GlobalTensor().get_valve(0))


def test_a_tensor_can_be_had_as_an_array_without_an_access():
    seen = []

    def kernel(x):
        tile = asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 16)
        asc.duplicate(tile, 7, 16)
        seen.extend([np.asarray(tile[8:]), np.asarray(gm(x)[2:])])
        asc.duplicate(tile, 8, 16)

    assert run(kernel, np.arange(4, dtype=np.int32)).instructions <= 3
    assert [array.tolist() for array in seen] == [[7] * 8, [2, 3]]


def test_device_info_counts_the_cores_of_the_part():
    runtime = asc.lib.runtime
    modules, cores = runtime.support.DeviceModuleType, runtime.DeviceInfoType.INFO_TYPE_CORE_NUM
    with ascendkit.Device("910B3"):
        assert runtime.device_info(modules.RT_MODULE_TYPE_VECTOR_CORE, cores) == 40
        assert runtime.device_info(modules.RT_MODULE_TYPE_AICORE, cores) == 20
    with pytest.raises(NotImplementedError, match="AICPU is not modelled"):
        runtime.device_info(modules.RT_MODULE_TYPE_AICPU, cores)
