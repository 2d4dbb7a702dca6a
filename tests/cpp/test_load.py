"""`ascendkit.load`."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascendkit
from ascendkit.cpp.errors import BuildError
from ascendkit.tiling import tune
from tests.cpp.support import kernels, need_compiler
from tests.support import codes, launch, zeros

LIB = kernels(r"""
template <class T>
__aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, T factor, uint32_t count) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, count * sizeof(T));
    pipe.InitBuffer(out, 1, count * sizeof(T));
    GlobalTensor<T> xs, ys;
    xs.SetGlobalBuffer((__gm__ T*)x + count * GetBlockIdx());
    ys.SetGlobalBuffer((__gm__ T*)y + count * GetBlockIdx());
    auto tile = in.AllocTensor<T>();
    DataCopy(tile, xs, count);
    in.EnQue(tile);
    tile = in.DeQue<T>();
    auto result = out.AllocTensor<T>();
    Muls(result, tile, factor, count);
    in.FreeTensor(tile);
    out.EnQue(result);
    result = out.DeQue<T>();
    DataCopy(ys, result, count);
    out.FreeTensor(result);
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, float factor, uint32_t count) {
    Scale<float>(x, y, factor, count);
}

template <class T, int factor>
__global__ __aicore__ void times(GM_ADDR x, GM_ADDR y) { Scale<T>(x, y, factor, 64); }

struct Inner { uint8_t flag; double ratio; };
struct Settings { uint16_t rows; Inner inner; half scale[2][3]; bfloat16_t bias; int64_t last; };

namespace ops {
__global__ __aicore__ void typed(__gm__ int64_t* out, int8_t small, bool flag, half value,
                                 Settings settings, GM_ADDR optional) {
    int64_t seen[] = {small, flag, int64_t(value * 4), settings.last, optional == nullptr,
                      int64_t(settings.scale[1][2]), int64_t(settings.inner.ratio)};
    for (int i = 0; i < 7; ++i) out[i] = seen[i];
}
}

extern "C" __global__ __aicore__ void measure(GM_ADDR tensors) {
    ListTensorDesc list(tensors);
    for (uint32_t i = 0; i < list.GetSize(); ++i) {
        uint64_t shape[2];
        TensorDesc<int32_t> each;
        each.SetShapeAddr(shape);
        list.GetDesc(each, i);
        list.GetDataPtr<int32_t>(i)[0] += 10 * each.GetShape(0) + each.GetShape(1);
    }
}

extern "C" __global__ __aicore__ void put(__gm__ int32_t* out, int at) {
    for (int i = 0; i < 200; ++i) out[at] += 1;
}

extern "C" __global__ __aicore__ void both_ways(GM_ADDR x) {
    Scale<float>(x, x, 2, 64);
    PipeBarrier<PIPE_ALL>();
    ((__gm__ float*)x)[1] += 10;
    PipeBarrier<PIPE_ALL>();
    Scale<float>(x, x, 2, 64);
}

