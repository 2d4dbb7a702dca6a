"""What the device's compiler adds to C++, and what findings say about it."""

import ml_dtypes
import numpy as np
import pytest

import ascendkit
from tests.cpp.support import HELPERS, kernels
from tests.support import codes, launch, zeros

SOURCE = r"""
int visits = 10;

KERNEL own_globals(__gm__ int32_t* out) {
    visits += GetBlockIdx() + 1;
    out[16 * block_idx] = visits;
    out[16 * block_idx + 1] = block_num;
}

extern "C" __global__ __mix__(1, 2) void who(__gm__ int32_t* out) {
    if ASCEND_IS_AIC {
        out[0] = __NPU_ARCH__;
    }
    if ASCEND_IS_AIV {
        out[16 + 16 * GetSubBlockIdx()] = 100 + GetBlockIdx();
    }
}

__aicore__ inline void Mark(GM_ADDR out) {
    Gm<int32_t>(out).SetValue(g_coreType == AIC ? 0 : 16 + 16 * GetSubBlockIdx(), 1);
}
__aicore__ inline void Multiply(bool really) {
    LocalTensor<float> c;
    LocalTensor<half> a, b;
    if (really) Mmad(c, a, b, MmadParams());
}
extern "C" __global__ __cube__ void marked_cube(GM_ADDR out) { Mark(out); }
extern "C" __global__ __aicore__ void plain(GM_ADDR out) { Mark(out); }
extern "C" __global__ __aicore__ void multiplies(GM_ADDR out) { Multiply(false); Mark(out); }
extern "C" __global__ __aicore__ void does_both(GM_ADDR out) {
    TQue<TPosition::VECIN, 1> queue;
    Multiply(false);
    Mark(out);
}
extern "C" __global__ __aicore__ void stated(GM_ADDR out) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
    Mark(out);
}

KERNEL short_floats(__gm__ half* halves, __gm__ bfloat16_t* brains, float value) {
    halves[0] = value;
    halves[1] = halves[0] * half(2);
    brains[0] = value;
    brains[1] = float(brains[0]) * 2;
}

KERNEL strided(GM_ADDR x, GM_ADDR y, uint32_t gap) {
    auto tile = Ub(0, 16);
    DataCopyParams params{2, 1, 0, 0};
    params.srcStride = gap;
    DataCopy(tile, Gm(x), params);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(y), tile, 16);
}

KERNEL declared(__gm__ float* out, int count) {
    __ubuf__ float table[8], spare[8];
    for (int i = 0; i < count; ++i) table[i] = i * i;  // fills the table
    spare[0] = table[3];
    out[0] = spare[0] + table[7];
}

KERNEL prints(GM_ADDR x) {
    printf("block %d of %u: %f %s\n", GetBlockIdx(), GetBlockNum(), half(1.5), "done");
    AscendC::printf("%x\n", 255);
    DumpTensor(Gm(x), 7, 4);
}

KERNEL raw_gm(__gm__ int32_t* x, int at) {
    x[at] = x[0] + 1;  // a raw store
}

KERNEL raw_ub(GM_ADDR x, __gm__ float* y, int how) {
    auto tile = Ub(0, 8);
    DataCopy(tile, Gm(x), 8);
    __ubuf__ float* raw = (__ubuf__ float*)tile.GetPhyAddr();
    if (how == 2) {
        SetFlag<HardEvent::MTE2_S>(0);
        WaitFlag<HardEvent::MTE2_S>(0);
    }
    y[0] = how == 0 ? tile.GetValue(5) : raw[5];  // a read of UB
}

KERNEL polls(__gm__ volatile int32_t* flag) {
    if (GetBlockIdx() == 1) flag[0] = 1;
    while (flag[0] == 0) {}
}

KERNEL wraps(GM_ADDR x, int32_t row, int32_t stride) {
    Gm(x).SetValue(row * stride, 1.0f);  // the offset wraps
}

struct Copier {
    __aicore__ void Init() { pipe.InitBuffer(staging, 256); }
    __aicore__ void Store(GM_ADDR y) {
        DataCopy(Gm(y), staging.Get<float>(), 64);  // the early store
    }
    __aicore__ void Run(GM_ADDR x, GM_ADDR y) {
        DataCopy(staging.Get<float>(), Gm(x), 64);  // the load
        Store(y);  // the helper's caller
    }
    TPipe pipe;
    TBuf<> staging;
};

KERNEL races(GM_ADDR x, GM_ADDR y) {
    Copier copier;
    copier.Init();
    copier.Run(x, y);  // the kernel's line
}

KERNEL waived(GM_ADDR x, GM_ADDR y) {
    Copier copier;
    copier.Init();
    copier.Run(x, y);  // ascendkit: ignore[race] on purpose
}

KERNEL too_much(GM_ADDR source, int count) {
    LocalTensor<float> little(TPosition::VECIN, 0, 8);
    DataCopy(little, Gm(source), count);
}

KERNEL placed(__gm__ uint32_t* out) {
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, Std::make_tuple(1024, 64), Std::make_tuple(4096u, 128));
    auto first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    out[0] = first.GetPhyAddr();
    out[1] = second.GetPhyAddr();
    out[2] = second.GetSize();
    queue.FreeTensor(first);
    queue.FreeTensor(second);
    pipe.DestroyWithoutPipeAll();
}

KERNEL unset(GM_ADDR x) {
    LocalTensor<float> nothing;
    DataCopy(nothing, Gm(x), 8);
}

KERNEL many_tensors(GM_ADDR x, GM_ADDR y) {
    auto kept = Ub(0, 8);
    DataCopy(kept, Gm(x), 8);
    for (int i = 0; i < 25000; ++i) Gm(x);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(y), kept, 8);
}
"""
LIB = kernels(HELPERS + SOURCE)


