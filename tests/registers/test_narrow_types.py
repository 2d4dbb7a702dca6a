"""Every code of each narrow type through a register, a copy and the Cube, from C++."""

import ml_dtypes
import numpy as np
import pytest

import ascendkit
from ascendkit.isa import dtypes
from tests.registers.harness import BYTES, Functions
from tests.vector.test_narrow_types import TABLES

SOURCE = """
template <RoundMode mode>
constexpr CastTrait trait = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, mode};

template <class T>
__aicore__ void Copied(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    auto tile = LocalTensor<uint8_t>(TPosition::VECCALC, 0, 256).ReinterpretCast<T>();
    DataCopy(tile, xGm, tile.GetSize());
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(yGm, tile, {1, 250, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
}

template <class T, TPosition position>
__aicore__ LocalTensor<T> At(uint32_t address, uint32_t bytes) {
    return LocalTensor<uint8_t>(position, address, bytes).template ReinterpretCast<T>();
}

// A, B and their scales are each one row of fractals, for a product of 16 x 16 x 64.
template <class T, class InL0, uint16_t fractals>
__aicore__ void Scaled(GM_ADDR operands, __gm__ float* c) {
    GlobalTensor<uint8_t> source;
    GlobalTensor<float> result;
    source.SetGlobalBuffer(operands);
    result.SetGlobalBuffer(c);
    DataCopy(At<uint8_t, TPosition::A1>(0, 2112), source, 2112);
    PipeBarrier<PIPE_ALL>();
    auto a = At<InL0, TPosition::A2>(0, 1024), b = At<InL0, TPosition::B2>(0, 1024);
    LoadData2DParamsV2 block(0, 0, 1, fractals, 1, 1, false, 0);
    LoadData2DMxParams scales{0, 0, 1, 1, 1, 1};
    LoadData(a, At<T, TPosition::A1>(0, 1024), At<fp8_e8m0_t, TPosition::A1>(2048, 32), block,
             scales);
    LoadData(b, At<T, TPosition::B1>(1024, 1024), At<fp8_e8m0_t, TPosition::B1>(2080, 32), block,
             scales);
    PipeBarrier<PIPE_ALL>();
    auto tile = At<float, TPosition::CO1>(0, 1024);
    MmadMx(tile, a, b, MmadParams(16, 16, 64, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    Fixpipe(result, tile, FixpipeParamsV220(16, 16, 16, 16, false));
    PipeBarrier<PIPE_ALL>();
}
"""
NAMES = {
    dtypes.float8_e4m3fn: ("fp8_e4m3fn_t", "float", "RINT"),
    dtypes.float8_e5m2: ("fp8_e5m2_t", "float", "RINT"),
    dtypes.hifloat8: ("hifloat8_t", "half", "ROUND"),
    dtypes.float8_e8m0fnu: ("fp8_e8m0_t", "bfloat16_t", "RINT"),
    dtypes.float4_e2m1: ("fp4x2_e2m1_t", "bfloat16_t", "RINT"),
    dtypes.float4_e1m2: ("fp4x2_e1m2_t", "bfloat16_t", "RINT"),
    dtypes.int4: ("int4x2_t", "half", "RINT"),
}
SCALED = {
    dtypes.float8_e4m3fn: "fp8_e4m3fn_t, mx_fp8_e4m3_t, 2",
    dtypes.float8_e5m2: "fp8_e5m2_t, mx_fp8_e5m2_t, 2",
    dtypes.float4_e2m1: "fp4x2_e2m1_t, fp4x2_e2m1_t, 1",
    dtypes.float4_e1m2: "fp4x2_e1m2_t, fp4x2_e1m2_t, 1",
}
function = Functions(
    SOURCE
    + "".join(
        f"__global__ __vector__ void copy_{dtype}(GM_ADDR x, GM_ADDR y)"
        f"{{ Copied<{name}>(x, y); }}\n"
        for dtype, (name, _, _) in NAMES.items()
    )
    + "".join(
        f"__global__ __cube__ void mx_{dtype}(GM_ADDR x, float* c) {{ Scaled<{types}>(x, c); }}"
        for dtype, types in SCALED.items()
    )
)