extern "C" __global__ __aicore__ void scratch(GM_ADDR x, GM_ADDR y, GM_ADDR workspace) {
    SetSysWorkspace(workspace);
    *(__gm__ float*)GetUserWorkspace(workspace) = *(__gm__ float*)x;
    *(__gm__ float*)y = *(__gm__ float*)(workspace + RESERVED_WORKSPACE);
}
""")


def ramp(count, dtype=np.float32):
    return np.arange(count).astype(dtype)


def test_a_kernel_takes_arrays_and_numbers():
    x, y = ramp(128), zeros(128)
    report = launch(LIB.scale, x, y, 2.5, 64, cores=2)
    assert report.findings == []
    np.testing.assert_array_equal(y, x * 2.5)


def test_a_list_of_arrays_is_a_tensor_list():
    arrays = [np.full(shape, 100, np.int32) for shape in ((2, 3), (4, 1), (1, 9))]
    with ascendkit.Device(check="warn"):
        LIB.measure[1](arrays)
    assert [array[0, 0] for array in arrays] == [123, 141, 119]


def test_a_profile_shows_the_arguments(tmp_path):
    with ascendkit.Device(profile=True) as device:
        LIB.scale[1](ramp(64).reshape(8, 8), zeros(64), 2.5, 64)
    page = device.write_profile(tmp_path).read_text(encoding="utf-8")
    assert "float32[8, 8]" in page


def test_arrays_as_they_come():
    x, wide = ramp(64, ">f4"), zeros(128)
    x.flags.writeable = False
    launch(LIB.scale, x, wide[::2], 2, 64)
    assert wide.reshape(64, 2).tolist() == [[2 * n, 0] for n in range(64)]
    launch(LIB.scale, wide, wide, 0.5, 128)
    np.testing.assert_array_equal(wide[::2], x)
    assert codes(launch(LIB.scale, wide, x, 2, 64)) == ["constraint"]


@pytest.mark.parametrize("length", [64, 1 << 20])
def test_copies_and_raw_accesses_see_each_others_bytes(length):
    x, expected = ramp(length), ramp(length)
    expected[:64] *= 4
    expected[1] += 20
    launch(LIB.both_ways, x)
    np.testing.assert_array_equal(x, expected)


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    x, y = torch.arange(64.0), torch.zeros(64)
    launch(LIB.scale, x, y, 3, 64)
    assert torch.equal(y, 3 * x)


def test_unwritten_bytes_are_followed_across_launches():
    middle, y = ascendkit.empty(128), zeros(128)
    launch(LIB.scale, ramp(64), middle, 1, 64)
    assert codes(launch(LIB.scale, middle, y, 1, 64)) == []
    assert codes(launch(LIB.scale, middle, y, 1, 128)) == ["uninitialized-read"]


def test_an_instance_of_a_template():
    x, y = ramp(64, np.float16), zeros(64, np.float16)
    launch(LIB.kernel("times<half, 3>"), x, y)
    np.testing.assert_array_equal(y, 3 * x)


def settings():
    value = np.zeros(1, LIB.dtype("Settings"))
    value["last"], value["scale"][0, 1, 2], value["inner"]["ratio"] = -(2**40), 6, 7.5
    return value


def test_a_structs_type_has_the_layout_of_c():
    inner = np.dtype([("flag", "u1"), ("ratio", "f8")], align=True)
    fields = [("rows", "u2"), ("inner", inner), ("scale", "f2", (2, 3)), ("bias", "bfloat16")]
    found = LIB.dtype("Settings")
    assert found == np.dtype([*fields, ("last", "i8")], align=True)


def test_each_kind_of_parameter():
    out = zeros(7, np.int64)
    launch(LIB.kernel("ops::typed"), out, -5, True, 1.25, settings(), None)
    assert out.tolist() == [-5, 1, 5, -(2**40), 1, 6, 7]


@pytest.mark.parametrize(
    ("place", "value", "error", "words"),
    [
        (0, zeros(7, np.int32), TypeError, "'out' points to int64, but the array holds int32"),
        (0, [0] * 7, TypeError, "'out' is a pointer"),
        (1, 128, OverflowError, "'small' is 128, which does not fit"),
        (1, 1.0, TypeError, "'small' is of type int8, not float"),
        (3, "1", TypeError, "'value' is of type float16, not str"),
        (4, zeros(3), TypeError, "'settings' is a struct of 48 bytes, not 12 bytes"),
        (5, np.array([None]), TypeError, "'optional' holds Python objects"),
        (6, 0, TypeError, "takes 6 arguments"),
    ],
)
def test_arguments_are_checked_before_the_launch(place, value, error, words):
    arguments = [zeros(7, np.int64), 1, True, 1.0, settings(), None]
    arguments[place : place + 1] = [value]
    with ascendkit.Device() as device, pytest.raises(error, match=words):
        LIB.kernel("ops::typed")[1](*arguments)
    assert device.launches == []


def test_a_wrong_name_or_launch_says_what_would_work():
    with pytest.raises(AttributeError, match="no kernel scales; its kernels are: scale, times"):
        _ = LIB.scales
    with pytest.raises(AttributeError, match="is a template"):
        _ = LIB.times
    with pytest.raises(TypeError, match=r"launch it with \[blocks\]"):
        LIB.put(zeros(1), 0)
    with pytest.raises(ValueError, match="launched on 0 cores"):
        LIB.put[0](zeros(1, np.int32), 0)
    with pytest.raises(FileNotFoundError):
        ascendkit.load("no such file.cpp")


def test_the_users_workspace_follows_the_systems():
    y = zeros(1)
    report = launch(LIB.scratch, ramp(2)[1:], y, ascendkit.empty((16 << 20) + 4, np.uint8))
    assert (codes(report), y[0]) == ([], 1)


def test_threads_have_their_own_devices_and_may_share_an_array():
    out = zeros(4, np.int32)
    kernel = LIB.put
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda at: launch(kernel, out, at), range(4)))
    assert out.tolist() == [200] * 4
    assert [report.instructions for report in reports] == [400] * 4


def put_first(kernel):
    out = zeros(1, np.int32)
    kernel[1](out, 0)
    assert out[0] == 200


def test_a_kernel_survives_pickling_and_a_fork():
    put_first(pickle.loads(pickle.dumps(LIB.put)))
    put_first(LIB.put)
    worker = multiprocessing.get_context("fork").Process(target=put_first, args=[LIB.put])
    worker.start()
    worker.join()
    assert worker.exitcode == 0
    put_first(LIB.put)


def test_tune_ranks_launches_and_rejects_faulty_ones():
    x, y = ramp(16384), zeros(16384)
    shapes = [(1, 16384), (8, 2048), (9, 2048)]
    ranking = tune(lambda shape: LIB.scale[shape[0]](x, y, 2, shape[1]), shapes)
    assert [trial.candidate for trial in ranking.trials] == [(8, 2048), (1, 16384), (9, 2048)]
    assert "out-of-bounds" in ranking.trials[-1].rejection


OPERATOR = {
    "op_host/shift_tiling.h": """
