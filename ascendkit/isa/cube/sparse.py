"""2:4 sparse products: B is stored at half its depth, with two bits of index for each value."""

from ascendkit.hardware.architectures import ARCHITECTURES
from ascendkit.hardware.cube import FRACTAL_BYTES, FRACTAL_ROWS, Feature
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Pipe, Space
from ascendkit.isa.cube.arithmetic import Product, multiply_sparse, sparse_product_tags
from ascendkit.isa.cube.build_cache import build_once
from ascendkit.isa.cube.checks import (
    MATCHING_TYPES,
    RIGHT_MEMORY,
    Fields,
    expect,
    lies_in,
    same_type,
)
from ascendkit.isa.cube.loads import REPEAT_TIMES, START_INDEX
from ascendkit.isa.cube.mmad import (
    MMAD_RULES,
    accumulators,
    checked_sizes,
    implied_start,
    issue_product,
    starts_from_zero,
)
from ascendkit.isa.cube.moves import side_buffer
from ascendkit.isa.cube.params import LoadData2DParams, MmadParams
from ascendkit.isa.declarations import Api, Rule, runs_on
from ascendkit.isa.dtypes import int8, uint8
from ascendkit.isa.memory.operands import OPERAND_RULES, Tensor, region
from ascendkit.isa.signatures import cpp
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import CubeWork, Instruction, Kind, Operation
from ascendkit.machine.memory import Array, Region, ScatteredRegion

_PAGE = "cube/sparse"
_VALUES_PER_INDEX_BYTE = 4
_WITH_SPARSE_UNIT = tuple(a for a in ARCHITECTURES if Feature.SPARSE not in a.cube.lacks)
_MIGRATION = next(filter(None, (a.cube.lacks.get(Feature.SPARSE) for a in ARCHITECTURES)))

NO_VECTOR_MODE = Rule(
    "`m` must not be 1",
    consequence="A sparse product has no matrix-vector mode",
    fix="pass 16 for m and write out only the first row",
    architectures=_WITH_SPARSE_UNIT,
)

_FIELDS = Fields(START_INDEX, REPEAT_TIMES)
_LOAD = Api(
    "load_data_with_sparse",
    _PAGE,
    pipes=(Pipe.MTE1,),
    dtypes=dict.fromkeys(_WITH_SPARSE_UNIT, (int8,)),
    constraints=(*_FIELDS.ranges, RIGHT_MEMORY, MATCHING_TYPES, *OPERAND_RULES),
    architectures=_WITH_SPARSE_UNIT,
    migration=_MIGRATION,
    decided_by="impl/basic_api/dav_c220/kernel_operator_mm_impl.h",
)
_MMAD = Api(
    "mmad_with_sparse",
    _PAGE,
    pipes=(Pipe.M,),
    dtypes=_LOAD.dtypes,
    constraints=(NO_VECTOR_MODE, *MMAD_RULES),
    architectures=_WITH_SPARSE_UNIT,
    migration=_MIGRATION,
    decided_by="impl/basic_api/dav_c220/kernel_operator_mm_impl.h",
)


def _move_both(values: Array, indices: Array, source_values: Array, source_indices: Array) -> None:
    values[...] = source_values
    indices[...] = source_indices


LOAD_SPARSE = Operation("load_data_with_sparse", Kind.COPY, _move_both, _move_both)
MMAD_SPARSE = Operation("mmad_with_sparse", Kind.CUBE, multiply_sparse, sparse_product_tags)


