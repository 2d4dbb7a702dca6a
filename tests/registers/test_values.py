"""What register instructions compute and where their lanes go, against NumPy."""

import numpy as np
import pytest

from ascendkit.isa import dtypes, narrow
from tests.registers.harness import TYPES, UNTOUCHED, Functions, numbers

function = Functions("""
template <RegLayout layout, RoundMode mode = RoundMode::UNKNOWN, SatMode sat = SatMode::UNKNOWN>
constexpr CastTrait trait = {layout, sat, MaskMergeMode::ZEROING, mode};
constexpr auto L0 = RegLayout::ZERO, L1 = RegLayout::ONE, L3 = RegLayout::THREE;
constexpr auto RINT = RoundMode::CAST_RINT;
constexpr auto MERGING = MaskMergeMode::MERGING;
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;
constexpr DivSpecificMode exact = {MaskMergeMode::ZEROING, true, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
template <class T> constexpr int N = 256 / sizeof(T);
template <class T> __simd_callee__ MaskReg First(uint32_t count) { return UpdateMask<T>(count); }
""")
CASES = {}
F32, U = np.float32, UNTOUCHED


def case(name, body, expected, source="float", result=None, **options):
    """`expected(x)` is the start of `y`. The rest must stay untouched."""
    CASES[name] = function(body, source, result, **options), expected


def on_registers(name, body, expected, source="float", result=None, **options):
    """`body` makes `r` from the first three registers of `x`, and `expected` gets those."""
    loads = "LoadAlign(a, x); LoadAlign(b, x + N<T>); LoadAlign(c, x + 2 * N<T>);"

    def of_three(x):
        return expected(*x.reshape(8, -1)[:3])

    case(name, f"{loads} {body}; StoreAlign(y, r, all);", of_three, source, result, **options)


def spaced(values, step, at=0):
    result = np.zeros(len(values) * step, values.dtype)
    result[at::step] = values
    return result


def padded(values, size, fill=0):
    return np.concatenate([values, np.full(size - len(values), fill, np.asarray(values).dtype)])


def first(count, values, others=0):
    return np.where(np.arange(len(values)) < count, values, others)


for _name, _expected in {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Min": np.minimum,
    "AbsSub": lambda a, b: abs(a - b),
    "ExpSub": lambda a, b: np.exp(a - b),
}.items():
    on_registers(
        _name,
        f"m = First<T>(50); {_name}(r, a, b, m)",
        lambda a, b, c, f=_expected: first(50, f(a, b)),
    )
for _name, _expected in {
    "Exp": np.exp,
    "Sqrt": np.sqrt,
    "Ln": np.log,
    "Log": np.log,
    "Log2": np.log2,
    "Log10": np.log10,
    "Neg": np.negative,
}.items():
    on_registers(_name, f"{_name}(r, a, all)", lambda a, b, c, f=_expected: f(a))
for _name, _expected in {
    "Adds": lambda a: a + 2,
    "Muls": lambda a: a * 2,
    "Maxs": lambda a: np.maximum(a, 2),
    "Mins": lambda a: np.minimum(a, 2),
}.items():
    on_registers(_name, f"{_name}(r, a, 2, all)", lambda a, b, c, f=_expected: f(a), "half")
for _name, _body, _expected in (
    ("Abs", "Abs(r, a, all)", lambda d, c: abs(d)),
    ("Relu", "Relu(r, a, all)", lambda d, c: np.maximum(d, 0)),
    ("LeakyRelu", "LeakyRelu(r, a, 0.25f, all)", lambda d, c: np.where(d > 0, d, d / 4)),
    ("Prelu", "Prelu(r, a, c, all)", lambda d, c: np.where(d > 0, d, d * c)),
    ("Truncate", "Truncate<T, RoundMode::CAST_FLOOR>(r, a, all)", lambda d, c: np.floor(d)),
):
    on_registers(_name, f"Sub(a, a, b, all); {_body}", lambda a, b, c, f=_expected: f(a - b, c))
