"""Mmad, the Cube's one arithmetic instruction, and its HF32 mode."""

from functools import lru_cache
from operator import index
from typing import Any

from ascendkit.hardware.cube import (
    ACCUMULATOR_BYTES,
    ACCUMULATOR_FRACTAL_BYTES,
    FRACTAL_ROWS,
    CubeSpec,
)
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.cube.arithmetic import Product, multiply, product_tags
from ascendkit.isa.cube.build_cache import build_once
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
)
from ascendkit.isa.cube.params import MmadParams
from ascendkit.isa.cube.unit_flag import UNIT_FLAG_RULES, in_turn
from ascendkit.isa.declarations import Api, everywhere, runs_on
from ascendkit.isa.dtypes import DataType, bfloat16, float16, float32, int8, int32
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import CubeWork, Instruction, Kind, Operation
from ascendkit.machine.memory import Buffer, Dims, Region

ACCUMULATOR_OF = {float16: float32, bfloat16: float32, float32: float32, int8: int32}

SIZES = Fields(*(field_range(name, 0, 4095) for name in "mnk"))
MMAD_RULES = (*SIZES.ranges, RIGHT_MEMORY, MATCHING_TYPES, *UNIT_FLAG_RULES, *OPERAND_RULES)

_MMAD = Api(
    "mmad", "cube/mmad", pipes=(Pipe.M,), dtypes=everywhere(*ACCUMULATOR_OF), constraints=MMAD_RULES
)
_SET_HF32_MODE = Api("set_hf32_mode", "cube/hf32")
_SET_HF32_TRANS_MODE = Api("set_hf32_trans_mode", "cube/hf32")
_SET_LAYOUT_TRANSFORM = Api("set_mm_layout_transform", "cube/mmad")

MMAD = Operation("mmad", Kind.CUBE, multiply, product_tags)


class _Hf32:
    enabled = False
    ties_to_zero = False


@_SET_HF32_MODE
def set_hf32_mode(hf32_mode: Any) -> None:
    """Make later float32 products round their operands to HF32, which is faster.

    HF32 keeps 11 bits of the fraction on 2201 and 10 on 3510. The result is still float32.
    """
    _SET_HF32_MODE.enter().state(_Hf32).enabled = bool(hf32_mode)


@_SET_HF32_TRANS_MODE
def set_hf32_trans_mode(trans_mode: Any) -> None:
    """Choose where a tie goes in rounding to HF32: towards zero if true, else to even."""
    _SET_HF32_TRANS_MODE.enter().state(_Hf32).ties_to_zero = bool(trans_mode)


@_SET_LAYOUT_TRANSFORM
def set_mm_layout_transform(mm_layout_mode: Any) -> None:
    """Choose whether the Cube works along N or M first. No value or modelled time depends on it."""
    _SET_LAYOUT_TRANSFORM.enter()


@_MMAD
def mmad(dst: Tensor, fm: Tensor, filter: Tensor, bias: Any = None, params: Any = None) -> None:
    """Multiply `fm` in L0A by `filter` in L0B into `dst` in L0C. `bias` may be left out.

    A is Zz on 2201 and Nz on 3510, B is Zn, and C is Nz, each padded to whole fractals; padding
    along K is never read. With `m` equal to 1, A is a plain vector. The result is float32, or
    int32 (saturating) for int8. A `bias` in the bias table is a row that every row of C starts
    from, and one in L0C is a whole matrix.

    Successive products into one tile of fewer than 10 fractals need `pipe_barrier(PIPE_M)`.
    """
    core = _MMAD.enter()
    if params is None:
        bias, params = None, bias
    expect(core, params, MmadParams)
    hf32 = core.state(_Hf32)
    tensors = (dst, fm, filter) if bias is None else (dst, fm, filter, bias)
    issue_product(
        core, build_once(core, _build, tensors, params, (hf32.enabled, hf32.ties_to_zero)), params
    )


def issue_product(core: Core, instruction: Instruction | None, params: MmadParams) -> None:
    if instruction is None:
        return
    if mode := index(params.unit_flag or 0):
        with in_turn(core, Pipe.M, instruction.writes[0], mode):
            core.issue(instruction)
    else:
        core.issue(instruction)


