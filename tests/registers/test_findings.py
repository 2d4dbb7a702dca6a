"""The checker's view of a vector function."""

import pytest

import ascendkit
from ascendkit.isa.registers import (
    addresses,
    algorithms,
    arithmetic,
    calls,
    conversions,
    declaring,
    function,
    loads,
    masks,
    ordering,
    rearranging,
    selection,
    stores,
)
from tests.cpp.support import run_program
from tests.registers.harness import Functions, numbers
from tests.support import breaks, codes

body = Functions("""
constexpr auto ZEROING = MaskMergeMode::ZEROING, MERGING = MaskMergeMode::MERGING;
constexpr CastTrait unplaced = {.mrgMode = ZEROING, .roundMode = RoundMode::CAST_RINT};
constexpr CastTrait unrounded = {.layoutMode = RegLayout::ZERO, .mrgMode = ZEROING};
constexpr CastTrait as_is = {RegLayout::ZERO, SatMode::SAT, ZEROING, RoundMode::CAST_NONE};
constexpr CastTrait merged = {.mrgMode = MERGING, .roundMode = RoundMode::CAST_RINT};
constexpr ExpSpecificMode subnormal = {.algo = ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr SqrtSpecificMode inverse = {.algo = SqrtAlgo::FAST_INVERSE};
__simd_callee__ MaskReg First(uint32_t count) { return UpdateMask<float>(count); }
__simd_vf__ void Twice(__ubuf__ float* x) {
    RegTensor<float> a, b;
    MaskReg all = CreateMask<float>();
    LoadAlign(a, x);
    Add(b, a, a, all);
    StoreAlign(x, b, all);
}
__global__ __vector__ void unwrapped(__gm__ float* x) {
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer(x);
    LocalTensor<float> ub(TPosition::VECCALC, 0, 64);
    auto* p = (__ubuf__ float*)ub.GetPhyAddr();
    DataCopy(ub, gm, 64);
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 3; ++i) Twice(p);
    RegTensor<float> outside;
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        LoadAlign(outside, p);
        Adds(outside, outside, 1, all);
        StoreAlign(p, outside, all);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm, ub, 64);
}
""")
PARTLY_LOADED = {"staging": ", false"}
COPY = "LoadAlign(a, x); StoreAlign(y, a, all);"
STORE_THEN = (
    "LoadAlign(a, x); StoreAlign(y, a, all); {} LoadAlign({}, y); StoreAlign(y + 64, {}, all);"
)