def test_globals_are_each_cores_own_and_start_afresh():
    for _ in range(2):
        out = zeros((3, 16), np.int32)
        assert codes(launch(LIB.own_globals, out, cores=3)) == []
        assert out[:, :2].tolist() == [[11, 3], [12, 3], [13, 3]]


@pytest.mark.parametrize(("part", "architecture"), [("910B3", 2201), ("950PR", 3510)])
def test_each_kind_of_core_gets_its_own_branch(part, architecture):
    out = zeros((3, 16), np.int32)
    assert codes(launch(LIB.who, out, part=part)) == []
    assert out[:, 0].tolist() == [architecture, 100, 101]


@pytest.mark.parametrize(
    ("name", "cube_and_vectors"),
    [
        ("marked_cube", [1, 0, 0]),
        ("plain", [0, 1, 0]),
        ("multiplies", [1, 0, 0]),
        ("does_both", [1, 1, 1]),
        ("stated", [1, 1, 0]),
    ],
)
def test_a_kernels_cores_are_stated_or_inferred(name, cube_and_vectors):
    out = zeros((3, 16), np.int32)
    launch(LIB.kernel(name), out)
    assert out[:, 0].tolist() == cube_and_vectors


@pytest.mark.parametrize("value", [1.00390625, 1.01171875, -3.14159, 1e-7])
def test_short_floats_round_as_numpys_do(value):
    halves, brains = zeros(2, np.float16), zeros(2, ml_dtypes.bfloat16)
    launch(LIB.short_floats, halves, brains, value)
    for array in (halves, brains):
        rounded = float(np.float32(value).astype(array.dtype))
        assert array.tolist() == [rounded, 2 * rounded]


def test_a_field_has_the_devices_width():
    x, y = np.arange(64, dtype=np.float32), zeros(16)
    assert codes(launch(LIB.strided, x, y, 65536 + 2)) == []
    assert y.tolist() == [*range(8), *range(24, 32)]


def test_an_array_declared_in_ub_is_checked():
    out = zeros(1)
    assert codes(launch(LIB.declared, out, 8)) == []
    assert out[0] == 9 + 49
    assert "uninitialized-read" in codes(launch(LIB.declared, out, 7))
    (finding,) = launch(LIB.declared, out, 17).findings
    assert (finding.code, finding.line) == ("out-of-bounds", LIB.line_of("fills the table"))
    assert "array " in finding.message