def _build(
    core: Core,
    params: MmadParams,
    dst: Tensor,
    fm: Tensor,
    filter: Tensor,
    bias: Tensor | None = None,
) -> Instruction | None:
    sizes = checked_sizes(core, dst, fm, filter, params)
    if sizes is None:
        return None
    hf32 = core.state(_Hf32)
    if bias is None:
        start = implied_start(core, dst, sizes, params)
    elif lies_in(core, bias, "bias", (Space.BT, Space.L0C)) and _is_result(core, bias, "bias", fm):
        start = (_start(core, bias, sizes),)
    else:
        return None
    product, work, a_length, b_length, b_dims = _shapes(
        core.architecture.cube,
        fm.dtype,
        sizes,
        bool(start) and start[0].memory.space is Space.BT,
        hf32.enabled and fm.dtype is float32,
        hf32.ties_to_zero,
    )
    reads = (region(core, fm, "fm", a_length), region(core, filter, "filter", b_length, b_dims))
    result = accumulators(core, dst, "dst", sizes, write=True)
    return Instruction(MMAD, Pipe.M, (result,), reads + start, (product,), work)


def checked_sizes(
    core: Core, dst: Tensor, fm: Tensor, filter: Tensor, params: MmadParams
) -> tuple[int, ...] | None:
    """(m, n, k), or None if the instruction is to do nothing."""
    usable = (
        runs_on(core, CoreKind.AIC)
        and lies_in(core, dst, "dst", (Space.L0C,))
        and lies_in(core, fm, "fm", (Space.L0A,))
        and lies_in(core, filter, "filter", (Space.L0B,))
        and core.api.accepts(core, fm.dtype)
        and _is_result(core, dst, "dst", fm)
        and (
            filter.dtype is fm.dtype
            or MATCHING_TYPES.broken(core, f"fm is {fm.dtype} but filter is {filter.dtype}")
        )
    )
    sizes = SIZES.read(core, params) if usable else None
    return sizes if sizes and all(sizes) else None


def accumulators(
    core: Core, tensor: Tensor, role: str, sizes: tuple[int, ...], write: bool = False
) -> Region:
    """The part of L0C that a product covers: a run for each 16 columns."""
    m, n, _ = sizes
    column_bytes = ceil_div(m, FRACTAL_ROWS) * ACCUMULATOR_FRACTAL_BYTES
    length = FRACTAL_ROWS if m == 1 else column_bytes // ACCUMULATOR_BYTES
    dims = ((ceil_div(n, FRACTAL_ROWS), column_bytes),)
    return region(
        core, tensor, role, length, dims, write=write, alignment=ACCUMULATOR_FRACTAL_BYTES
    )


def implied_start(
    core: Core, dst: Tensor, sizes: tuple[int, ...], params: MmadParams
) -> tuple[Region, ...]:
    """What a product without a bias operand is added to, if anything."""
    if not params.is_bias and (params.cmatrix_init_val is None or params.cmatrix_init_val):
        return ()
    if not params.cmatrix_source:
        return (accumulators(core, dst, "dst", sizes),)
    memory = core.memory(Space.BT)
    table = Tensor()
    table.buffer = Buffer(memory, 0, memory.data.size, "the bias table")
    table.dtype, table.offset, table.lease = dst.dtype, 0, None
    return (_start(core, table, sizes),)


def _start(core: Core, bias: Tensor, sizes: tuple[int, ...]) -> Region:
    if bias.buffer.memory.space is Space.L0C:
        return accumulators(core, bias, "bias", sizes)
    return region(core, bias, "bias", round_up(sizes[1], FRACTAL_ROWS))


def _is_result(core: Core, tensor: Tensor, role: str, fm: Tensor) -> bool:
    wanted = ACCUMULATOR_OF[fm.dtype]
    return tensor.dtype is wanted or MATCHING_TYPES.broken(
        core, f"{role} is {tensor.dtype}, but a product of {fm.dtype} is {wanted}"
    )


@lru_cache(maxsize=1024)
def _shapes(
    cube: CubeSpec,
    dtype: DataType,
    sizes: tuple[int, ...],
    from_bias: bool,
    hf32: bool,
    ties_to_zero: bool,
) -> tuple[Product, CubeWork, int, int, Dims]:
    m, n, k = sizes
    c0 = BLOCK_BYTES // dtype.itemsize
    rows = 1 if m == 1 else round_up(m, FRACTAL_ROWS)
    bits = cube.hf32_fraction_bits if hf32 else 0
    b_length = round_up(n, FRACTAL_ROWS) * c0
    return (
        Product(rows, k, c0, cube.a_is_nz, from_bias, bits, ties_to_zero),
        CubeWork(m, n, k, dtype.numpy, hf32),
        rows * round_up(k, c0),
        b_length,
        ((ceil_div(k, c0), b_length * dtype.itemsize),),
    )