CLEAN = {
    "a tail runs past the buffer": body(
        "m = First(8); LoadAlign(a, x + 504); Exp(a, a, m); StoreAlign(y, a, all);"
    ),
    "unwritten lanes are masked off": body(
        "m = First(16); LoadAlign(a, x); Exp(b, a, all); Reduce(r, b, m); StoreAlign(y, r, all);",
        **PARTLY_LOADED,
    ),
    "unwritten lanes are not selected": body(
        "m = First(16); LoadAlign(a, x); Interleave(b, c, a, a); Duplicate(c, 0);"
        "Select(r, b, c, m); StoreAlign(y, r, all);",
        **PARTLY_LOADED,
    ),
    "only the first lanes of a load are used": body(
        """Duplicate(c, 1); StoreAlign(y + 8, c, all);
        LoadAlign(a, y); MaskGenWithRegTensor<T, 3>(m, a); Duplicate(b, a, m);
        StoreAlign(y + 128, b, all);"""
    ),
    "a barrier": body(
        STORE_THEN.format("LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();", "b", "b")
    ),
    "the same register": body(STORE_THEN.format("", "a", "a")),
    "in place": body("LoadAlign(a, y); Exp(b, a, all); Neg(c, b, all); StoreAlign(y, c, all);"),
    "short rows in place": body(
        """m = First(8);
        for (int i = 0; i < 4; ++i) {
            LoadAlign(a, y + 8 * i); Exp(b, a, m); StoreAlign(y + 8 * i, b, m);
        }"""
    ),
}
FAULTY = {
    "a store past the end": (
        "out-of-bounds",
        body("LoadAlign(a, x); StoreAlign(y + 480, a, all); /* 1 */"),
    ),
    "a used lane past the end": (
        "out-of-bounds",
        body("m = First(9); LoadAlign(a, x + 504); /* 2 */\n Exp(a, a, m); StoreAlign(y, a, all);"),
    ),
    "a moved lane past the end": (
        "uninitialized-read",
        body("LoadAlign(a, x + 504); /* 3 */\n Interleave(b, c, a, a); StoreAlign(y, b, all);"),
    ),
    "an index past the end": (
        "out-of-bounds",
        body("RegTensor<uint32_t> i; Duplicate(i, 512);\n Gather(a, x, i, all); /* 4 */"),
    ),
    "a load off the grid": (
        "misaligned",
        body("LoadAlign(a, x + 1); /* 5 */\n StoreAlign(y, a, all);"),
    ),
    "an unwritten lane": (
        "uninitialized-read",
        body(
            "m = First(17); LoadAlign(a, x); /* 6 */\n Reduce(r, a, m); StoreAlign(y, r, all);",
            **PARTLY_LOADED,
        ),
    ),
    "an unwritten register": (
        "uninitialized-read",
        body("LoadAlign(a, x);\n MulAddDst(r, a, a, all); /* 7 */\n StoreAlign(y, r, all);"),
    ),
    "a race with the copy": (
        "race",
        body("LoadAlign(a, x); /* 8 */\n StoreAlign(x, a, all);", staging=", true, false"),
    ),
    "the wrong barrier": (
        "race",
        body(
            "LoadAlign(a, x); StoreAlign(y, a, all);"
            "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();"
            "\n LoadAlign(b, y); /* 9 */\n StoreAlign(y + 64, b, all);"
        ),
    ),
    "a store overtakes a load": (
        "race",
        body(
            "LoadAlign(a, y); Duplicate(b, 0);\n StoreAlign(y, b, all); /* 10 */\n"
            "StoreAlign(x, a, all);"
        ),
    ),
    "a scalar load overtakes a store": (
        "race",
        body("LoadAlign(a, x); StoreAlign(y, a, all);\n Duplicate(b, y[3]); /* 11 */"),
    ),
}
MERGED_CAST = body(
    "LoadAlign(a, x); Duplicate(r, -1); m = First(3); Cast<U, T, merged>(r, a, m);"
    "StoreAlign(y, r, all);",
    "float",
    "int32_t",
)
BREACHES = {
    ordering.BARRIER_BETWEEN: body(STORE_THEN.format("", "b", "b")),
    calls.BARRIER_SIDES: body("LocalMemBar<MemType::VEC_LOAD, MemType::VEC_LOAD>();"),
    function.ONLY_REGISTERS: body("PipeBarrier<PIPE_MTE2>();"),
    function.IN_FUNCTION: body("", before="MaskReg m = CreateMask<float>();"),
    function.SET_BEFORE_USE: body("LoadAlign(a, x); StoreAlign(y, a, m);"),
    function.STORE_COMPLETED: body("UnalignReg u; LoadAlign(a, x); StoreUnAlign(y, a, u, 9);"),
    addresses.IN_UB: body("LoadAlign(a, (__ubuf__ T*)nullptr);"),
    declaring.ZEROING_ONLY: body("Mul<T, MaskMergeMode::MERGING>(r, a, b, all);"),
    addresses.SAME_TYPE: body("LoadAlign(a, (__ubuf__ half*)x);"),
    addresses.BLOCK_STRIDE: body("LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(a, x, 65536, all);"),
    algorithms.KEEPS_SUBNORMALS: body("Sqrt<T, &inverse>(r, a, all);"),
    algorithms.EXP_APART: body("LoadAlign(a, x); Exp<T, &subnormal>(a, a, all);"),
    addresses.POINTER_MOVES: body("LoadAlign<T, PostLiteral::POST_MODE_NORMAL>(a, x, 64);"),
    conversions.APART: body("MulsCast((RegTensor<half>&)a, a, 2.0f, all);"),
    selection.FIRST_LANE: body("Duplicate<T, HighLowPart::HIGHEST>(r, a, all);", "int64_t"),
    stores.AR_CLEARED: body(
        "UnalignReg u; LoadAlign(a, x); Squeeze<T, Reg::GatherMaskMode::STORE_REG>(b, a, all);"
        "StoreUnAlign(y, b, u); StoreUnAlignPost(y, u);"
    ),
    arithmetic.FORWARD_SHIFT: body("ShiftLefts(r, a, int16_t(-1), all);", "int32_t"),
    declaring.SCALAR_TYPE: body("Muls(r, a, 0.5, all);"),
    selection.FALLING_PAIR: body("Arange<T, IndexOrder::DECREASE_ORDER>(r, 0);", "int64_t"),
    conversions.MERGED_CAST: MERGED_CAST,
    conversions.LAYOUT: body("Cast<U, T, unplaced>(r, a, all);", "float", "half"),
    conversions.ROUNDING: body("Cast<U, T, unrounded>(r, a, all);", "float", "half"),
    masks.MASK_PART: body("MaskGenWithRegTensor<T, 16>(m, a);", "half"),
    loads.LOAD_PATTERN: body("LoadAlign<T, LoadDist::DIST_DINTLV_B32>(a, x);"),
    loads.PRIMED: body("UnalignReg u; LoadUnAlignPre(u, x + 1); LoadUnAlign(a, u, x + 9);"),
    stores.STORE_PATTERN: body("StoreAlign<T, StoreDist::DIST_INTLV_B32>(y, a, all);"),
    stores.ONE_REGISTER: body("LoadAlign(a, x); Store(y, a, 65);"),
    stores.DISTINCT_INDICES: body("Duplicate(a, 1); Scatter(y, a, a, all);", "uint32_t"),
    rearranging.TWO_RESULTS: body("LoadAlign(a, x); Interleave(b, b, a, a);"),
    rearranging.STORE_FOLLOWS: body("UnalignReg u; LoadAlign(a, x); StoreUnAlign(y, a, u);"),
}
PLAIN = body(COPY)
UNROUNDED_INT4 = body(
    "LoadAlign(a, x); RegTensor<int4x2_t> s; Cast<int4x2_t, T, as_is>(s, a, all);", "half"
)
SOURCE_OF_A_SCALE = body(
    "LoadAlign(a, x); RegTensor<fp8_e8m0_t> s; Cast<fp8_e8m0_t, T, unrounded>(s, a, all);"
    "StoreAlign(y, a, all);",
    "bfloat16_t",
)
WRONG_TYPE = body("LoadAlign(a, x); Exp(a, a, all);", "int32_t")


