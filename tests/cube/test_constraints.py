"""Every constraint of the Cube instructions, and what each architecture refuses."""

import dataclasses

import numpy as np
import pytest

from ascendkit import asc
from ascendkit.hardware.cube import Feature
from ascendkit.hardware.parts import find_part
from ascendkit.isa import dtypes
from ascendkit.isa.copies.data_copy import _copy_to_nz
from ascendkit.isa.cube import (
    checks,
    image_loads,
    image_registers,
    loads,
    moves,
    sparse,
    staging,
    unit_flag,
)
from ascendkit.isa.cube import fixpipe as fix
from ascendkit.isa.cube.mmad import SIZES
from ascendkit.isa.cube.params import Dn2NzParams, LoadData2DMxParams
from ascendkit.isa.declarations import SUPPORTED_TYPE
from tests.cube.bench import NEW, OLD, P, on_cube, params, tensor
from tests.support import breaks, codes, gm, ub

F16, F32, I8, I32 = asc.float16, asc.float32, asc.int8, asc.int32
NZ = asc.FixpipeConfig.cfg_nz
BY_COLUMNS = asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR)
OUT = asc.FixpipeParamsV220(32, 16, 16, 32)
WIDE_OUT = asc.FixpipeParamsArch3510(32, 16, 16, 32)
IN = asc.Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0)
LINE = asc.LoadData2DParams(0, 1, 1)
BLOCK = asc.LoadData2DParamsV2(0, 0, 1, 1, 1, 1)
IMAGE = asc.LoadData3DParamsV2(l1_w=32, channel_size=32, k_extension=32, m_extension=32)
SQUARES = asc.LoadData2dTransposeParamsV2(0, 1)
but = dataclasses.replace


def report_of(call, part=OLD, dtype="float32"):
    return on_cube(lambda y: call(gm(y)), np.zeros(4096, dtype), part=part)


def wide(y):
    y.dtype = asc.int64
    return y


def copy_in(how):
    return lambda y: asc.data_copy(tensor(P.A1, F32), y, how)


def load(how, dtype=F16, position=P.A2, call=asc.load_data):
    return lambda _: call(tensor(position, dtype), tensor(P.A1, dtype), how)


def transpose(how, dtype=I8, position=P.B2):
    return load(how, dtype, position, asc.load_data_with_transpose)


def load_scales(how):
    operands = (P.A2, dtypes.float8_e5m2), (P.A1, dtypes.float8_e5m2), (P.A1, dtypes.float8_e8m0fnu)
    return lambda _: loads.load_data_mx(*(tensor(*operand) for operand in operands), BLOCK, how)


def repeat(how):
    return lambda _: asc.set_load_data_repeat(how)


def fill(how, position=P.A1):
    return lambda _: asc.init_const_value(tensor(position), how)


def copy_bias(how, dtype=F32):
    return lambda _: asc.data_copy(tensor(P.C2, F32), tensor(P.C1, dtype), how)


def multiply(how, a=F16, b=F16, c=F32, b_in=P.B2, call=asc.mmad):
    return lambda _: call(tensor(P.CO1, c), tensor(P.A2, a), tensor(b_in, b), how)


def store(*arguments, position=None, dtype=F32):
    return lambda y: asc.fixpipe(
        y if position is None else tensor(position, dtype), tensor(P.CO1, F32), *arguments
    )


