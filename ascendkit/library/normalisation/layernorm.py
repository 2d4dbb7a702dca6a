"""LayerNorm along the last axis, its relatives and its gradients."""

from ascendkit.hardware.architectures import ARCH_3510
from ascendkit.isa.declarations import Rule, not_modelled
from ascendkit.isa.dtypes import bfloat16, float32
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_text
from ascendkit.isa.vector import arithmetic, rules
from ascendkit.library.bindings import Fields, config, overloads, struct
from ascendkit.library.calls import (
    DESTINATION_APART,
    FLOATS,
    TILING_COVERS,
    WHOLE_BLOCK_ROWS,
    Call,
    library_api,
)
from ascendkit.library.evaluation import (
    Matrix,
    Output,
    PerColumn,
    PerRow,
    by_rows,
    convert,
    elementwise,
)
from ascendkit.library.expressions import Lanes
from ascendkit.library.mathematics.formulas import sqrt
from ascendkit.library.normalisation import layernorm_tiling as tilings
from ascendkit.library.reduction.folding import fold_rows
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

NO_PADDING = Rule(
    "The rows of a (b, s, h) shape should fill whole blocks without padding",
    consequence="The library takes the padding into its sums. Even zeros then change the variance",
    fix="use the LayerNorm of an (a, r) shape, which leaves the padding out",
    severity="warning",
)
REUSE_APART = Rule(
    "With `isReuseSource`, an output of more than one row should not be one of the inputs",
    consequence="The library keeps every row's temporaries in the inputs' first rows",
    fix="leave isReuseSource false, or write to other buffers",
    architectures=(ARCH_3510,),
    severity="warning",
)
_PAGE = "layernorm"
_RULES = (WHOLE_BLOCK_ROWS, TILING_COVERS, *SCRATCH_RULES)
_PADDED_RULES = (NO_PADDING, *_RULES)
_WIDER = rules.types(rules.FLOATS, bfloat16)
Pair = tuple[LocalTensor, LocalTensor]


def _scaled(x: Lanes, gamma: Lanes | None, beta: Lanes | None) -> Lanes:
    x = x * gamma if gamma else x
    return x + beta if beta else x


def _layernorm(
    x: Lanes,
    gamma: Lanes | None,
    beta: Lanes | None,
    epsilon: float,
    reciprocal: float,
    rstd: bool = False,
) -> tuple[Lanes, Lanes, Lanes]:
    mean = x.row_sums() * reciprocal
    centred = x - mean
    variance = (centred * centred).row_sums() * reciprocal
    inverse = 1 / sqrt(variance + epsilon)
    return _scaled(centred * inverse, gamma, beta), mean, inverse if rstd else variance


def _deepnorm(
    x: Lanes, gx: Lanes, alpha: float, gamma: Lanes, beta: Lanes, epsilon: float, reciprocal: float
) -> tuple[Lanes, Lanes, Lanes]:
    return _layernorm(x * alpha + gx, gamma, beta, epsilon, reciprocal)


def _matrix(
    call: Call, tiling: Fields, src: LocalTensor, split: int, rounds: int, tail: int
) -> Matrix:
    """The tiling's shape and rounds. A library that works in registers reads only the shape."""
    rows, pitch, length = (
        tiling.b_length * tiling.s_length,
        tiling.h_length,
        tiling.original_h_length,
    )
    call.rows(rows, pitch, length, src.dtype)
    if in_registers():
        return Matrix(rows, pitch, length)
    call.covers(rounds * split + tail, rows)
    return Matrix(rows, pitch, length, split)


def _with_padding(call: Call, matrix: Matrix) -> Matrix:
    if matrix.length < matrix.pitch:
        NO_PADDING.broken(call.core, f"rows of {matrix.length} elements are {matrix.pitch} apart")
    return matrix._replace(length=matrix.pitch)


def _reciprocal(tiling: Fields) -> float:
    reciprocal: float = 1 / tiling.h_length if in_registers() else tiling.last_dim_value_back
    return reciprocal


def _reuse(call: Call, src: LocalTensor, matrix: Matrix) -> None:
    if src.dtype is float32 and not in_registers():
        call.spoil("src", matrix.rows * matrix.pitch)


def _plan(call: Call, tiling: Fields, src: LocalTensor, temp_buffer: LocalTensor | None) -> Matrix:
    matrix = _matrix(
        call, tiling, src, tiling.bs_cur_length, tiling.loop_round, tiling.mean_var_tail_size
    )
    call.sized(mean=matrix.rows, variance=matrix.rows)
    used = tiling.first_tmp_start_pos + tiling.number_of_tmp_buf * tiling.one_tmp_size
    call.claim(temp_buffer, exactly(used * float32.itemsize), matrix.rows * matrix.pitch)
    return matrix