def report_of(run, **settings):
    try:
        return run(**settings)[1]
    except ascendkit.KernelError as error:
        return error.report


@pytest.mark.parametrize("name", CLEAN)
def test_no_false_alarm(name):
    assert report_of(CLEAN[name]).findings == []


@pytest.mark.parametrize(("number", "name"), [*enumerate(FAULTY, 1)])
def test_a_fault_is_named_at_its_line(number, name):
    code, run = FAULTY[name]
    first = report_of(run).findings[0]
    assert (first.code, first.line) == (code, body.library.line_of(f"/* {number} */"))


@pytest.mark.parametrize(
    "test",
    [breaks(rule)(lambda run=run: report_of(run)) for rule, run in BREACHES.items()],
    ids=[rule.statement[:40] for rule in BREACHES],
)
def test_each_rule_can_be_broken(test):
    test()


def test_a_missing_barrier_comes_with_its_fix():
    (finding,) = report_of(BREACHES[ordering.BARRIER_BETWEEN]).findings
    assert "LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>()" in finding.fix


def test_a_merging_cast_runs_as_the_library_runs_it():
    y, _ = MERGED_CAST()
    assert y[:64].tolist() == [*numbers("float")[:3].round(), *[-1] * 61]


def test_a_cast_to_int4_needs_no_rounding_mode():
    assert codes(report_of(UNROUNDED_INT4)) == []


def test_a_cast_to_a_scale_uses_up_its_source():
    assert codes(report_of(SOURCE_OF_A_SCALE)) == ["uninitialized-read"]


def test_a_type_that_the_instruction_lacks_is_refused():
    (finding,) = report_of(WRONG_TYPE).findings
    assert finding.message.startswith("Reg::Exp: got int32")


def test_2201_refuses_with_the_migration_step():
    report = report_of(PLAIN, part="910B3")
    assert codes(report) == ["unsupported"]
    assert report.findings[0].message.startswith("asc_vf_call does not exist")
    assert "use the instructions on tensors" in report.findings[0].fix


def test_a_direct_call_and_a_block_are_functions_too():
    x = numbers("float")[:64]
    expected = 8 * x + 1
    with ascendkit.Device("950PR") as device:
        body.library.unwrapped[1](x)
    assert device.launches[0].findings == []
    assert x.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("source", "family"),
    [
        ('#include "c_api/asc_simd.h"', "the C API"),
        ('#include "tensor_api/tensor.h"', "the Tensor API"),
        ("__simt_vf__ void f(float* x) { x[threadIdx.x] = 0; }", "SIMT"),
        ("complex64 z;", "complex arithmetic"),
    ],
)
def test_the_other_programming_models_are_refused_by_name(source, family):
    result = run_program(f"{source}\nint main() {{}}\n", "--device", "950PR")
    assert result.returncode == 2
    assert f"{family}, which is not modelled" in result.stderr