RANGES = [
    (constraint, call(but(valid, **{constraint.subject: value})), part)
    for fields, call, valid, part in [
        (staging.ND_TO_NZ_FIELDS, copy_in, IN, OLD),
        (staging.WIDE_ND_TO_NZ_FIELDS, copy_in, IN, NEW),
        (loads.SCALE_FIELDS, load_scales, LoadData2DMxParams(0, 0, 1, 1), NEW),
        (image_registers.REPEAT_FIELDS, repeat, asc.LoadDataRepeatParam(), OLD),
        (staging.FILL_FIELDS, fill, asc.InitConstValueParams(1, 1), OLD),
        (loads.LINE_FIELDS, load, LINE, OLD),
        (loads.BLOCK_FIELDS, load, BLOCK, NEW),
        (loads.SPLIT_SQUARE_FIELDS, transpose, SQUARES, NEW),
        (image_loads.FIELDS, load, IMAGE, OLD),
        (SIZES, multiply, params(16, 16, 16), OLD),
        (fix.FIELDS, store, OUT, OLD),
        (fix.DESTINATION_FIELDS, store, WIDE_OUT, NEW),
    ]
    for constraint in fields.ranges
    for value in (constraint.low - 1, constraint.high + 1)
]
RULES = [
    (checks.RIGHT_MEMORY, multiply(params(16, 16, 16), b_in=P.B1), OLD),
    (checks.RIGHT_MEMORY, lambda y: asc.data_copy(tensor(P.A2, F32), y, IN), OLD),
    (checks.MATCHING_TYPES, multiply(params(16, 16, 16), b=F32), OLD),
    (checks.MATCHING_TYPES, multiply(params(16, 16, 16), c=F16), OLD),
    (checks.MATCHING_TYPES, copy_bias(32, F16), OLD),
    (checks.MATCHING_TYPES, store(but(OUT, quant_pre=asc.QuantModes.F322F16)), OLD),
    (moves.NO_OVERLAP, copy_in(but(IN, dst_nz_c0_stride=15)), OLD),
    (moves.NO_OVERLAP, transpose(asc.LoadData2dTransposeParams(0, 2, 1)), OLD),
    (moves.NO_OVERLAP, store(but(OUT, dst_stride=31)), OLD),
    (staging.WHOLE_BURSTS, copy_bias(asc.DataCopyParams(1, 3)), NEW),
    (loads.TRANSPOSES_16_BITS, load(but(LINE, if_transpose=True), F32), OLD),
    (loads.WHOLE_SQUARES, load(but(BLOCK, if_transpose=True), F32), NEW),
    (loads.WHOLE_SQUARES, load(but(BLOCK, if_transpose=True), I8), NEW),
    (staging.WHOLE_BURSTS, copy_bias(8), OLD),
    (staging.MATRIX_STEP, copy_in(but(IN, nd_num=2, dst_nz_matrix_stride=16392)), OLD),
    (staging.MATRIX_STEP, copy_in(but(IN, nd_num=2, dst_nz_matrix_stride=513)), NEW),
    (staging.SMALL_ROWS, lambda y: _copy_to_nz(tensor(P.A1, F32), y, IN, True), NEW),
    (SUPPORTED_TYPE, load(BLOCK, asc.int16), NEW),
    (SUPPORTED_TYPE, lambda y: asc.data_copy(tensor(P.A1, asc.int64), wide(y), IN), OLD),
    (image_loads.HEIGHT, load(but(IMAGE, l1_h=32768)), OLD),
    (image_loads.WIDTH, load(but(IMAGE, l1_w=-1)), OLD),
    (image_loads.CHANNELS, load(but(IMAGE, channel_size=35)), OLD),
    (image_loads.IMAGE_SET, load(but(IMAGE, f_matrix_ctrl=True)), OLD),
    (image_registers.BOUNDARY, lambda _: asc.set_load_data_boundary(512), OLD),
    (fix.ALIGNED_RESULT, lambda y: store(but(OUT, dst_stride=32), NZ)(y[1:]), OLD),
    (fix.ROW_STEP, store(but(WIDE_OUT, src_nz_c0_stride=0), BY_COLUMNS), NEW),
    (image_loads.PADDING, load(but(IMAGE, pad_list=(0, 0, 256, 0))), OLD),
    (image_loads.BLOCK_FITS, load(but(IMAGE, m_start_pt=16)), OLD),
    (image_loads.BLOCK_FITS, load(but(IMAGE, k_extension=8)), OLD),
    (image_loads.NO_8_BIT_TRANSPOSE, load(IMAGE, I8, P.B2), OLD),
    (unit_flag.KNOWN_MODE, multiply(params(16, 16, 16, unit_flag=1)), OLD),
    (unit_flag.TAKES_TURNS, store(but(OUT, unit_flag=3)), OLD),
    (
        sparse.NO_VECTOR_MODE,
        multiply(params(1, 16, 64), I8, I8, I32, call=asc.mmad_with_sparse),
        OLD,
    ),
    (fix.MATRIX_STRIDES, store(but(OUT, nd_num=2, src_nd_stride=513)), OLD),
    (fix.WHOLE_COLUMNS, store(but(OUT, n_size=24), NZ), OLD),
    (fix.CHANNEL_SPLIT, store(but(OUT, is_channel_split=True)), OLD),
    (fix.HALVES, store(but(WIDE_OUT, dual_dst_ctl=1)), NEW),
    (
        fix.SCALES,
        store(but(OUT, quant_pre=asc.QuantModes.VQF322B8_PRE), NZ, position=P.A1, dtype=I8),
        OLD,
    ),
]


@pytest.mark.parametrize(
    "check",
    [
        pytest.param(
            breaks(constraint)(lambda call=call, part=part: report_of(call, part)),
            id=constraint.statement[:40],
        )
        for constraint, call, part in RANGES + RULES
    ],
)
def test_breaking_a_constraint_is_reported(check):
    check()


