"""The C++ forms: those that Python also has against it, and the others against NumPy."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ascendkit import asc
from ascendkit.isa.vector import arithmetic_cpp, reduction_results, two_results
from tests.cpp.support import kernels
from tests.support import BOTH_ARCHITECTURES, breaks, codes, launch
from tests.vector.harness import BINARY, F16, F32, UNARY, in_ub, random

ROUND, MODE, SELECT, ORDER = asc.RoundMode, asc.CMPMODE, asc.SelMode, asc.ReduceOrder
X, Y = random(256), random(256, seed=1)
BITS = np.unpackbits(Y.view(np.uint8), bitorder="little")[:256].astype(bool)


def ints(tensor, dtype=asc.int32):
    return tensor.reinterpret_cast(dtype)


# Each case works on the float tensors z, x and y, of 256 elements.
TWINS = {
    "Add(z, x, y, 200);": lambda z, x, y: asc.add(z, x, y, 200),
    "z = x * y;": lambda z, x, y: asc.mul(z, x, y, 256),
    "As<int32_t>(z) = As<int32_t>(x) & As<int32_t>(y);": lambda *t: asc.bitwise_and(
        *(ints(each, asc.uint16) for each in t), 512
    ),
    "As<uint8_t>(z) = x < y;": lambda z, x, y: asc.compare(ints(z, asc.uint8), x, y, MODE.LT, 256),
    "Div(z, x, y, bits, 2, {1, 1, 1, 16, 8, 0});": lambda z, x, y: asc.div(
        z, x, y, [0xF0F, 0], 2, BINARY(1, 1, 1, 16, 8, 0)
    ),
    "Exp(z, x, 40, 3, {1, 1, 8, 8});": lambda z, x, y: asc.exp(z, x, 40, 3, UNARY()),
    "SetVectorMask<float>(9); Muls<float, false>(z, x, 3.0f, MASK_PLACEHOLDER, 2, {});": (
        lambda z, x, y: asc.muls(z, x, 3, 9, 2, UNARY())
    ),
    "Axpy(z, x, 0.5f, 99);": lambda z, x, y: asc.axpy(z, x, 0.5, 99),
    "MulAddRelu(z, x, y, 99);": lambda z, x, y: asc.fused_mul_add_relu(z, x, y, 99),
    "Cast(As<half>(z), x, RoundMode::CAST_ODD, 64, 2, {1, 1, 4, 8});": lambda z, x, y: asc.cast(
        ints(z, asc.float16), x, ROUND.CAST_ODD, 128
    ),
    """SetDeqScale(0.01f, 3, true);
    CastDeq<int8_t, int16_t, false>(As<int8_t>(z), As<int16_t>(x), 128);""": (
        lambda z, x, y: (
            asc.set_deq_scale(0.01, 3, True),
            asc.cast_deq(ints(z, asc.int8), ints(x, asc.int16), 128, False),
        )
    ),
    "CompareScalar(As<uint8_t>(z), x, 1.0f, CMPMODE::GE, 128);": lambda z, x, y: asc.compare_scalar(
        ints(z, asc.uint8), x, 1.0, MODE.GE, 128
    ),
    "Select(z, As<uint8_t>(y), x, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 70);": (
        lambda z, x, y: asc.select(z, ints(y, asc.uint8), x, 2, SELECT.VSEL_TENSOR_SCALAR_MODE, 70)
    ),
    """Compare(x, y, CMPMODE::GT, 64, {}); PipeBarrier<PIPE_V>();
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(z, x, y, 1, {});""": lambda *t: asc.max(*t, 64),
    "Duplicate(z, 4.0f, 7, 2, 1, 4);": lambda z, x, y: asc.duplicate(z, 4, 7, 2, 1, 4),
    "CreateVecIndex(z, 5.0f, 100);": lambda z, x, y: asc.create_vec_index(z, 5, 100),
    "Brcb(z, x, 2, {1, 16});": lambda z, x, y: asc.brcb(z, x, 2, asc.BrcbRepeatParams(1, 16)),
    "Copy(z, x, 8, 3, {1, 1, 2, 0});": lambda z, x, y: asc.copy(
        z, x, 8, 3, asc.CopyRepeatParams(1, 1, 2, 0)
    ),
    "uint64_t kept; GatherMask(z, x, 4, false, 0, {1, 2, 8, 0}, kept); Abs(z[64], x, kept);": (
        lambda z, x, y: asc.abs(
            z[64:], x, asc.gather_mask(z, x, 4, False, 0, asc.GatherMaskParams(1, 2, 8, 0))
        )
    ),
    "ReduceDataBlock<ReduceType::MIN>(z, x, 50, 3, 1, 1, 8);": lambda z, x, y: asc.block_reduce_min(
        z, x, 3, 50, 1, 1, 8
    ),
    "BlockReduceSum(z, x, 3, 50, 1, 1, 8);": lambda z, x, y: asc.block_reduce_sum(
        z, x, 3, 50, 1, 1, 8
    ),
    "ReducePairElem<ReduceType::SUM>(z, x, 50, 3, 1, 1, 8);": lambda z, x, y: asc.pair_reduce_sum(
        z, x, 3, 50, 1, 1, 8
    ),
    "ReduceRepeat<ReduceType::MAX>(z, x, bits, 3, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE);": (
        lambda z, x, y: asc.whole_reduce_max(z, x, [0xF0F], 3, 1, 1, 8, ORDER.ORDER_INDEX_VALUE)
    ),
    "ReduceRepeat<ReduceType::SUM>(z, x, 50, 3, 2, 1, 8);": lambda z, x, y: asc.whole_reduce_sum(
        z, x, 50, 3, 2, 1, 8
    ),
    "ReduceMin(z, x, y, 200, true);": lambda *t: asc.reduce_min(*t, 200, True),
    "ReduceSum(z, x, y, 200); z.SetValue(1, GetAccVal<float>());": lambda z, x, y: (
        asc.reduce_sum(z, x, y, 200),
        z.set_value(1, z.get_value(0)),
    ),
    "Transpose(As<half>(z), As<half>(x));": lambda z, x, y: asc.transpose(
        ints(z, asc.float16), ints(x, asc.float16)
    ),
    """uint64_t to[16], from[16];
    for (int row = 0; row < 16; ++row) {
        to[row] = (uint64_t)z[8 * row].GetPhyAddr();
        from[row] = (uint64_t)x[8 * row].GetPhyAddr();
    }
    TransDataTo5HD<float>(to, from, {});""": lambda z, x, y: asc.trans_data_to_5hd(
        *([each[8 * row :] for row in range(16)] for each in (z, x)), asc.TransDataTo5HDParams()
    ),
    "Sort32(z, x, As<uint32_t>(y), 2);": lambda z, x, y: asc.sort32(z, x, ints(y, asc.uint32), 2),
    """uint16_t lengths[4] = {9, 20, 0, 0};
    uint32_t taken[4];
    MrgSort<float, true>(z, MrgSortSrcList(x, y, x, x), lengths, taken, 3, 1);
    Abs(z[128], x, taken[0] + 2 * taken[1]);""": lambda z, x, y: (
        asc.mrg_sort(z, asc.MrgSortSrcList(x.dtype, x, y), asc.MrgSort4Info([9, 20], True, 3)),
        asc.abs(z[128:], x, np.dot([*map(int, asc.get_mrg_sort_result())], [1, 2, 0, 0])),
    ),
}

WORDS, OTHERS = X.view(np.int32), Y.view(np.int32)
PRODUCTS = WORDS[:128].astype(np.int64) * OTHERS[:128]
ON_3510 = {
    "Neg(z, x, 256);": -X,
    "Prelu(z, x, y, 256);": np.where(X < 0, X * Y, X),
    "FusedAbsSub(z, x, y, 256);": abs(X - Y),
    "ExpSub(z, x, y, 256);": np.exp(X - Y),
    "Subs(z, 1.0f, x, 256);": 1 - X,
    "Divs(z, x, y[3], 64, 4, {});": X / Y[3],
    "Subs<BinaryDefaultType, true, FIRST>(z, y[5], x, 256);": Y[5] - X,
    "Maxs(z, x, y[1], 256);": np.maximum(X, Y[1]),
    "Ors(As<uint16_t>(z), As<uint16_t>(x), uint16_t(6), 512);": X.view(np.uint16) | 6,
    "MulsCast(As<half>(z), x, 2.0f, 256);": (2 * X).astype(F16),
    "Truncate<float, RoundMode::CAST_FLOOR>(z, x, 256);": np.floor(X),
    """Duplicate(As<int32_t>(y), 3, 256);
    ShiftRight(As<uint32_t>(z), As<uint32_t>(x), As<int32_t>(y), 256);""": X.view(np.uint32) >> 3,
    "Mull(As<int32_t>(z), As<int32_t>(z[128]), As<int32_t>(x), As<int32_t>(y), 128);": (
        PRODUCTS.view(np.int32).reshape(-1, 2).T.ravel()
    ),
    "Interleave(z, z[128], x, y, 128);": np.column_stack((X, Y)).ravel()[:256],
    "DeInterleave(z, z[128], x, 256);": np.concatenate((X[::2], X[1::2])),
    "Duplicate(z, x[7], 256);": np.full(256, X[7]),
    "Copy(z, x, 256);": X,
    "Compares(As<uint8_t>(z), 1.0f, x, CMPMODE::LT, 256);": np.packbits(X > 1, bitorder="little"),
    "Select(z, As<uint8_t>(y), 2.0f, x, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);": np.where(
        BITS, F32(2), X
    ),
    """Select<BinaryDefaultType, uint8_t>(
        z, As<uint8_t>(y), x, y[9], SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);""": np.where(
        BITS, X, Y[9]
    ),
    """Duplicate(x, -100.0f, 16);
    Exp(z, x, 8);
    Exp<float, EXACT>(z[8], x, 8);""": np.repeat([0, np.exp(F32(-100))], 8).astype(F32),
}

HALF_LIMITS = np.finfo(F16)
ON_2201 = {
    """ShiftRight(As<int32_t>(z), As<int32_t>(x), 4, 64, 4, {}, true);""": np.int32(
        np.floor(WORDS / 16 + 0.5)
    ),
    """WholeReduceMax(y, x, 64, 4, 1, 1, 8);
    float value, index;
    GetReduceMaxMinCount(value, index);
    z.SetValue(0, value);
    z.SetValue(1, index);""": np.array([X.max().view(np.uint32), X.argmax()], np.uint32),
    """using Limits = NumericLimits<half>;
    int at = 0;
    for (half limit : {Limits::Max(), Limits::Lowest(), Limits::Min(), Limits::DeNormMin(),
                       Limits::NegativeInfinity()}) As<half>(z).SetValue(at++, limit);""": F16(
        [HALF_LIMITS.max, HALF_LIMITS.min, HALF_LIMITS.tiny, 2**-24, -np.inf]
    ),
    "NumericLimits<int32_t>::Max(As<int32_t>(z), 8);": np.full(8, 2**31 - 1, np.int32),
}

ODD_COUNT = "Interleave(z, z[128], x, y, 7);"
TRUNCATED_ODDLY = "Truncate<float, RoundMode::CAST_ODD>(z, x, 8);"
NO_SUM_YET = "GetAccVal<float>();"
NEGATION = "Neg(z, x, 8);"
EVERYWHERE = [*TWINS, *ON_2201, ODD_COUNT, TRUNCATED_ODDLY, NO_SUM_YET, NEGATION]
CASES = [*EVERYWHERE, *ON_3510]


def branches(bodies):
    return "\n".join(f"case {CASES.index(body)}: {{ {body} }} break;" for body in bodies)


LIB = kernels(f"""
#include <initializer_list>