def test_printing(capsys):
    launch(LIB.prints, np.array([4, 5, 6, 7.5], np.float32))
    first, second, *dump = capsys.readouterr().out.splitlines()
    assert (first, second) == ("block 0 of 1: 1.500000 done", "ff")
    assert "7.5" in dump[-1]


def test_raw_accesses_to_gm_are_instructions():
    x = np.array([4, 0], np.int32)
    report = launch(LIB.raw_gm, x, 1)
    assert (codes(report), x.tolist(), report.instructions) == ([], [4, 5], 2)
    (past,) = launch(LIB.raw_gm, x, 2).findings
    assert (past.code, past.line) == ("out-of-bounds", LIB.line_of("a raw store"))
    assert "argument x" in past.message
    assert "race" in codes(launch(LIB.raw_gm, x, 1, cores=2))


@pytest.mark.parametrize(("how", "expected"), [(0, []), (1, ["race"]), (2, [])])
def test_only_a_tensors_accessor_is_synchronised_automatically(how, expected):
    y = zeros(1)
    report = launch(LIB.raw_ub, np.arange(8, dtype=np.float32), y, how)
    assert (codes(report), y[0]) == (expected, 5)


def test_automatic_flags_can_be_turned_off():
    manual = kernels(HELPERS + SOURCE, auto_sync=False)
    (race,) = launch(manual.raw_ub, zeros(8), zeros(1), 0).findings
    assert (race.code, race.line) == ("race", LIB.line_of("a read of UB"))


def test_a_core_that_polls_gm_lets_the_others_run():
    assert launch(LIB.polls, zeros(1, np.int32), cores=2).completed


def test_an_int32_offset_that_wraps_is_a_warning():
    assert codes(launch(LIB.wraps, zeros(8), 2, 3)) == []
    (finding,) = launch(LIB.wraps, zeros(8), 65536, 65536).findings
    assert (finding.severity, finding.line) == ("warning", LIB.line_of("the offset wraps"))
    assert "`*`" in finding.message


def test_a_race_has_cpp_names_a_cpp_fix_and_its_callers():
    (race,) = launch(LIB.races, zeros(64), zeros(64)).findings
    assert race.line == LIB.line_of("the early store")
    assert race.notes[0].site.line == LIB.line_of("the load")
    callers = [LIB.line_of("the helper's caller"), LIB.line_of("the kernel's line")]
    assert [site.line for site in race.site.callers] == callers
    assert "DataCopy (AIV0 MTE3) reads bytes 0 to 255 of TBuf staging" in race.message
    assert "AscendC::SetFlag<AscendC::HardEvent::MTE2_MTE3>(0)" in race.fix


def test_a_comment_on_a_caller_waives_a_finding():
    report = launch(LIB.waived, zeros(64), zeros(64))
    assert (report.findings, [each.waiver.reason for each in report.waived]) == ([], ["on purpose"])


def test_findings_name_variables_and_parameters():
    (local,) = launch(LIB.too_much, zeros(16), 16).findings
    assert local.message.startswith("DataCopy: dst needs 64 bytes from byte 0 of tensor little")
    assert "DataCopyPad" in local.fix
    (remote,) = launch(LIB.too_much, zeros(4), 8).findings
    assert "argument source" in remote.message


def test_a_queue_may_be_given_its_addresses():
    out = zeros(3, np.uint32)
    assert codes(launch(LIB.placed, out, part="950PR")) == []
    assert out.tolist() == [1024, 4096, 32]


def test_a_tensor_without_memory_is_a_finding():
    (finding,) = launch(LIB.unset, zeros(8)).findings
    assert "before it has been given memory" in finding.message


def test_a_tensor_in_use_outlives_the_collection_of_the_others():
    x, y = np.arange(8, dtype=np.float32), zeros(8)
    assert codes(launch(LIB.many_tensors, x, y)) == []
    np.testing.assert_array_equal(y, x)


def test_a_profile_has_the_cpp_lines(tmp_path):
    with ascendkit.Device(check="warn", profile=tmp_path) as device:
        LIB.races[1](zeros(64), zeros(64))
    assert "DataCopy(Gm(y), staging.Get<float>(), 64)" in device.summary()
    assert "DataCopy" in (tmp_path / "trace.json").read_text()
