"""Mmad, the Cube's one arithmetic instruction."""

from functools import lru_cache
from operator import index
from typing import Any

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import (
    ACCUMULATOR_BYTES,
    ACCUMULATOR_FRACTAL_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    MX_GROUP,
    MX_SCALE_RATIO,
    CubeSpec,
    Feature,
)
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.cube.arithmetic import (
    Product,
    multiply,
    multiply_scaled,
    product_tags,
    scaled_product_tags,
)
from ascendkit.isa.cube.build_cache import Builder, build_once
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    field_range,
    lies_in,
)
from ascendkit.isa.cube.modes import Hf32
from ascendkit.isa.cube.moves import side_buffer, tensor_in
from ascendkit.isa.cube.params import MmadParams
from ascendkit.isa.cube.unit_flag import UNIT_FLAG_RULES, in_turn
from ascendkit.isa.declarations import Api, Rule, not_modelled, runs_on
from ascendkit.isa.dtypes import (
    FLOAT4,
    FLOAT8,
    DataType,
    bfloat16,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    int4,
    int8,
    int32,
    uint8,
)
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.isa.scalar.control import HIFLOAT8_PRODUCTS, ControlRegister
from ascendkit.isa.signatures import cpp, cpp_text
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import CubeWork, Instruction, Kind, Operation
from ascendkit.machine.memory import Buffer, Dims, Region

_PLAIN_TYPES = (float16, bfloat16, float32, int8)
_MIXABLE = ({float8_e4m3fn, float8_e5m2}, set(FLOAT4))
MX_TYPES = (float8_e4m3fn, float8_e5m2, *FLOAT4)
ACCUMULATOR_OF = {
    **dict.fromkeys((float16, bfloat16, float32, *FLOAT8, *FLOAT4), float32),
    **dict.fromkeys((int8, int4), int32),
}

SIZES = Fields(*(field_range(name, 0, 4095) for name in "mnk"))
BIAS_IS_READ = Rule(
    "A product with a `bias` needs `cmatrix_init_val` to be false, and the bias in the bias table",
    consequence="The bias is not added: C starts from zero, or for a bias in L0C from `dst`",
    fix="pass cmatrix_init_val=False, and a bias at TPosition.C2",
    severity="warning",
)
WHOLE_BYTES = Rule(
    "An int4 product needs an even `k`, and takes no `bias`",
    consequence="The result is undefined",
    fix="pad K with a zero, and add the bias afterwards",
    architectures=(ARCH_2201,),
)
WHOLE_GROUPS = Rule(
    "With MX scales, `k` must be a multiple of 64",
    consequence="The result is undefined",
    fix="pad K with zeros",
    architectures=(ARCH_3510,),
)
MMAD_RULES = (*SIZES.ranges, RIGHT_MEMORY, MATCHING_TYPES, *UNIT_FLAG_RULES, *OPERAND_RULES)

DECIDED_BY = "impl/basic_api/dav_3510/kernel_operator_mm_impl.h"
_MMAD = Api(
    "mmad",
    "cube/mmad",
    pipes=(Pipe.M,),
    dtypes={ARCH_2201: (*_PLAIN_TYPES, int4), ARCH_3510: (*_PLAIN_TYPES, *FLOAT8, *FLOAT4)},
    constraints=(*MMAD_RULES, BIAS_IS_READ, WHOLE_BYTES),
    decided_by=DECIDED_BY,
)
_MMAD_MX = Api(
    "mmad_mx",
    "cube/mx",
    pipes=(Pipe.M,),
    dtypes={ARCH_3510: MX_TYPES},
    constraints=(*MMAD_RULES, BIAS_IS_READ, WHOLE_GROUPS),
    architectures=(ARCH_3510,),
    migration=ARCH_2201.cube.lacks[Feature.MX],
    decided_by=DECIDED_BY,
)

MMAD = Operation("mmad", Kind.CUBE, multiply, product_tags)
MMAD_MX = Operation("mmad_mx", Kind.CUBE, multiply_scaled, scaled_product_tags)