template <class T>
LocalTensor<T> As(const LocalTensor<float>& tensor) {{ return tensor.ReinterpretCast<T>(); }}
constexpr BinaryConfig FIRST = {{0}};
constexpr ExpConfig EXACT = {{ExpAlgo::PRECISION_1ULP_FTZ_FALSE}};

__global__ __vector__ void run(__gm__ float* memory, int32_t which) {{
    GlobalTensor<float> all;
    all.SetGlobalBuffer(memory);
    LocalTensor<float> tensors[3];
    for (uint32_t at = 0; at < 3; ++at) {{
        tensors[at] = LocalTensor<float>(TPosition::VECCALC, 1024 * at, 256);
        DataCopy(tensors[at], all[256 * at], 256);
    }}
    auto [z, x, y] = tensors;
    uint64_t bits[2] = {{0xF0F, 0}};
    PipeBarrier<PIPE_ALL>();
    switch (which) {{
{branches(EVERYWHERE)}
#if __NPU_ARCH__ == 3510
{branches(ON_3510)}
#endif
    }}
    PipeBarrier<PIPE_ALL>();
    DataCopy(all, z, 256);
    PipeBarrier<PIPE_ALL>();
}}
""")


def run_case(body, part):
    memory = np.concatenate((np.ones(256, F32), X, Y))
    return launch(LIB.run, memory, CASES.index(body), part=part), memory[:256]


def first_name(body):
    return re.search(r"[A-Z]\w{2,}|$", body)[0] if isinstance(body, str) else ""


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
@pytest.mark.parametrize("body", TWINS, ids=first_name)
def test_both_languages_give_the_same_bytes(body, part):
    report, z = run_case(body, part)
    _, (expected, *_) = in_ub(TWINS[body], np.ones(256, F32), X, Y, part=part)
    assert not report.findings, report.findings
    assert (expected != 1).any()
    assert z.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("body", "part"),
    [*((body, "950PR") for body in ON_3510), *((body, "910B3") for body in ON_2201)],
    ids=first_name,
)
def test_what_only_cpp_has(body, part):
    report, z = run_case(body, part)
    expected = (ON_3510 | ON_2201)[body]
    assert not report.findings, report.findings
    assert_array_equal(z.view(expected.dtype)[: expected.size], expected)


def test_an_instruction_of_3510_on_2201_names_its_substitute():
    report, _ = run_case(NEGATION, "910B3")
    assert codes(report) == ["unsupported"]
    assert "AscendC::Muls" in report.findings[0].fix


@breaks(two_results.EVEN_COUNT)
def test_an_odd_count_to_interleave():
    return run_case(ODD_COUNT, "950PR")[0]


@breaks(arithmetic_cpp.WHOLE_MODE)
def test_truncating_to_odd():
    return run_case(TRUNCATED_ODDLY, "950PR")[0]


@breaks(reduction_results.RESULT_IS_THERE)
def test_a_sum_that_nothing_has_made():
    return run_case(NO_SUM_YET, "910B3")[0]