@pytest.mark.parametrize(
    ("feature", "call", "part"),
    [
        (Feature.BLOCK_LOAD, load(BLOCK), OLD),
        (Feature.FRACTAL_TRANSPOSE_LOAD, transpose(SQUARES), OLD),
        (Feature.BFLOAT16_BIAS, copy_bias(asc.DataCopyParams(1, 1), asc.bfloat16), OLD),
        (Feature.WIDE_FIXPIPE, store(WIDE_OUT), OLD),
        (Feature.ACCUMULATORS_TO_L1, store(OUT, NZ, position=P.A1), OLD),
        (Feature.ROWS_TO_L1, store(OUT, position=P.A1, dtype=F16), OLD),
        (Feature.TRANSPOSE_INTO_L0A, transpose(SQUARES, position=P.A2), NEW),
        (Feature.COLUMNS_TO_NZ, copy_in(Dn2NzParams(*dataclasses.astuple(IN))), OLD),
        (
            Feature.PADDED_INTO_L1,
            lambda y: asc.data_copy_pad(tensor(P.A1, F32), y, asc.DataCopyExtParams(1, 4)),
            OLD,
        ),
        (Feature.MORE_CONVERSIONS, store(but(OUT, quant_pre=asc.QuantModes.QF322F32_PRE)), OLD),
        (Feature.MX, load_scales(LoadData2DMxParams()), OLD),
        (Feature.IMAGE_BOUNDARY, lambda _: asc.set_load_data_boundary(0), NEW),
        (Feature.FILL_L0, fill(asc.InitConstValueParams(1, 1), P.A2), NEW),
        (Feature.SPARSE, multiply(params(16, 16, 64), call=asc.mmad_with_sparse), NEW),
    ],
)
def test_a_missing_feature_is_refused_with_its_migration_step(feature, call, part):
    (finding,) = report_of(call, part).findings
    assert finding.code == "unsupported"
    assert finding.fix == find_part(part).architecture.cube.lacks[feature]


@pytest.mark.parametrize(
    ("call", "part", "words"),
    [
        (lambda y: asc.load_data(tensor(P.A2, F32), y, LINE), NEW, "instead, copy from GM to L1"),
        (lambda y: asc.data_copy(y, tensor(P.A1, F32), 8), NEW, "instead, copy from L1 to UB"),
        (store(OUT, position=P.VECIN), OLD, "no path from L0C to UB"),
        (store(OUT, position=P.VECIN), NEW, "a core that this kernel lacks"),
    ],
)
def test_what_cannot_be_done_is_named(call, part, words):
    (finding,) = report_of(call, part).findings
    assert words in finding.message


@breaks(staging.ONE_DENSE_MATRIX)
def test_a_matrix_with_gaps_from_ub_to_l1():
    def body():
        asc.data_copy(tensor(P.A1, F32), ub(F32, 0, 1024), but(IN, src_d_value=40))

    return on_cube(body, part=NEW, kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_1)


def test_a_repeated_fault_is_reported_every_time():
    def body(_):
        for _ in range(3):
            asc.load_data(tensor(P.A2)[16:], tensor(P.A1), LINE)
            asc.pipe_barrier(asc.PipeID.PIPE_MTE1)

    (finding,) = report_of(body).findings
    assert (finding.code, finding.count) == ("misaligned", 3)


@pytest.mark.parametrize(
    "call",
    [
        copy_in(but(IN, n_value=200, dst_nz_c0_stride=200)),
        load(asc.LoadData2DParams(0, 129, 1)),
        lambda y: asc.load_data(tensor(P.A1, F32), y, asc.LoadData2DParams(0, 2, 1, addr_mode=1)),
        multiply(params(256, 256, 16)),
        store(but(OUT, dst_stride=4096)),
    ],
)
def test_an_overrun_is_clipped_and_reported(call):
    assert "out-of-bounds" in codes(report_of(call))


def test_an_overrun_within_l1_is_reported_and_moves_every_byte():
    def body(source, out):
        short = asc.LocalTensor(F32, P.A1, 0, 64)
        asc.data_copy(short, gm(source), 128)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(out), asc.LocalTensor(F32, P.A1, 0, 128), 128)

    source, out = np.arange(128, dtype=np.float32), np.zeros(128, np.float32)
    assert set(codes(on_cube(body, source, out, part=OLD))) == {"out-of-bounds"}
    assert (out == source).all()


@pytest.mark.parametrize(
    "call",
    [
        copy_in(but(IN, nd_num=0)),
        load(but(LINE, repeat_times=0)),
        load(but(IMAGE, m_extension=0)),
        multiply(params(16, 0, 16)),
        store(but(OUT, m_size=0)),
    ],
)
def test_a_size_of_zero_issues_nothing(call):
    report = report_of(call)
    assert (report.findings, report.instructions) == ([], 0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (load(IN), "load_data takes LoadData2DParams or"),
        (multiply(None), "mmad takes MmadParams"),
        (multiply(params(16.0, 16, 16)), "m must be an integer"),
        (store(), "fixpipe takes FixpipeParamsV220"),
        (lambda _: asc.mmad(0, ub(F16, 0, 16), 0, params(1, 1, 1)), "dst must be a tensor"),
    ],
)
def test_wrong_arguments_are_named(call, words):
    with pytest.raises(TypeError, match=words):
        report_of(call)