@_MMAD
def mmad(
    dst: Tensor,
    fm: Tensor,
    filter: Tensor,
    bias: Tensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """Multiply `fm` in L0A by `filter` in L0B into `dst` in L0C. `bias` may be left out.

    A is Zz on 2201 and Nz on 3510, B is Zn, and C is Nz, each padded to whole fractals; padding
    along K is never read. With `m` equal to 1, A is a plain vector. The result is float32, or
    int32 (saturating) for integers. A `bias` in the bias table is a row that every row of C starts
    from, if `cmatrix_init_val` is false. 4-bit floats always take MX scales.

    Successive products into one tile of fewer than 10 fractals need `pipe_barrier(PIPE_M)`.
    """
    _product(_MMAD.enter(), _build, dst, fm, filter, bias, params)


@_MMAD_MX
def mmad_mx(
    dst: Tensor,
    fm: Tensor,
    filter: Tensor,
    bias: Tensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """Like `mmad`, with each 32 elements along K multiplied by a scale that `load_data` brought."""
    _product(_MMAD_MX.enter(), _build_scaled, dst, fm, filter, bias, params)


def _product(
    core: Core, build: Builder, dst: Tensor, fm: Tensor, filter: Tensor, bias: Any, params: Any
) -> None:
    if params is None:
        bias, params = None, bias
    expect(core, params, MmadParams)
    hf32 = core.state(Hf32)
    mode = build, hf32.enabled, hf32.ties_to_zero, core.state(ControlRegister).value
    tensors = (dst, fm, filter) if bias is None else (dst, fm, filter, bias)
    issue_product(core, build_once(core, build, tensors, params, mode), params)


def issue_product(core: Core, instruction: Instruction | None, params: MmadParams) -> None:
    if instruction is None:
        return
    if mode := index(params.unit_flag or 0):
        with in_turn(core, Pipe.M, instruction.writes[0], mode):
            core.issue(instruction)
    else:
        core.issue(instruction)


def _build_scaled(core: Core, params: MmadParams, *tensors: Tensor) -> Instruction | None:
    return _build(core, params, *tensors, scaled=True)


def _build(
    core: Core, params: MmadParams, *tensors: Tensor, scaled: bool = False
) -> Instruction | None:
    dst, fm, filter, *bias = tensors
    sizes = checked_sizes(core, dst, fm, filter, params)
    if sizes is None:
        return None
    m, n, k = sizes
    scaled = scaled or fm.dtype in FLOAT4
    if fm.dtype is int4 and (k % 2 or bias):
        WHOLE_BYTES.broken(core, f"k is {k}{' and there is a bias' * bool(bias)}")
        return None
    if scaled and k % (2 * MX_GROUP):
        WHOLE_GROUPS.broken(core, f"k is {k}")
        return None
    if m == 1 and params.disable_gemv:
        sizes = FRACTAL_ROWS, n, k
    start = _start_with(core, params, sizes, dst, *bias)
    if start is None:
        return None
    hf32 = core.state(Hf32)
    product, a_length, b_length, b_dims = _shapes(
        core.architecture.cube,
        fm.dtype,
        sizes,
        bool(start) and start[0].memory.space is Space.BT,
        hf32.enabled and fm.dtype is float32,
        hf32.ties_to_zero,
        bool(params.k_direction_align),
    )
    if fm.dtype is filter.dtype is float8_e4m3fn:
        product = product._replace(as_hifloat8=core.state(ControlRegister).bit(HIFLOAT8_PRODUCTS))
    grid = 2 * FRACTAL_BYTES // fm.dtype.packing if scaled else None
    reads = [
        region(core, fm, "fm", a_length, alignment=grid),
        region(core, filter, "filter", b_length, b_dims, alignment=grid),
    ]
    if scaled:
        if product.rows == 1:
            not_modelled(core, "a matrix-vector product with MX scales", "set disable_gemv")
        reads += _scales(core, fm, m, k), _scales(core, filter, n, k)
    result = accumulators(core, dst, "dst", sizes, write=True)
    work = CubeWork(m, n, k, fm.dtype.numpy, bool(product.fraction_bits), packing=fm.dtype.packing)
    op = MMAD_MX if scaled else MMAD
    return Instruction(op, Pipe.M, (result,), (*reads, *start), (product,), work)


def scales_of(core: Core, matrix: Tensor) -> Tensor:
    """Where the MX scales of a matrix in L0A or L0B lie."""
    space = matrix.buffer.memory.space
    buffer = side_buffer(core, space, MX_SCALE_RATIO, f"the scale buffer of {space.name}")
    return tensor_in(buffer, matrix.offset // MX_SCALE_RATIO, uint8)


def _scales(core: Core, matrix: Tensor, rows: int, k: int) -> Region:
    strip = FRACTAL_ROWS * k // MX_GROUP
    dims = ((ceil_div(rows, FRACTAL_ROWS), strip),)
    return region(core, scales_of(core, matrix), "the scales", strip, dims, alignment=1)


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
        and _is_result(core, dst, "dst", ACCUMULATOR_OF[fm.dtype])
        and (
            filter.dtype is fm.dtype
            or {fm.dtype, filter.dtype} in _MIXABLE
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


def starts_from_zero(params: MmadParams, obeys_is_bias: bool) -> bool:
    cleared = params.cmatrix_init_val is None or params.cmatrix_init_val
    return bool(cleared) and not (obeys_is_bias and params.is_bias)


def implied_start(
    core: Core, dst: Tensor, sizes: tuple[int, ...], params: MmadParams
) -> tuple[Region, ...]:
    """What a product without a bias operand is added to, unless it starts from zero."""
    if not params.cmatrix_source:
        return (accumulators(core, dst, "dst", sizes),)
    memory = core.memory(Space.BT)
    table = tensor_in(Buffer(memory, 0, memory.data.size, "the bias table"), 0, dst.dtype)
    return (region(core, table, "bias", round_up(sizes[1], FRACTAL_ROWS)),)


def _start_with(
    core: Core, params: MmadParams, sizes: tuple[int, ...], dst: Tensor, bias: Tensor | None = None
) -> tuple[Region, ...] | None:
    if bias is None:
        return () if starts_from_zero(params, True) else implied_start(core, dst, sizes, params)
    if not lies_in(core, bias, "bias", (Space.BT, Space.L0C)):
        return None
    if not _is_result(core, bias, "bias", dst.dtype):
        return None
    if starts_from_zero(params, core.architecture.cube.is_bias_keeps_bias):
        BIAS_IS_READ.broken(core, "cmatrix_init_val is true")
        return ()
    if bias.buffer.memory.space is Space.BT:
        return (region(core, bias, "bias", round_up(sizes[1], FRACTAL_ROWS)),)
    if bias.offset != dst.offset:
        BIAS_IS_READ.broken(core, "the bias is another tile of L0C")
    return (accumulators(core, dst, "dst", sizes),)


def _is_result(core: Core, tensor: Tensor, role: str, wanted: DataType) -> bool:
    return tensor.dtype is wanted or MATCHING_TYPES.broken(
        core, f"{role} is {tensor.dtype}, but the product is {wanted}"
    )


@lru_cache(maxsize=1024)
def _shapes(
    cube: CubeSpec,
    dtype: DataType,
    sizes: tuple[int, ...],
    from_bias: bool,
    hf32: bool,
    ties_to_zero: bool,
    k_in_sixteens: bool,
) -> tuple[Product, int, int, Dims]:
    m, n, k = sizes
    k //= dtype.packing
    c0 = BLOCK_BYTES // dtype.itemsize
    rows = 1 if m == 1 else round_up(m, FRACTAL_ROWS)
    bits = cube.hf32_fraction_bits if hf32 else 0
    b_length = round_up(n, FRACTAL_ROWS) * c0
    a_unit = max(c0, FRACTAL_ROWS) if k_in_sixteens and rows > 1 and not cube.a_is_nz else c0
    return (
        Product(rows, k, c0, cube.a_is_nz, from_bias, bits, ties_to_zero),
        rows * round_up(k, a_unit),
        b_length,
        ((ceil_div(k, c0), b_length * dtype.itemsize),),
    )


cpp_text(
    """
template <class T>
constexpr bool takesScales = std::is_same_v<T, mx_fp8_e4m3_t> || std::is_same_v<T, mx_fp8_e5m2_t>;
""",
    namespace="ascendkit",
)
for _bias, _head in (("", ""), ("Local<V> bias, ", ", V")):
    _tail = f"(Local<T> dst, Local<U> fm, Local<S> filter, {_bias}const MmadParams& mmadParams)"
    _plain = f"<T, U, S{_head}> void Mmad{_tail} requires (!::ascendkit::takesScales<U>);"
    cpp(_MMAD, _plain)
    cpp(_MMAD_MX, _plain.replace("!", "") + f"<T, U, S{_head}> void MmadMx{_tail};")