def _indices_of(core: Core, values: Region) -> Region:
    store = side_buffer(core, Space.L0B, _VALUES_PER_INDEX_BYTE, "the sparse index buffer")
    if isinstance(values, ScatteredRegion):
        starts = values.element_starts()[..., ::_VALUES_PER_INDEX_BYTE] // _VALUES_PER_INDEX_BYTE
        return ScatteredRegion(store, starts, uint8.numpy)
    start, length = (n // _VALUES_PER_INDEX_BYTE for n in (values.start, values.length))
    dims = tuple((count, stride // _VALUES_PER_INDEX_BYTE) for count, stride in values.dims)
    return Region(store, start, uint8.numpy, length, dims)


@_LOAD
def load_data_with_sparse(
    dst: Tensor, src: Tensor, idx: Tensor, load_data_params: LoadData2DParams
) -> None:
    """Move consecutive Zn fractals of a compressed B from L1 to L0B, and their indices with them.

    Each fractal of 512 values has 128 bytes of `idx`: two bits for each value, in the same
    order, with the first in a byte's low bits. Of the two values kept from a group of four along
    K, the first stood at its index and the second at its index plus one. Only `start_index` and
    `repeat_times` are used.
    """
    core = _LOAD.enter()
    expect(core, load_data_params, LoadData2DParams)
    usable = (
        runs_on(core, CoreKind.AIC)
        and lies_in(core, dst, "dst", (Space.L0B,))
        and lies_in(core, src, "src", (Space.L1,))
        and lies_in(core, idx, "idx", (Space.L1,))
        and _LOAD.accepts(core, src.dtype)
        and same_type(core, dst, src)
        and (idx.dtype is uint8 or MATCHING_TYPES.broken(core, f"idx is {idx.dtype}, not uint8"))
    )
    fields = _FIELDS.read(core, load_data_params) if usable else None
    if fields is None or not fields[1]:
        return
    skip, size = (count * FRACTAL_BYTES for count in fields)
    values = region(core, dst, "dst", size, write=True)
    reads = (
        region(core, src, "src", size, skip=skip),
        region(
            core, idx, "idx", size // _VALUES_PER_INDEX_BYTE, skip=skip // _VALUES_PER_INDEX_BYTE
        ),
    )
    core.issue(Instruction(LOAD_SPARSE, Pipe.MTE1, (values, _indices_of(core, values)), reads))


@_MMAD
def mmad_with_sparse(dst: Tensor, fm: Tensor, filter: Tensor, mmad_params: MmadParams) -> None:
    """Like `mmad`, for a `filter` that `load_data_with_sparse` brought. `k` is the dense depth."""
    core = _MMAD.enter()
    expect(core, mmad_params, MmadParams)
    instruction = build_once(core, _build_product, (dst, fm, filter), mmad_params, "sparse")
    issue_product(core, instruction, mmad_params)


def _build_product(
    core: Core, params: MmadParams, dst: Tensor, fm: Tensor, filter: Tensor
) -> Instruction | None:
    sizes = checked_sizes(core, dst, fm, filter, params)
    if not sizes or (sizes[0] == 1 and not NO_VECTOR_MODE.broken(core, "m is 1")):
        return None
    m, n, k = sizes
    rows, b_length = round_up(m, FRACTAL_ROWS), ceil_div(n, FRACTAL_ROWS) * FRACTAL_BYTES
    left = region(core, fm, "fm", rows * round_up(k, BLOCK_BYTES))
    right = region(core, filter, "filter", b_length, ((ceil_div(k, 2 * BLOCK_BYTES), b_length),))
    start = implied_start(core, dst, sizes, params) if not starts_from_zero(params, False) else ()
    from_bias = bool(start) and start[0].memory.space is Space.BT
    product = Product(rows, k, BLOCK_BYTES, core.architecture.cube.a_is_nz, from_bias)
    result = accumulators(core, dst, "dst", sizes, write=True)
    reads = (left, right, _indices_of(core, right), *start)
    work = CubeWork(m, n, k, int8.numpy, sparse=True)
    return Instruction(MMAD_SPARSE, Pipe.M, (result,), reads, (product,), work)


cpp(
    _LOAD,
    """
    <T = int8_t, U = uint8_t> void LoadDataWithSparse(Local<T> dst, Local<T> src, Local<U> idx,
        const LoadData2DParams& loadDataParam);
    """,
)
cpp(
    _MMAD,
    """
    <T = int32_t, U = int8_t> void MmadWithSparse(Local<T> dst, Local<U> fm, Local<U> filter,
        const MmadParams& mmadParams);
    """,
)
