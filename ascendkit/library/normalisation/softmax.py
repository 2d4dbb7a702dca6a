"""Softmax along the last axis, its logarithm and its gradient."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any, NamedTuple

import numpy as np

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule, not_modelled
from ascendkit.isa.dtypes import float32
from ascendkit.isa.enums import CMPMODE
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.library.bindings import Fields, overloads
from ascendkit.library.calls import (
    DESTINATION_APART,
    FLOATS,
    TILING_COVERS,
    WHOLE_BLOCK_ROWS,
    Call,
    library_api,
)
from ascendkit.library.evaluation import Matrix, Output, PerRow, by_rows
from ascendkit.library.expressions import Formula, Lanes
from ascendkit.library.layouts import FRACTAL, fractals, relayout
from ascendkit.library.mathematics.formulas import exp, log10
from ascendkit.library.normalisation import softmax_tiling as budgets
from ascendkit.library.normalisation.basic_blocks import (
    BASIC_BLOCK,
    BASIC_ROWS,
    check_basic_block,
    is_basic_block,
)
from ascendkit.library.normalisation.softmax_tiling import Budget, SoftmaxTiling, as_matrix
from ascendkit.library.rounds import LANES
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

PYASC_PASSES_NO_SCRATCH = Rule(
    "`temp_buffer` should be left out, because pyasc 1.1.1 does not pass it to the library",
    consequence="The library uses the part of UB after the `TPipe`'s buffers instead",
    fix="drop temp_buffer, take every tensor from a TPipe, and leave room after its buffers",
    severity="warning",
)
FRACTAL_HEIGHT = Rule(
    f"In NZ, the padded number of rows should be a multiple of {BASIC_ROWS}",
    consequence="The library stores no sums or maxima for the last rows, although the model does",
    fix="pad the rows, and give their true number as the original shape",
    architectures=(ARCH_3510,),
    severity="warning",
)
WHOLE_FRACTALS = Rule(
    "In NZ, the rows of a gradient should fill their last fractal",
    consequence="The library sums the padding too, in the model as on the device",
    fix="zero the padding, and give the padded shape as the original one",
    architectures=(ARCH_2201,),
    severity="warning",
)
ADJUSTS_ND = Rule(
    "`AdjustSoftMaxRes` should not be given NZ",
    consequence="The library lets one maximum decide for several rows, although the model does not",
    fix="adjust the result in ND",
    architectures=(ARCH_3510,),
    severity="warning",
)
RULES = (WHOLE_BLOCK_ROWS, TILING_COVERS, BASIC_BLOCK, FRACTAL_HEIGHT, *SCRATCH_RULES)
FOLDER = "activation/softmax"
_NO_SHAPE = Fields()


class Options(NamedTuple):
    """A call's template arguments."""

    basic: bool = False
    folded: bool = False
    """Whether the matrices are in NZ fractals."""
    reuse: bool = False
    config: Fields = Fields(is_check_tiling=True)

    def takes_basic_block(self) -> bool:
        """Given a constant shape, a library that works in UB decides this for itself."""
        rows, length = self.config.ori_src_m, self.config.ori_src_k
        if rows and length and not in_registers():
            return is_basic_block(rows, length) and not self.folded
        return self.basic and not self.folded


DEFAULTS = Options()


def plan(
    call: Call,
    src: LocalTensor,
    budget_of: Callable[[Sequence[int]], Budget],
    tiling: Any,
    shape: Fields,
    temp_buffer: LocalTensor | None,
    options: Options = DEFAULTS,
    trusted: bool = False,
) -> Matrix:
    """The rounds of a call: those of its tiling, if that is `trusted` or made for this shape."""
    padded, original = (shape.src_m, shape.src_k), (shape.ori_src_m, shape.ori_src_k)
    if not all(padded):
        declared = src.get_shape_info()
        padded, original = as_matrix(declared.padded), as_matrix(declared.original)
    (rows, length), pitch, config = original, padded[1], options.config
    if config.ori_src_m and config.ori_src_k and not (in_registers() or options.folded):
        length = config.ori_src_k
    call.rows(rows, pitch, length, src.dtype)
    if options.takes_basic_block():
        check_basic_block(call, Matrix(rows, pitch, length))
    if options.folded and rows > padded[0] - padded[0] % BASIC_ROWS:
        FRACTAL_HEIGHT.broken(call.core, f"there are {padded[0]} rows")
    budget, count = budget_of(padded), rows * pitch
    kept = rows * (1 if config.mode else budget.kept)
    call.sized(sum=kept, max=kept, exp_max=kept, result=kept)
    per_row = budget.per_row * float32.itemsize
    if in_registers():
        call.claim(temp_buffer, exactly(budget.need().least), count)
        return Matrix(rows, pitch, length)
    if not trusted and (index(tiling.src_m), index(tiling.src_k)) != padded:
        call.claim(temp_buffer, Need(per_row, rows * per_row), count)
        return Matrix(rows, pitch, length, int(rows * call.share))
    split = index(tiling.split_m)
    covered = index(tiling.range_m) * split + index(tiling.tail_m)
    call.covers(covered if split else 0, min(max(covered, rows), padded[0]))
    size = index(tiling.split_size)
    call.check(size == split * pitch, TILING_COVERS, f"a round of {split} rows has {size} elements")
    call.claim(temp_buffer, exactly(split * per_row + budget.shared * float32.itemsize), count)
    return Matrix(covered, pitch, length, split)