@library_api(
    "layernorm", _PAGE, "normalization/layernorm/layernorm_common_impl.h", FLOATS, _PADDED_RULES
)
def layernorm(
    dst: LocalTensor,
    moments: Pair,
    src: LocalTensor,
    weights: Pair,
    epsilon: float,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    reuse: bool = False,
) -> None:
    """Store `(src - mean) / sqrt(variance + epsilon) * gamma + beta`, and each row's moments."""
    call = Call(
        dst=dst, src=src, mean=moments[0], variance=moments[1], gamma=weights[0], beta=weights[1]
    )
    call.alike("dst", "src")
    matrix = _with_padding(call, _plan(call, tiling, src, temp_buffer))
    operands = src, *map(PerColumn, weights), epsilon, _reciprocal(tiling)
    by_rows(call, _layernorm, (dst, *map(PerRow, moments)), matrix, *operands)
    if reuse:
        _reuse(call, src, matrix)


@library_api(
    "deepnorm", _PAGE, "normalization/deepnorm/deepnorm_common_impl.h", FLOATS, _PADDED_RULES
)
def deepnorm(
    dst: LocalTensor,
    moments: Pair,
    sources: Pair,
    weights: Pair,
    alpha: float,
    epsilon: float,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    reuse: bool = False,
) -> None:
    """Store the LayerNorm of `alpha * src + gx`, and each row's mean and variance."""
    call = Call(dst=dst, src=sources[0], src1=sources[1], gamma=weights[0], beta=weights[1])
    call.alike("dst", "src", "src1")
    matrix = _plan(call, tiling, dst, temp_buffer)
    if in_registers():
        matrix = _with_padding(call, matrix)
    operands = *sources, alpha, *map(PerColumn, weights), epsilon, _reciprocal(tiling)
    by_rows(call, _deepnorm, (dst, *map(PerRow, moments)), matrix, *operands)
    if reuse:
        _reuse(call, dst, matrix)


def _begin(
    dst: LocalTensor, src: LocalTensor, weights: Pair, para: Fields, options: Fields
) -> tuple[Call, Matrix, list[PerColumn]]:
    gamma = None if options.is_no_gamma else weights[0]
    beta = None if options.is_no_beta else weights[1]
    call = Call(dst=dst, src=src, gamma=gamma, beta=beta)
    call.alike("dst", "src")
    call.typed("gamma beta", src.dtype, float32)
    matrix = Matrix(para.a_length, para.r_length_with_padding, para.r_length)
    call.rows(*matrix[:3], src.dtype)
    call.apart(matrix.rows * matrix.pitch)
    return call, matrix, [PerColumn(gamma), PerColumn(beta)]