#include "register/op_def_registry.h"
constexpr int32_t MOST_AXES = 3;
namespace optiling {
BEGIN_TILING_DATA_DEF(Limits)
TILING_DATA_FIELD_DEF(uint8_t, high);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(LimitsOp, Limits)

BEGIN_TILING_DATA_DEF(ShiftTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF_ARR(int64_t, MOST_AXES, steps);
TILING_DATA_FIELD_DEF_STRUCT(Limits, limits);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Shift, ShiftTiling)
}
""",
    "op_kernel/shift.cpp": """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void shift(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_WITH_STRUCT(ShiftTiling, again, tiling);
    GET_TILING_DATA_MEMBER(ShiftTiling, limits, limits, tiling);
    auto values = (__gm__ DTYPE_X*)x;
    if (TILING_KEY_IS(1)) {
        values[0] = 1;
    } else if (TILING_KEY_IS(2)) {
#if ORIG_DTYPE_X == DT_INT16
        if (likely(data.count)) values[data.count] = again.steps[2] + limits.high;
#endif
    }
}
""",
    "plain.cpp": """
#include "kernel_operator.h"
struct Narrow { int16_t value; };
struct Wide { int64_t unused, value; };
extern "C" __global__ __aicore__ void pick(__gm__ int64_t* out, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Narrow);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR == 7", Wide);
    GET_TILING_DATA(data, tiling);
    out[0] = data.value;
}
""",
}


@pytest.fixture
def operator(tmp_path):
    need_compiler()
    for name, text in OPERATOR.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_an_operator_as_it_stands_in_its_project(operator):
    file = operator / "op_kernel/shift.cpp"
    lib = ascendkit.load(file, defines={"DTYPE_X": np.int16}, tiling_key=2)
    tiling, x = np.zeros(1, lib.dtype("ShiftTiling")), zeros(4, np.int16)
    tiling["count"], tiling["steps"], tiling["limits"]["high"] = 3, (0, 0, 40), 2
    assert codes(launch(lib.shift, x, None, tiling)) == []
    assert x.tolist() == [0, 0, 0, 42]
    assert "out-of-bounds" in codes(launch(lib.shift, x, None, zeros(1)))


def test_a_missing_key_or_type_is_named(operator):
    with pytest.raises(BuildError, match=r"(?s)defines DTYPE_X.*pass `tiling_key`"):
        ascendkit.load(operator / "op_kernel/shift.cpp")


def test_a_tiling_key_chooses_among_plain_structs(operator):
    out = zeros(1, np.int64)
    launch(ascendkit.load(operator / "plain.cpp", tiling_key=7).pick, out, np.array([1, 9]))
    assert out[0] == 9