on_registers("MulAddDst", "r = c; MulAddDst(r, a, b, all)", lambda a, b, c: a * b + c)
on_registers("MulDstAdd", "Move(r, c); MulDstAdd(r, a, b, all)", lambda a, b, c: c * a + b)
on_registers("Axpy", "r = c; Axpy(r, a, 3.0f, all)", lambda a, b, c: 3 * a + c)
on_registers(
    "merging",
    "r = c; m = First<T>(9); Add<T, MERGING>(r, a, b, m)",
    lambda a, b, c: first(9, a + b, c),
)
on_registers("masked Move", "r = c; Move(r, a, First<T>(9))", lambda a, b, c: first(9, a, c))
on_registers(
    "subnormals",
    "Muls(a, a, 1e-39f, all); Div(c, a, b, all); Div<T, &exact>(b, a, b, all); Sub(r, b, c, all);"
    "Muls(r, r, 1e38f, all)",
    lambda a, b, c: a * F32(1e-39) / b * F32(1e38),
)
on_registers(
    "half saturates",
    "Muls(r, a, 60000, all)",
    lambda a, b, c: (a * F32(60000)).clip(0, 65504),
    "half",
)
on_registers(
    "-0 is less than +0",
    "Duplicate(a, 0.0f); Neg(b, a, all); Max(c, a, b, all); Min(r, b, a, all); Duplicate(a, 1.0f);"
    "Div(c, a, c, all); Div(r, a, r, all); Sub(r, c, r, all)",
    lambda *_: np.full(64, np.inf),
)
on_registers("Truncate rounds to even", "Truncate(r, a, all)", lambda a, *_: np.rint(a))
on_registers(
    "bits",
    "And(r, a, b, all); Xor(r, r, c, all); Not(a, a, all); Or(r, r, a, all)",
    lambda a, b, c: a & b ^ c | ~a,
    "uint16_t",
)
on_registers(
    "shifts",
    "ShiftRights(b, b, short(29), all); ShiftLeft(r, a, (RegTensor<int32_t>&)b, all);"
    "ShiftLefts(r, r, short(1), all); ShiftRight(r, r, (RegTensor<int32_t>&)b, all)",
    lambda a, b, c: a << (b >> 29) << 1 >> (b >> 29),
    "uint32_t",
)
on_registers(
    "Mull", "Mull(c, r, a, b, all)", lambda a, b, c: a.astype(np.int64) * b >> 32, "int32_t"
)
on_registers(
    "carries",
    "Add(m, r, a, b, all); AddC(n, r, c, c, m, all)",
    lambda a, b, c: c + c + (a + b < a),
    "uint32_t",
)
on_registers(
    "borrows",
    "Sub(m, r, a, b, all); SubC(n, r, c, a, m, all)",
    lambda a, b, c: c - a - (a < b),
    "uint32_t",
)
case(
    "a pair of registers",
    """RegTensor<T, RegTraitNumTwo> p, q; uint32_t count = 40;
    m = UpdateMask<T, RegTraitNumTwo>(count);
    LoadAlign(p, x); Duplicate(q, 1000); Div(p, p, q, m); StoreAlign(y, p, m);""",
    lambda x: np.sign(x[:40]) * (abs(x[:40]) // 1000),
    "int64_t",
)

on_registers(
    "Duplicate", "m = First<T>(5); Duplicate(r, 2, m)", lambda a, b, c: first(5, a * 0 + 2)
)
on_registers("Duplicate a lane", "Duplicate(r, b, all)", lambda a, b, c: np.full(64, b[0]))
on_registers("Arange", "Arange(r, 100)", lambda *_: np.arange(100, 356).astype(np.int8), "int8_t")
on_registers(
    "Arange down", "Arange<T, IndexOrder::DECREASE_ORDER>(r, 3)", lambda *_: np.arange(66, 2, -1)
)
on_registers(
    "masks",
    "Compare<T, CMPMODE::GT>(m, a, b, all); Compares<T, CMPMODE::LE>(n, c, 2, all);"
    "Not(n, n, all); Xor(m, m, n, all); Select(r, a, c, m)",
    lambda a, b, c: np.where((a > b) ^ (c > 2), a, c),
)
for _pattern, _live in {
    "M3": np.arange(64) % 3 == 0,
    "Q": np.arange(64) < 16,
    "VL2": [1, 1],
}.items():
    case(
        f"pattern {_pattern}",
        f"LoadAlign(a, x); m = CreateMask<T, MaskPattern::{_pattern}>(); StoreAlign(y, a, m);",
        lambda x, live=_live: np.where(live, x[: len(live)], U),
    )
on_registers(
    "masks change width",
    "m = First<half>(70); UnPack<HighLowPart::HIGHEST>(n, m); Pack(m, n); UnPack(n, m);"
    "Duplicate(r, 1, n)",
    lambda *_: np.arange(64) < 6,
)
on_registers(
    "masks interleave",
    "m = First<T>(3); n = First<T>(1); Interleave<T>(m, n, m, n); Duplicate(r, 1, m)",
    lambda *_: padded([1, 1, 1, 0, 1], 64),
)
on_registers(
    "MoveMask",
    "m = MoveMask<T>(); Duplicate(r, 1, m)",
    lambda *_: padded([1, 0, 1], 64),
    before="SetVectorMask<float>(0, 5);",
)
on_registers(
    "a mask from bits",
    "MaskGenWithRegTensor<T, 3>(m, a); Duplicate(r, 1, m)",
    lambda a, b, c: np.unpackbits(a.view(np.uint8)[24:32], bitorder="little"),
    "uint32_t",
)

on_registers(
    "Interleave", "Interleave(c, r, a, b)", lambda a, b, c: np.stack([a, b], 1)[32:].ravel()
)
on_registers("DeInterleave", "DeInterleave(c, r, a, b)", lambda a, b, c: np.r_[a, b][1::2])
on_registers(
    "Pack",
    "Pack<U, T, HighLowPart::HIGHEST>(r, a)",
    lambda a, b, c: np.r_[a * 0, a & 0xFFFF],
    "uint32_t",
    "uint16_t",
)
on_registers("UnPack", "UnPack(r, a)", lambda a, b, c: a[:128], "int8_t", "int16_t")
on_registers("Gather lanes", "Gather(r, a, b)", lambda a, b, c: a[b % 128], "uint16_t")
on_registers(
    "Unsqueeze",
    "Compares<T, CMPMODE::GT>(m, a, 0, all); Unsqueeze(r, m)",
    lambda a, b, c: np.r_[0, np.cumsum(a > 0)[:-1]],
    "int32_t",
)
case(
    "Squeeze",
    """UnalignRegForStore u; Reg::ClearSpr<SpecialPurposeReg::AR>();
    for (int i = 0; i < 4; ++i) {
        LoadAlign(a, x + 64 * i); Compares<T, CMPMODE::GT>(m, a, 3, all);
        Squeeze<T, Reg::GatherMaskMode::STORE_REG>(r, a, m); StoreUnAlign(y, r, u);
    }
    StoreUnAlignPost(y, u);""",
    lambda x: x[:256][x[:256] > 3],
)

on_registers(
    "sum",
    "Reduce(r, a, First<T>(70))",
    lambda a, *_: padded([a[:70].sum()], 64),
    "int16_t",
    "int32_t",
)
on_registers(
    "minimum and its lane",
    "Reduce<Reg::ReduceType::MIN>(r, a, First<T>(40))",
    lambda a, *_: padded([a[:40].min(), a[:40].argmin()], 64),
    "int32_t",
)
on_registers(
    "by block",
    "ReduceDataBlock<Reg::ReduceType::MAX>(r, a, all)",
    lambda a, *_: padded(a.reshape(8, 8).max(1), 64),
)
on_registers("by pair", "PairReduceElem(r, a, all)", lambda a, *_: padded(a[::2] + a[1::2], 64))
on_registers(
    "Histograms",
    "Duplicate(r, 1);"
    "Histograms<T, U, HistogramsBinType::BIN0, HistogramsType::FREQUENCY>(r, a, all);"
    "Histograms<T, U, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(r, b, all)",
    lambda a, b, c: [1 + (a == n).sum() + (b <= 128 + n).sum() for n in range(128)],
    "uint8_t",
    "uint16_t",
)

on_registers("widen", "Cast<U, T, trait<L1>>(r, a, all)", lambda a, *_: a[1::2], "half", "float")
on_registers(
    "narrow",
    "m = First<T>(10); Cast<U, T, trait<L1, RINT, SatMode::SAT>>(r, a, m)",
    lambda a, *_: spaced(first(10, a.astype(np.float16)), 2, 1),
    "float",
    "half",
)
_TO_BYTES = "Cast<U, T, trait<L3, RoundMode::UNKNOWN, SatMode::NO_SAT>>(r, a, all)"
on_registers(
    "CTRL saturates", _TO_BYTES, lambda a, *_: spaced(a.clip(0, 255), 4, 3), "int32_t", "uint8_t"
)
on_registers(
    "the trait wraps",
    _TO_BYTES,
    lambda a, *_: spaced(a & 255, 4, 3),
    "int32_t",
    "uint8_t",
    before="SetCtrlSpr<60, 60>(0);",
)
on_registers(
    "CAST_NONE rounds to even",
    "Cast<U, T, trait<L0, RoundMode::CAST_NONE>>(r, a, all)",
    lambda a, *_: a.astype(F32),
    "int32_t",
    "float",
)
on_registers(
    "widening always saturates",
    "Cast<U, T, trait<L0, RoundMode::UNKNOWN, SatMode::NO_SAT>>(r, a, all)",
    lambda a, *_: a[::2].clip(0),
    "int16_t",
    "uint32_t",
    before="SetCtrlSpr<60, 60>(0);",
)
on_registers(
    "MulsCast", "MulsCast(r, a, 2.0f, all)", lambda a, *_: spaced(2 * a, 2), "float", "half"
)
on_registers(
    "from fp4",
    "Cast<U, fp4x2_e2m1_t, trait<L1>>(r, (RegTensor<fp4x2_e2m1_t>&)a, all)",
    lambda a, *_: narrow.decode(a[1::4], dtypes.float4_e2m1),
    "uint8_t",
    "bfloat16_t",
)
on_registers(
    "to int4",
    "Cast<int4x2_t, T, trait<L1, RINT, SatMode::SAT>>((RegTensor<int4x2_t>&)r, a, all)",
    lambda a, *_: spaced(np.rint(a[::2]) + 16 * np.rint(a[1::2]), 4, 1),
    "half",
    "uint8_t",
)
on_registers(
    "to E4M3",
    "Cast<fp8_e4m3fn_t, T, trait<L3, RINT, SatMode::SAT>>((RegTensor<fp8_e4m3fn_t>&)r, a, all)",
    lambda a, *_: spaced(a.astype(dtypes.float8_e4m3fn.numpy).view(np.uint8), 4, 3),
    "float",
    "uint8_t",
)
on_registers(
    "through E8M0",
    "RegTensor<fp8_e8m0_t> e; Cast<fp8_e8m0_t, T, trait<L0>>(e, a, all);"
    "Cast<T, fp8_e8m0_t, trait<L0>>(r, e, all)",
    lambda a, *_: 2 ** np.floor(np.log2(a.astype(F32))),
    "bfloat16_t",
)

for _dist, _expected in {
    "BRC_B16": lambda x: np.full(128, x[16]),
    "US_B16": lambda x: x[16:80].repeat(2),
    "DS_B16": lambda x: x[16:272:2],
    "UNPACK_B16": lambda x: spaced(x[16:80], 2),
    "UNPACK4_B8": lambda x: spaced(x[16:48].view(np.uint8), 4).view(np.uint16),
    "BLK": lambda x: np.tile(x[16:32], 8),
    "E2B_B16": lambda x: x[16:24].repeat(16),
}.items():
    _body = f"LoadAlign<T, LoadDist::DIST_{_dist}>(a, x + 16); StoreAlign(y, a, all);"
    case(f"load {_dist}", _body, _expected, "uint16_t")
for _dist, _expected in {
    "FIRST_ELEMENT_B16": lambda x: x[:1],
    "PACK_B32": lambda x: x[:128:2],
    "PACK4_B32": lambda x: x.view(np.uint8)[:256:4].copy().view(np.uint16),
}.items():
    _body = f"LoadAlign(a, x); StoreAlign<T, StoreDist::DIST_{_dist}>(y, a, all);"
    case(f"store {_dist}", _body, _expected, "uint16_t")
case(
    "two registers",
    """LoadAlign<T, LoadDist::DIST_DINTLV_B32>(a, b, x);
    StoreAlign<T, StoreDist::DIST_INTLV_B32>(y, b, a, all);""",
    lambda x: x[:128].reshape(-1, 2)[:, ::-1].ravel(),
)
case(
    "moving pointers and a tail",
    """uint32_t count = 300;
    for (int i = 0; i < 5; ++i) {
        m = UpdateMask<T>(count); LoadAlign<T, UPDATE>(a, x, 64); Adds(a, a, i, m);
        StoreAlign<T, UPDATE>(y, a, 64, m);
    }""",
    lambda x: x[:300] + np.arange(300) // 64,
)
case(
    "address registers, backwards",
    """for (uint16_t i = 0; i < 2; ++i) for (uint16_t j = 0; j < 3; ++j) {
        LoadAlign(a, x + 320 - 64 * (3 * i + j));
        StoreAlign(y, a, CreateAddrReg<T>(i, 64, j, 128), all);
    }""",
    lambda x: x[:384].reshape(2, 3, 64)[::-1, ::-1].swapaxes(0, 1).ravel(),
)
case(
    "blocks",
    "m = First<T>(17); LoadAlign<T, BLOCKS>(a, x, 3, m); StoreAlign<T, BLOCKS>(y, a, 2, all);",
    lambda x: np.c_[padded(x[:72].reshape(3, 24)[:, :8].ravel(), 64).reshape(8, 8), [[U] * 8] * 8],
)
case(
    "unaligned",
    """UnalignRegForLoad in; UnalignRegForStore out; x += 3; y += 1; LoadUnAlignPre(in, x);
    for (int i = 0; i < 3; ++i) { LoadUnAlign(a, in, x, 50); StoreUnAlign(y, a, out, 50); }
    StoreUnAlignPost(y, out, 0);
    Load(a, x); Store(y, a, 5);""",
    lambda x: np.r_[U, x[3:158]],
)
case(
    "Store writes one register of a pair",
    "RegTensor<T, RegTraitNumTwo> p; LoadAlign(p, x); Store(y, p);",
    lambda x: x[:32],
    "int64_t",
)
case(
    "masks in memory",
    """LoadAlign<T, MaskDist::DIST_US>(m, x); StoreAlign<T, MaskDist::DIST_PACK>(y, m);
    LoadAlign(m, x + 32); StoreAlign(y + 32, m);""",
    lambda x: np.r_[x[:16], [U] * 16, x[32:64]],
    "uint8_t",
)
case(
    "Gather and Scatter",
    """LoadAlign(b, x); ShiftRights(b, b, short(23), all); m = First<T>(30); Gather(a, x, b, m);
    Arange((RegTensor<int32_t>&)c, 0); Muls(c, c, 2, all); Scatter(y, a, c, all);""",
    lambda x: np.c_[first(30, x[x[:64] >> 23]), [U] * 64],
    "uint32_t",
)
case(
    "GatherB",
    "Arange((RegTensor<int32_t>&)b, 1); Muls(b, b, 64, all);"
    "GatherB(a, x, b, all); StoreAlign(y, a, all);",
    lambda x: x[16:144].reshape(8, 16)[:, :8],
    "uint32_t",
)
case(
    "through UB and the scalar unit",
    """LoadAlign(a, x); StoreAlign(y, a, all);
    LocalMemBar<MemType::VEC_ALL, MemType::SCALAR_ALL>();
    for (int i = 0; i < 3; ++i) {
        Adds(a, a, y[i], all); StoreAlign(y + 64, a, all);
        LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    }
    LoadAlign(b, y + 64); StoreAlign(y + 128, b, all);""",
    lambda x: np.r_[x[:64], np.tile(x[:64] + x[0] + x[1] + x[2], 2)],
)
case(
    "older names",
    """MicroAPI::DataCopy(a, x); CompareScalar<T, CMPMODE::LT>(m, a, 2, all); MaskNot(m, m, all);
    ReduceSum(r, a, m); DataCopy<T, StoreDist::DIST_FIRST_ELEMENT_B32>(y, r, m);""",
    lambda x: [x[:64][x[:64] >= 2].sum()],
)


@pytest.mark.parametrize("name", CASES)
def test_against_numpy(name):
    run, expected = CASES[name]
    x = numbers(run.source)
    y, report = run(x)
    assert report.findings == []
    wanted = padded(np.ravel(expected(x)).astype(y.dtype), len(y), U)
    if y.dtype.kind in "iu":
        np.testing.assert_array_equal(y, wanted)
    else:
        tolerance = {TYPES["float"]: 1e-5}.get(y.dtype.type, 1e-3)
        np.testing.assert_allclose(y.astype(F32), wanted.astype(F32), tolerance)