def along_rows(
    call: Call,
    formula: Formula,
    outputs: Sequence[Output],
    matrix: Matrix,
    *operands: object,
    height: int = 0,
) -> None:
    """`by_rows`, on matrices that are in NZ fractals of this `height` unless it is 0."""
    if not height:
        by_rows(call, formula, outputs, matrix, *operands)
        return
    plain = ("m", height), ("k", matrix.pitch)
    folded = fractals("m", height, "k", matrix.pitch)

    def room(each: Any) -> Any:
        full = isinstance(each, LocalTensor)
        return call.private.tensor(each.dtype, height * matrix.pitch) if full else each

    sources, targets = [*map(room, operands)], [*map(room, outputs)]
    for source, operand in zip(sources, operands, strict=True):
        if isinstance(operand, LocalTensor):
            relayout(call, source, plain, operand, folded)
    by_rows(call, formula, targets, matrix, *sources)
    for target, output in zip(targets, outputs, strict=True):
        if isinstance(output, LocalTensor):
            relayout(call, output, folded, target, plain, {"m": matrix.rows})


def height_in_fractals(src: LocalTensor, shape: Fields, folded: bool) -> int:
    return (shape.src_m or as_matrix(src.get_shape_info().padded)[0]) if folded else 0


def blocks(*tensors: LocalTensor | None) -> list[PerRow]:
    return [PerRow(tensor, in_blocks=True) for tensor in tensors]