def there_and_back(dtype, name, wide, mode):
    """Widens 256 bytes of codes into `y`, and puts their codes after those 1,024 bytes."""
    lanes = 64 if wide == "float" or dtype.packing == 2 else 128
    load, store = ("UNPACK4_B8", "PACK4_B32") if lanes == 64 else ("UNPACK_B8", "PACK_B16")
    body = f"""auto& codes = (RegTensor<{name}>&)a;
        for (int i = 0; i < 256 / {lanes}; ++i) {{
            LoadAlign<T, LoadDist::DIST_{load}>(a, x + i * {lanes});
            Cast<U, {name}, trait<RoundMode::UNKNOWN>>(r, codes, all);
            StoreAlign(y + i * 256 / sizeof(U), r, all);
            Cast<{name}, U, trait<RoundMode::CAST_{mode}>>(codes, r, all);
            StoreAlign<T, StoreDist::DIST_{store}>((__ubuf__ T*)y + 1024 + i * {lanes}, a, all);
        }}"""
    return function(body, "uint8_t", wide)


CASTS = {dtype: there_and_back(dtype, *names) for dtype, names in NAMES.items()}
CODES = np.arange(256, dtype=np.uint8)


def numbers_in(codes, dtype):
    each = np.stack([codes & 15, codes >> 4], -1) if dtype.packing == 2 else codes[..., None]
    return np.array(TABLES[dtype], np.float64)[each].reshape(*codes.shape[:-1], -1)


@pytest.mark.parametrize("dtype", NAMES, ids=str)
def test_a_register_cast_reads_every_code_and_writes_it_back(dtype):
    y, report = CASTS[dtype](np.resize(CODES, BYTES))
    assert report.findings == []
    expected = numbers_in(CODES, dtype)
    if dtype is dtypes.float8_e8m0fnu:
        expected[0] = 0  # The library moves the code into an exponent field.
    np.testing.assert_array_equal(y[: expected.size].astype(np.float64), expected)
    finite = np.isfinite(expected).reshape(256, -1).all(axis=1)
    np.testing.assert_array_equal(y.view(np.uint8)[1024:1280][finite], CODES[finite])


@pytest.mark.parametrize("dtype", NAMES, ids=str)
def test_a_copy_keeps_every_code(dtype):
    y = np.zeros(256, np.uint8)
    with ascendkit.Device("950PR"):
        getattr(function.library, f"copy_{dtype}")[1](CODES[::-1].copy(), y)
    np.testing.assert_array_equal(y, np.r_[CODES[::-1][:250], [0] * 6])


@pytest.mark.parametrize("dtype", SCALED, ids=str)
def test_an_mx_product_of_every_finite_code(dtype):
    random, depth = np.random.default_rng(0), 64 // dtype.packing
    finite = CODES[np.isfinite(numbers_in(CODES, dtype)).reshape(256, -1).all(axis=1)]
    a, b = (random.permutation(np.resize(finite, 16 * depth)).reshape(16, depth) for _ in "ab")
    scales = random.integers(120, 135, (2, 16, 2), np.uint8)
    fractals = [np.resize(each.reshape(16, -1, 32).swapaxes(0, 1), 1024) for each in (a, b)]
    c = ascendkit.empty((16, 16), np.float32)
    with ascendkit.Device("950PR"):
        getattr(function.library, f"mx_{dtype}")[1](np.r_[*fractals, scales.ravel()], c)
    factors = scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float64).repeat(32, axis=2)
    left, right = numbers_in(np.stack([a, b]), dtype) * factors
    assert (abs(c - left @ right.T) <= 1e-5 * abs(left) @ abs(right).T).all()
