"""The tilings and scratch space of the LayerNorm family. Shapes are (b, s, h) or (a, r)."""

from collections.abc import Sequence

import numpy as np

from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.dtypes import float32
from ascendkit.library.bindings import Fields, host, includes, tiling_struct
from ascendkit.library.rounds import LANES, PER_BLOCK
from ascendkit.library.scratch import Need, exactly, in_registers

_FLOAT = float32.itemsize
Shape = Sequence[int]


def _copies(size: int, reuse: bool) -> int:
    return 2 if reuse and size == _FLOAT else 3


def need(shape: Shape, size: int, reuse: bool = False) -> Need:
    rows, pitch = shape[0] * shape[1], shape[2]
    least, most = (
        _copies(size, reuse) * round_up(count, PER_BLOCK) + 2 * round_up(rows, PER_BLOCK)
        for count in (pitch, rows * pitch)
    )
    return Need(least * _FLOAT, most * _FLOAT)


def _rounds(
    rows: int, pitch: int, space: int, first: int, copies: int, grain: int = 1
) -> Fields | None:
    """`copies` temporaries of as many rows as fit, after `first` elements."""
    split = min((space // _FLOAT - first) // copies // pitch, rows)
    if split <= 0:
        return None
    split = split - split % grain or split
    (rounds, tail), count = divmod(rows, split), split * pitch
    return Fields(
        input_x_size=rows * pitch,
        mean_var_size=rows,
        number_of_tmp_buf=copies,
        variance_tmp_tensor_size=round_up(rows, PER_BLOCK),
        tmp_buf_size=space // _FLOAT,
        one_tmp_size=count,
        first_tmp_start_pos=first,
        second_tmp_start_pos=first + count,
        loop_round=rounds,
        input_round_size=count,
        input_tail_size=tail * pitch,
        input_tail_pos=rounds * count,
        mean_var_round_size=split,
        mean_var_tail_size=tail,
        mean_var_tail_pos=rows - tail,
    )


def _with(fields: Fields | None, shape: Shape = (), **more: float) -> Fields | None:
    if fields is not None:
        names = "b_length", "s_length", "h_length", "original_h_length"
        vars(fields).update(zip(names, shape, strict=False), **more)
    return fields


def tiling_for(
    shape: Shape, space: int, size: int, reuse: bool = False, grain: int = 1
) -> Fields | None:
    b, s, pitch, length = shape
    kept = round_up(b * s, PER_BLOCK)
    fields = _rounds(
        b * s, pitch, space, 0 if size == _FLOAT else 2 * kept, _copies(size, reuse), grain
    )
    return fields and _with(
        fields,
        shape,
        mean_tmp_tensor_size=kept,
        variance_tmp_tensor_pos=kept,
        third_tmp_start_pos=fields.second_tmp_start_pos + fields.one_tmp_size,
        bsh_cur_length=fields.one_tmp_size,
        bs_cur_length=fields.mean_var_round_size,
        last_dim_value_back=1 / length,
    )


def _deep_need(shape: Shape, size: int, reuse: bool, basic: bool) -> Need | None:
    return (
        None
        if basic and (shape[2] % LANES or shape[0] * shape[1] % 8)
        else need(shape, size, reuse)
    )


def _deep_tiling(
    shape: Shape, original: Shape, space: int, size: int, reuse: bool, basic: bool
) -> Fields | None:
    limits, pitch, length = _deep_need(shape, size, reuse, basic), shape[2], original[2]
    fits = (
        limits
        and space >= limits.least
        and shape[:2] == original[:2]
        and 0 < length <= pitch <= 2040
    )
    if not fits or pitch * size % BLOCK_BYTES or (basic and length != pitch):
        return None
    return tiling_for([*shape, length], space, size, reuse, 8 if basic else 1)


def normalize_need(shape: Shape, weight_size: int, size: int) -> Need:
    if in_registers():
        return Need()
    rows, pitch = round_up(shape[0], PER_BLOCK), round_up(shape[1], BLOCK_BYTES // size)
    least = max(rows, pitch * (2 if weight_size == _FLOAT else 4))
    return Need(least * _FLOAT, 2 * pitch * (1 + rows) * _FLOAT)


def separate_need(shape: Shape, size: int, rstd: bool = True) -> Need:
    if in_registers():
        return exactly(
            (round_up(ceil_div(shape[-1], LANES), 2 * LANES) + shape[0] * (2 - rstd)) * _FLOAT
        )
    kept = round_up(shape[0], PER_BLOCK) * _FLOAT
    least, most = normalize_need(shape, size, size)
    return Need(least + kept, most + kept)


def separate_tiling(shape: Shape, space: int, size: int) -> Fields | None:
    rows, length = shape[0], shape[-1]
    if in_registers():
        head = max(LANES, 1 << length.bit_length() - 1)
        whole = head * (1 + (head < length))
        steps = head.bit_length() - 1
        return Fields(
            r_length=length,
            one_tmp_size=steps,
            r_head_length=head,
            k2_rec=1 / whole,
            k2_r_rec=whole / length,
        )
    fields = _rounds(
        rows, round_up(length, BLOCK_BYTES // size), space, round_up(rows, PER_BLOCK), 2
    )
    return fields and _with(
        fields,
        a_length=rows,
        r_length=length,
        ar_cur_length=fields.one_tmp_size,
        a_cur_length=fields.mean_var_round_size,
        r_value_back=1 / length,
    )


def gradient_copies(size: int, reuse: bool) -> int:
    return 9 if size != _FLOAT else 4 if reuse else 6


def gradient_need(shape: Shape, size: int, reuse: bool) -> Need:
    rows, pitch = shape[0] * shape[1], shape[2]
    if in_registers():
        return exactly(0 if reuse and size == _FLOAT else 2 * round_up(pitch, PER_BLOCK) * _FLOAT)
    return Need(*(gradient_copies(size, reuse) * size * pitch * n for n in sorted((rows, pitch))))


_GRADIENT_TENSORS = (
    *("tmpTensorBSH", "pdVarTensor", "pdMeanTensor", "x1Tensor", "x2Tensor", "x3Tensor"),
    *("tmpTensor", "tmpTensor1", "tmpTensor2"),
)


def gradient_tiling(shape: Shape, space: int, size: int, reuse: bool = False) -> Fields | None:
    """The offsets of the vendor's own temporaries are left at zero."""
    b, s, pitch, length = shape
    split = round_up(space // _FLOAT // gradient_copies(size, reuse) // pitch, BLOCK_BYTES // size)
    split, count = (1, 1) if in_registers() else (split, split * pitch)
    if not split:
        return None
    rounds, left = divmod(b * s * pitch, count)
    one, two = np.array([1 / length, 2 / length], np.float32).view(np.uint32).tolist()
    return _with(
        Fields(stack_buffer_size=space, one_cal_size=count, noh_cal_size=split, loop_num=rounds),
        shape,
        tail_size=left,
        noh_tail_size=left // pitch,
        last_dim_value_back=one,
        last_dim_value_back_mul_two=two,
    )


def beta_need(shape: Shape, size: int) -> Need:
    row = shape[2] * _FLOAT * (2 if size == _FLOAT else 4)
    return Need(row, shape[0] * shape[1] * row)


def beta_tiling(shape: Shape, space: int, size: int) -> Fields | None:
    rows, pitch, narrow = shape[0] * shape[1], shape[2], size != _FLOAT
    fields = _rounds(rows, pitch, space, 2 * pitch * narrow, 1 + narrow)
    return fields and _with(
        fields,
        shape,
        stack_buffer_size=space // _FLOAT,
        bsh_length=rows * pitch,
        bs_length=rows,
        one_cal_size=fields.one_tmp_size,
        bs_tail_size=fields.mean_var_tail_size,
        bsh_cur_length=fields.one_tmp_size,
        bs_cur_length=fields.mean_var_round_size,
        beta_temp_tensor_pos=narrow * pitch,
        input_dy_tmp_tensor_pos=fields.first_tmp_start_pos,
        res_for_gamma_tmp_tensor_pos=narrow * fields.second_tmp_start_pos,
    )


_BSH = "bLength sLength hLength originalHLength"
_ROUNDS = """varianceTmpTensorPos varianceTmpTensorSize tmpBufSize oneTmpSize firstTmpStartPos
    secondTmpStartPos thirdTmpStartPos loopRound inputRoundSize inputTailSize inputTailPos
    meanVarRoundSize meanVarTailSize meanVarTailPos"""
for _name in ("LayerNormTiling", "DeepNormTiling"):
    tiling_struct(
        _name,
        f"""{_BSH} inputXSize meanVarSize numberOfTmpBuf meanTmpTensorPos meanTmpTensorSize
        {_ROUNDS}
        bshCurLength bsCurLength float:lastDimValueBack""",
    )
tiling_struct(
    "LayerNormSeparateTiling",
    f"""aLength rLength halfAddRepeatTimes rHeadLength float:k2Rec float:k2RRec
    inputXSize meanVarSize
    numberOfTmpBuf {_ROUNDS} arCurLength aCurLength float:rValueBack""",
)
tiling_struct(
    "LayerNormGradTiling",
    f"""stackBufferSize {_BSH} oneCalSize nohCalSize loopNum tailSize nohTailSize
    {" ".join(f"{each}Pos {each}Size" for each in _GRADIENT_TENSORS)}
    lastDimValueBack lastDimValueBackMulTwo""",
)
tiling_struct(
    "LayerNormGradBetaTiling",
    f"""stackBufferSize {_BSH} bshLength bsLength oneCalSize numberOfTmpBuf loopRound inputTailSize
    inputTailPos bsTailSize bshCurLength bsCurLength gammaTempTensorPos betaTempTensorPos
    inputDyTmpTensorPos resForGammaTmpTensorPos reserved""",
)
_TYPE = "uint32_t typeSize, bool isReuseSource"
_SPACE = f"uint32_t stackBufferSize, {_TYPE}"
for _name, _need, _tiling, _reuse in (
    ("LayerNorm", need, tiling_for, "isReuseSource"),
    ("LayerNormGrad", gradient_need, gradient_tiling, "isReuseSource"),
    ("LayerNormGradBeta", beta_need, beta_tiling, ""),
):
    host(
        _need,
        f"""void Get{_name}MaxMinTmpSize(Shape srcShape, {_TYPE}, LIMITS)
            => LIMITS(target(srcShape, typeSize, {_reuse}));""",
    )
    host(
        _tiling,
        f"""void Get{_name}NDTilingInfo(Shape srcShape, {_SPACE}, Out<{_name}Tiling> result)
            => fill(result, target(srcShape, stackBufferSize, typeSize, {_reuse}));""",
    )
host(
    separate_need,
    f"""void GetLayerNormMaxMinTmpSize(Shape srcShape, {_TYPE}, bool isComputeRstd,
        bool isOnlyOutput, LIMITS) => LIMITS(target(srcShape, typeSize, isComputeRstd));""",
)
host(
    separate_tiling,
    f"""void GetLayerNormNDTilingInfo(Shape srcShape, {_SPACE}, bool isComputeRstd,
        Out<LayerNormSeparateTiling> result)
        => fill(result, target(srcShape, stackBufferSize, typeSize));""",
)
host(
    normalize_need,
    f"""void GetNormalizeMaxMinTmpSize(Shape srcShape, uint32_t typeSizeU, {_TYPE},
        bool isComputeRstd, bool isOnlyOutput, LIMITS)
        => LIMITS(target(srcShape, typeSizeU, typeSize));""",
)
host(
    _deep_need,
    f"""bool GetDeepNormMaxMinTmpSize(Shape srcShape, {_TYPE}, bool isBasicBlock, LIMITS)
        => LIMITS(target(srcShape, typeSize, isReuseSource, isBasicBlock));""",
)
host(
    _deep_tiling,
    f"""bool GetDeepNormTilingInfo(Shape srcShape, Shape originSrcShape, {_SPACE},
        bool isBasicBlock, Out<DeepNormTiling> result) => fill(result,
            target(srcShape, originSrcShape, stackBufferSize, typeSize, isReuseSource,
            isBasicBlock));""",
)
includes(
    "normalization", "layernorm deepnorm normalize layernormgrad layernormgradbeta welfordfinalize"
)