def _softmax(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    largest = x.row_maxima()
    powers = exp(x - largest)
    total = powers.row_sums()
    return powers / total, total, largest


def _log_softmax(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    shares, total, largest = _softmax(x)
    return log10(shares), total, largest


def _given_totals(x: Lanes, total: Lanes, largest: Lanes) -> Lanes:
    return exp(x - largest) / total


def _begin(
    dst: LocalTensor, sums: LocalTensor | None, maxima: LocalTensor | None, src: LocalTensor
) -> tuple[Call, Callable[[Sequence[int]], Budget]]:
    call = Call(dst=dst, src=src, sum=sums, max=maxima)
    call.alike("dst", "src")
    call.typed("sum max", src.dtype, float32)
    if sums is not None:
        call.alike("sum", "max")

    def budget_of(shape: Sequence[int]) -> Budget:
        # The host function asks for a copy of each row, which only float16 needs.
        budget = budgets.plain(shape, (sums or src).dtype.itemsize)
        return budget._replace(per_row=budget.kept + LANES) if src.dtype is float32 else budget

    return call, budget_of


def run_softmax(
    dst: LocalTensor,
    sums: LocalTensor | None,
    maxima: LocalTensor | None,
    src: LocalTensor,
    tiling: SoftmaxTiling | Fields,
    temp_buffer: LocalTensor | None = None,
    shape: Fields = _NO_SHAPE,
    options: Options = DEFAULTS,
    formula: Formula = _softmax,
) -> None:
    call, budget_of = _begin(dst, sums, maxima, src)
    matrix = plan(call, src, budget_of, tiling, shape, temp_buffer, options)
    count, height = matrix.rows * matrix.pitch, height_in_fractals(src, shape, options.folded)
    if formula is _log_softmax:
        call.apart(count)
    along_rows(call, formula, (dst, *blocks(sums, maxima)), matrix, src, height=height)
    if options.reuse and sums is None and src.dtype is float32:
        call.spoil("src", count)


@library_api(
    "softmax", "softmax", f"{FOLDER}/softmax_base_impl.h", FLOATS, (*RULES, PYASC_PASSES_NO_SCRATCH)
)
def softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """Store the softmax of each row of `src`, whose shape comes from `set_shape_info`.

    `max` gets each row's largest element and `sum` its sum of exponentials, each filling one
    32-byte block. Elements beyond the original shape's rows take no part. `dst` may be `src`.
    """
    if temp_buffer is not None:
        PYASC_PASSES_NO_SCRATCH.broken(Call().core, "temp_buffer has no effect")
    run_softmax(dst, sum, max, src, tiling, options=Options(basic_block, data_format_nz))


@library_api(
    "log_softmax",
    "softmax_variants",
    f"{FOLDER}/logsoftmax_base_impl.h",
    FLOATS,
    (*RULES, DESTINATION_APART),
)
def log_softmax(
    dst: LocalTensor,
    sums: LocalTensor,
    maxima: LocalTensor,
    src: LocalTensor,
    temp_buffer: LocalTensor,
    shape: Fields,
    folded: bool = False,
) -> None:
    """Store the logarithm to base 10 of each row's softmax. The library ignores the tiling."""
    run_softmax(
        dst, sums, maxima, src, Fields(), temp_buffer, shape, Options(folded=folded), _log_softmax
    )


@library_api(
    "simple_softmax", "softmax_variants", f"{FOLDER}/simple_softmax_base_impl.h", FLOATS, RULES
)
def simple_softmax(
    dst: LocalTensor,
    sums: LocalTensor,
    maxima: LocalTensor,
    src: LocalTensor,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    shape: Fields,
    options: Options = DEFAULTS,
) -> None:
    """Store `exp(src - max) / sum`, for sums and maxima that are already known."""
    call, budget_of = _begin(dst, sums, maxima, src)
    matrix = plan(
        call,
        src,
        lambda each: budget_of(each)._replace(spilled=0),
        tiling,
        shape,
        temp_buffer,
        options,
    )
    height = height_in_fractals(src, shape, options.folded)
    along_rows(call, _given_totals, (dst,), matrix, src, *blocks(sums, maxima), height=height)


def _gradient(grad: Lanes, x: Lanes) -> Lanes:
    return (grad - (grad * x).row_sums()) * x


def _front(grad: Lanes, x: Lanes) -> Lanes:
    return (grad * x).row_sums()


@library_api(
    "softmax_grad",
    "softmax_variants",
    f"{FOLDER}/softmax_grad_base_impl.h",
    FLOATS,
    (*RULES, WHOLE_FRACTALS),
)
def softmax_grad(
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    front: bool,
    shape: Fields,
    folded: bool = False,
    basic: bool = False,
) -> None:
    """Store `(grad - sum(grad * src)) * src`. The front part is each row's sum, in a block."""
    call = Call(result=dst, src0=grad, src1=src)
    call.alike("result", "src0", "src1")

    def budget_of(padded: Sequence[int]) -> Budget:
        budget = budgets.gradient(padded, src.dtype.itemsize, front)
        return budget if folded else budget._replace(spilled=0)

    options = Options(basic and not (folded or in_registers()))
    matrix = plan(call, src, budget_of, tiling, shape, temp_buffer, options)
    is_masked = not front and matrix.pitch == FRACTAL
    if folded and not in_registers() and matrix.length < matrix.pitch and not is_masked:
        WHOLE_FRACTALS.broken(call.core, f"{matrix.length} of {matrix.pitch} columns are used")
        matrix = matrix._replace(length=matrix.pitch)
    formula, outputs = (_front, blocks(dst)) if front else (_gradient, (dst,))
    along_rows(
        call, formula, outputs, matrix, grad, src, height=height_in_fractals(src, shape, folded)
    )


def _adjusted(x: Lanes, largest: Lanes, marked: float, value: float) -> Lanes:
    return (x.filled(0) + largest).test(CMPMODE.NE, marked).choose(x, value)


@library_api(
    "adjust_softmax_res",
    "softmax_variants",
    f"{FOLDER}/softmax_base_impl.h",
    FLOATS,
    (WHOLE_BLOCK_ROWS, ADJUSTS_ND),
)
def adjust_softmax_res(
    dst: LocalTensor,
    maxima: LocalTensor,
    bits: int,
    value: float,
    shape: Fields,
    folded: bool = False,
    step: int = 0,
) -> bool:
    """Fill with `value` each row whose maximum has these `bits`. Tell whether there was one."""
    call = Call(dst=dst, max=maxima)
    call.alike("dst")
    call.alike("max")
    call.rows(shape.src_m, shape.src_k, shape.src_k, dst.dtype)
    if folded:
        ADJUSTS_ND.broken(call.core, "isDataFormatNZ is true")
        step = 0
    if step > 1:
        not_modelled(call.core, f"a stepSizeMode of {step}")
    size = maxima.dtype.itemsize
    marked = np.array(bits % (1 << 8 * size), f"u{size}").view(maxima.dtype.numpy).item()
    stride = step or BLOCK_BYTES // size
    if not any(call.read(maxima, row * stride) == marked for row in range(shape.src_m)):
        return False
    matrix, largest = Matrix(shape.src_m, shape.src_k, shape.src_k), PerRow(maxima, not step)
    along_rows(
        call, _adjusted, (dst,), matrix, dst, largest, marked, value, height=folded * shape.src_m
    )
    return True


@library_api("softmax_of_shape", "softmax_variants", f"{FOLDER}/softmax_base_impl.h", FLOATS, RULES)
def softmax_of_shape(
    dst: LocalTensor,
    sums: LocalTensor | None,
    maxima: LocalTensor | None,
    src: LocalTensor,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
    shape: Fields,
    options: Options = DEFAULTS,
) -> None:
    """Store each row's softmax. C++ may give the shape, and leave out the sums and maxima."""
    run_softmax(dst, sums, maxima, src, tiling, temp_buffer, shape, options)


CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
OPTIONS = f"REUSE, bool isBasicBlock = false, bool isDataFormatNZ = false, {CONFIG}"
SHAPE = "const SoftMaxShapeInfo& shape = {}"
KEPT_TYPES = (("T", "T"), ("half", "float"))
"""The type of a matrix, and that of its sums and maxima."""
for _api, _name in ((softmax_of_shape, "SoftMax"), (simple_softmax, "SimpleSoftMax")):
    for _full, _kept in KEPT_TYPES:
        overloads(
            _api,
            f"""<T = half, {OPTIONS}> void {_name}(Local<{_full}> dst, Local<{_kept}> sums,
                Local<{_kept}> maxima, Local<{_full}> src, TMP?, const SoftMaxTiling& split,
                {SHAPE})
                => (dst, sums, maxima, src, split, sharedTmpBuffer, shape,
                    options(isBasicBlock, isDataFormatNZ, isReuseSource, config));""",
            options=Options,
        )
overloads(
    softmax_of_shape,
    f"""<T, REUSE, bool isBasicBlock = false, {CONFIG}> void SoftMax(Local<T> dst, Local<T> src,
        TMP?, const SoftMaxTiling& split, {SHAPE})
        => (dst, None, None, src, split, sharedTmpBuffer, shape,
            options(isBasicBlock and in_registers(), False, isReuseSource, config));""",
    options=Options,
    in_registers=in_registers,
)
overloads(
    log_softmax,
    f"""<T, REUSE, bool isDataFormatNZ = false> void LogSoftMax(Local<T> dst, Local<T> sums,
        Local<T> maxima, Local<T> src, Local<uint8_t> scratch, const LogSoftMaxTiling& split,
        {SHAPE})
        => (dst, sums, maxima, src, scratch, shape, isDataFormatNZ);""",
)
_GRADIENT = "Local<T> dst, Local<T> grad, Local<T> src, TMP?, const SoftMaxTiling& split"
overloads(
    softmax_grad,
    f"""
    <T, REUSE, bool isDataFormatNZ = false> void SoftmaxGrad({_GRADIENT}, bool isFront = false,
        {SHAPE})
        => (dst, grad, src, split, sharedTmpBuffer, isFront, shape, isDataFormatNZ);
    <T, bool isBasicBlock = false, bool isDataFormatNZ = false> void SoftmaxGradFront({_GRADIENT},
        {SHAPE}) => (dst, grad, src, split, sharedTmpBuffer, True, shape, isDataFormatNZ,
            isBasicBlock);
    """,
)
overloads(
    adjust_softmax_res,
    """<T1, T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0> bool AdjustSoftMaxRes(
        Local<T1> result, Local<T2> maxima, uint32_t bits, T1 value, const SoftMaxShapeInfo& shape)
        => (result, maxima, bits, value, shape, isDataFormatNZ, stepSizeMode);""",
)