@library_api(
    "layernorm_rstd",
    _PAGE,
    "normalization/layernorm/layernorm_common_impl.h",
    _WIDER,
    (DESTINATION_APART, *_RULES),
)
def layernorm_rstd(
    dst: LocalTensor,
    moments: Pair,
    src: LocalTensor,
    weights: Pair,
    epsilon: float,
    para: Fields,
    tiling: Fields,
    options: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """LayerNorm of a matrix. It stores each row's mean and `1 / sqrt(variance + epsilon)`."""
    call, matrix, columns = _begin(dst, src, weights, para, options)
    rows, pitch, length, _ = matrix
    call.check(
        tiling.r_length == length,
        TILING_COVERS,
        f"the tiling's rLength is {tiling.r_length}, not {length}",
    )
    if not in_registers():
        call.covers(tiling.loop_round * tiling.a_cur_length + tiling.mean_var_tail_size, rows)
        matrix = matrix._replace(split=tiling.a_cur_length)
    else:
        scaled = abs(tiling.k2_rec * tiling.k2_r_rec * length - 1) < 1e-5
        call.check(scaled, TILING_COVERS, f"k2Rec times k2RRec is not 1 / {length}")
    need = tilings.separate_need((rows, length), src.dtype.itemsize, options.is_output_rstd)
    call.claim(temp_buffer, need, rows * pitch)
    outputs: list[Output] = [dst] if options.is_only_output else [dst, *map(PerRow, moments)]
    by_rows(
        call,
        _layernorm,
        outputs,
        matrix,
        src,
        *columns,
        epsilon,
        1 / length,
        options.is_output_rstd,
    )


def _normalize(
    x: Lanes, mean: Lanes, variance: Lanes, gamma: Lanes | None, beta: Lanes | None, epsilon: float
) -> tuple[Lanes, Lanes]:
    inverse = 1 / sqrt(variance + epsilon)
    return _scaled((x - mean) * inverse, gamma, beta), inverse


@library_api(
    "normalize",
    _PAGE,
    "normalization/normalize/normalize_common_impl.h",
    _WIDER,
    (DESTINATION_APART, WHOLE_BLOCK_ROWS, *SCRATCH_RULES),
)
def normalize(
    dst: LocalTensor,
    rstd: LocalTensor,
    moments: Pair,
    src: LocalTensor,
    weights: Pair,
    epsilon: float,
    para: Fields,
    options: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """The second half of LayerNorm, for means and variances that are already known."""
    call, matrix, columns = _begin(dst, src, weights, para, options)
    if options.reduce_pattern:
        not_modelled(call.core, "Normalize in any pattern but AR")
    sizes = weights[0].dtype.itemsize, src.dtype.itemsize
    call.claim(temp_buffer, tilings.normalize_need(matrix[:2], *sizes), matrix.rows * matrix.pitch)
    outputs = dst, PerRow(None if options.is_only_output else rstd)
    by_rows(call, _normalize, outputs, matrix, src, *map(PerRow, moments), *columns, epsilon)


def _gradient(
    dy: Lanes,
    x: Lanes,
    mean: Lanes,
    variance: Lanes,
    gamma: Lanes,
    epsilon: float,
    reciprocal: float,
) -> tuple[Lanes, Lanes]:
    inverse = 1 / sqrt(variance + epsilon)
    normal, weighted = (x - mean) * inverse, dy * gamma
    slope = (weighted * normal).row_sums() * reciprocal
    drift = (weighted.row_sums() - slope * normal.row_sums()) * reciprocal
    return (weighted - normal * slope - drift) * inverse, normal


@library_api(
    "layernorm_grad",
    _PAGE,
    "normalization/layernormgrad/layernormgrad_common_impl.h",
    FLOATS,
    (*_PADDED_RULES, REUSE_APART),
)
def layernorm_grad(
    outputs: Pair,
    dy: LocalTensor,
    src: LocalTensor,
    moments: Pair,
    gamma: LocalTensor,
    epsilon: float,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    reuse: bool = False,
) -> None:
    """Store the gradient of LayerNorm's input, and the normalised input for `LayerNormGradBeta`."""
    call = Call(dst=outputs[0], dst1=outputs[1], src0=dy, src1=src, gamma=gamma)
    call.alike("dst", "src0", "src1")
    matrix = _matrix(call, tiling, src, tiling.noh_cal_size, tiling.loop_num, tiling.noh_tail_size)
    size = src.dtype.itemsize
    need = tilings.gradient_need((1, matrix.rows, matrix.pitch), size, reuse)
    if not in_registers():
        need = exactly(
            tilings.gradient_copies(size, reuse) * tiling.one_cal_size * float32.itemsize
        )
    call.claim(temp_buffer, need, matrix.rows * matrix.pitch)
    operands = dy, src, *map(PerRow, moments), PerColumn(gamma), epsilon, 1 / matrix.length
    by_rows(call, _gradient, outputs, _with_padding(call, matrix), *operands)
    if reuse and src.dtype is float32:
        # Either input may be one of the two outputs.
        kept = {each.offset for each in outputs}
        if matrix.rows > 1 and kept & {dy.offset, src.offset}:
            REUSE_APART.broken(call.core, "the gradient is taken in place")
        roles = (role for role, each in (("src0", dy), ("src1", src)) if each.offset not in kept)
        call.spoil(" ".join(roles), matrix.rows * matrix.pitch)


@library_api(
    "layernorm_grad_beta",
    _PAGE,
    "normalization/layernormgrad/layernormgradbeta_common_impl.h",
    FLOATS,
    _RULES,
)
def layernorm_grad_beta(
    outputs: Pair,
    normal: LocalTensor,
    dy: LocalTensor,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """Store the gradients of gamma and beta: the column sums of `dy * normal` and of `dy`."""
    call = Call(gamma=outputs[0], beta=outputs[1], src0=normal, src1=dy)
    call.alike("gamma", "beta", "src0", "src1")
    rows, pitch, length, _ = _matrix(
        call, tiling, dy, tiling.bs_cur_length, tiling.loop_round, tiling.bs_tail_size
    )
    if not in_registers():  # That library steps from row to row by the original length.
        call.check(length == pitch, WHOLE_BLOCK_ROWS, f"originalHLength is {length}, not {pitch}")
    call.sized(gamma=pitch, beta=pitch)
    used = (tiling.res_for_gamma_tmp_tensor_pos + tiling.one_cal_size) * float32.itemsize
    call.claim(temp_buffer, Need() if in_registers() else exactly(used), rows * pitch)
    products, plain = (call.private.tensor(float32, rows * pitch) for _ in outputs)
    elementwise(call, Lanes.__mul__, products, rows * pitch, normal, dy)
    convert(call, plain, dy, rows * pitch)
    for output, terms in zip(outputs, (products, plain), strict=True):
        fold_rows(call, arithmetic.add, terms, rows, pitch)
        convert(call, output, terms, pitch)


_SKIPS = "bool isNoBeta, isNoGamma, isOnlyOutput;"
config("LayerNormConfig", f"{_SKIPS} bool isOutputRstd = true;", "LNCFG_NORM")
config(
    "NormalizeConfig", f"ReducePattern reducePattern; int32_t aLength = -1; {_SKIPS}", "NLCFG_NORM"
)
for _name, _skips in (
    ("NOBETA", "true, false"),
    ("NOGAMMA", "false, true"),
    ("NOOPT", "true, true"),
):
    cpp_text(f"constexpr NormalizeConfig NLCFG_{_name} = {{ReducePattern::AR, -1, {_skips}}};")
struct(
    "struct LayerNormPara { uint32_t aLength, rLength, rLengthWithPadding; }",
    "struct NormalizePara { uint32_t aLength, rLength, rLengthWithPadding; }",
    "struct LayerNormGradShapeInfo { DataFormat dataFormat = DataFormat::ND; }",
)
overloads(
    layernorm,
    """<T, REUSE> void LayerNorm(Local<T> dst, Local<T> mean, Local<T> variance, Local<T> src,
        Local<T> gamma, Local<T> beta, TMP?, T epsilon, const LayerNormTiling& split)
        => (dst, (mean, variance), src, (gamma, beta), epsilon, split, sharedTmpBuffer,
            isReuseSource);""",
)
overloads(
    layernorm_rstd,
    """<U, T, REUSE, const LayerNormConfig& config = LNCFG_NORM> void LayerNorm(Local<T> dst,
        Local<float> mean, Local<float> rstd, Local<T> src, Local<U> gamma, Local<U> beta,
        float epsilon, TMP?, const LayerNormPara& para, const LayerNormSeparateTiling& split)
        => (dst, (mean, rstd), src, (gamma, beta), epsilon, para, split, config,
        sharedTmpBuffer);""",
)
overloads(
    normalize,
    """<U, T, REUSE, const NormalizeConfig& config = NLCFG_NORM> void Normalize(Local<T> dst,
        Local<float> rstd, Local<float> mean, Local<float> variance, Local<T> src, Local<U> gamma,
        Local<U> beta, TMP?, float epsilon, const NormalizePara& para)
        => (dst, rstd, (mean, variance), src, (gamma, beta), epsilon, para, config,
        sharedTmpBuffer);""",
)
overloads(
    deepnorm,
    """<T, REUSE, bool isBasicBlock = false> void DeepNorm(Local<T> dst, Local<T> mean,
        Local<T> variance, Local<T> src, Local<T> gx, Local<T> beta, Local<T> gamma, TMP?, T alpha,
        T epsilon, const DeepNormTiling& split)
        => (dst, (mean, variance), (src, gx), (gamma, beta), alpha, epsilon, split,
        sharedTmpBuffer, isReuseSource);""",
)
overloads(
    layernorm_grad,
    """<T, REUSE> void LayerNormGrad(Local<T> dx, Local<T> resForGamma, Local<T> dy, Local<T> src,
        Local<T> variance, Local<T> mean, Local<T> gamma, TMP?, T epsilon,
        const LayerNormGradTiling& split, const LayerNormGradShapeInfo& shapeInfo = {})
        => ((dx, resForGamma), dy, src, (mean, variance),
            gamma, epsilon, split, sharedTmpBuffer, isReuseSource);""",
)
overloads(
    layernorm_grad_beta,
    """<T, REUSE> void LayerNormGradBeta(Local<T> dGamma, Local<T> dBeta, Local<T> resForGamma,
        Local<T> dy, TMP?, const LayerNormGradBetaTiling& split)
        => ((dGamma, dBeta), resForGamma, dy, split, sharedTmpBuffer);""",
)
