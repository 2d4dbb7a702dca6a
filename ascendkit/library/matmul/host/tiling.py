"""The tiling objects: they collect a description of a product, and fill a TCubeTiling from it."""

import warnings
from dataclasses import dataclass, replace
from math import prod
from operator import index

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Api
from ascendkit.library.matmul.blocking import ONE_MX_PANEL, Blocking, Shape, Staging, block_width
from ascendkit.library.matmul.host.enums import (
    BITS,
    L1_POSITIONS,
    UB_POSITIONS,
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from ascendkit.library.matmul.host.search import (
    FREE,
    NoTilingError,
    Request,
    choose_blocking,
    choose_share,
    core_grid,
)
from ascendkit.library.matmul.types import TCubeTiling
from ascendkit.library.platform import PAGE, PlatformAscendC, get_ascendc_platform

_OK, _FAILED = 0, -1
_THREE_BY_THREE = Shape(3, -1, 3)


def _api(name: str, source: str) -> Api:
    return Api(f"lib.host.{name}", PAGE, decided_by=f"impl/adv_api/tiling/matmul/{source}.cpp")


@_api("MatmulConfigParams", "matmul_tiling_base")
@dataclass
class MatmulConfigParams:
    """The kernel's template, for `set_matmul_config_params`: type 0 is Norm and 1 is MDL."""

    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


def _shape(*sizes: int) -> Shape:
    return Shape(*map(index, sizes))


def _updated(old: Shape, *sizes: int) -> Shape:
    pairs = zip(old, _shape(*sizes), strict=True)
    return Shape(*(new if new > 0 else kept for kept, new in pairs))


def _fail(method: str, reason: object) -> int:
    warnings.warn(f"{method} failed: {reason}", RuntimeWarning, stacklevel=3)
    return _FAILED


def _bits(data_type: DataType) -> int:
    if not isinstance(data_type, DataType):
        raise TypeError(f"data_type must be a host.DataType, such as DT_FLOAT16, not {data_type!r}")
    if data_type not in BITS:
        known = ", ".join(dtype.name for dtype in BITS)
        raise ValueError(f"a Matmul of {data_type.name} is not modelled; the types are {known}")
    return BITS[data_type]


@_api("MatmulApiTiling", "matmul_tiling_base")
class MatmulApiTiling:
    """Tiles a product for one core.

    Setters take -1 for "choose for me". They return 0, or warn and return -1 if they refuse a
    value. The search is this kit's own, so it may choose other splits than the vendor's library
    does. It keeps `step_m` and `step_n` at 1 unless the schedule needs more.
    """

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        if not isinstance(platform, PlatformAscendC | None):
            raise TypeError(f"expected the result of get_ascendc_platform(), not {platform!r}")
        self._part = (platform or get_ascendc_platform()).part
        memories = self._part.architecture.memories
        self._request = Request({space: memory.usable for space, memory in memories.items()})
        self._fields: dict[str, int] = {}
        """Fields of the tiling that the search does not decide."""
        self._share = self._base = self._grid = FREE
        self._schedule = ScheduleType.INNER_PRODUCT
        self._implied: Shape | None = None
        """The size in GM, if only `set_shape` has given it."""

    def set_a_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        """Describe A as the kernel's `MatmulType` does."""
        self._request.bits = _bits(data_type)
        self._request.a_transposed = bool(is_trans) or type is CubeFormat.COLUMN_MAJOR
        self._request.in_l1 = (pos in L1_POSITIONS, self._request.in_l1[1])
        return _OK

    def set_b_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        """Describe B, which has A's element type."""
        self._request.bits = _bits(data_type)
        self._request.b_transposed = bool(is_trans) or type is CubeFormat.COLUMN_MAJOR
        self._request.in_l1 = (self._request.in_l1[0], pos in L1_POSITIONS)
        return _OK

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Describe C. For a position in UB, the tile is kept small enough for two to fit there."""
        itemsize = _bits(data_type) // 8
        self._request.ub_itemsize = itemsize if pos in UB_POSITIONS else 0
        return _OK

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Describe the bias. It is used only after `enable_bias(True)`."""
        _bits(data_type)
        return _OK

    def enable_bias(self, is_bias_in: bool = False) -> int:
        """Leave room for a bias, and set the tiling's `is_bias`."""
        self._request.bias = bool(is_bias_in)
        return _OK

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The size of the product to tile. A -1 takes that size from `set_org_shape`.

        Without `set_org_shape`, the first call also gives the size of the matrices in GM. As in the
        vendor's library, a later call leaves that as it is; `get_tiling` then warns.
        """
        shape = self._request.shape = _shape(m, n, k)
        if "m" not in self._fields and min(shape) > 0:
            self.set_org_shape(*shape)
            self._implied = shape
        return _OK

    def set_org_shape(
        self,
        org_m_in: int,
        org_n_in: int,
        org_ka_in: int | None = None,
        org_kb_in: int | None = None,
        *,
        org_k_in: int | None = None,
    ) -> int:
        """The size of the matrices in GM, of which the product may be a corner."""
        k_a = org_k_in if org_ka_in is None else org_ka_in
        if k_a is None:
            raise TypeError("set_org_shape needs K as well as M and N")
        m, n, k = _shape(org_m_in, org_n_in, k_a)
        self._implied = None
        self._fields.update(m=m, n=n, k_a=k, k_b=k if org_kb_in is None else index(org_kb_in))
        return _OK

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        """Fix the base block. Shares are then whole numbers of tiles where the shape allows."""
        base, wanted = self._request.base, _shape(base_m_in, base_n_in, base_k_in)
        units = FRACTAL_ROWS, FRACTAL_ROWS, block_width(self._request.bits)
        for axis, size, unit in zip("mnk", wanted, units, strict=True):
            if size != -1:
                if size < 1 or size % unit:
                    return _fail("set_fix_split", f"base_{axis} must be a multiple of {unit}")
                base.fixed = base.fixed._replace(**{axis: size})
        return _OK

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        """Bound the base block. The vendor's manual says that its library ignores this."""
        self._request.base.most = _shape(max_base_m, max_base_n, max_base_k)
        self._request.base.least = _shape(min_base_m, min_base_n, min_base_k)
        return _OK

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        """Limit the bytes that the product may use in each memory."""
        limits = {Space.L1: l1_size, Space.L0C: l0_c_size, Space.UB: ub_size, Space.BT: bt_size}
        memories = self._part.architecture.memories
        given = {space: index(limit) for space, limit in limits.items() if limit != -1}
        for space, limit in given.items():
            if not 0 <= limit <= memories[space].size:
                return _fail("set_buffer_space", f"{space.name} has {memories[space].size} bytes")
        for space, limit in given.items():
            self._request.available[space] = min(limit, memories[space].usable)
        return _OK

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        """Make `iterate` walk down M first (the default) or along N first."""
        self._fields["iterate_order"] = int(MatrixTraverse(traverse) is MatrixTraverse.FIRSTN)
        return _OK

    def set_double_buffer(
        self,
        a: bool,
        b: bool,
        c: bool,
        bias: bool,
        trans_nd2nz: bool = True,
        trans_nz2nd: bool = True,
    ) -> int:
        """Does nothing, as in the vendor's library. Change the tiling's depths instead."""
        return _OK

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """With TENSOR, leave room for the scales of `set_quant_vector`."""
        self._request.scales = DequantType(dequant_type) is DequantType.TENSOR
        return _OK

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """NORMAL and HF32 tile alike. MXMODE leaves room for scales."""
        self._request.mx = MatrixMadType(mad_type) is MatrixMadType.MXMODE
        return _OK

    def set_sparse(self, is_sparce_in: bool = False) -> int:
        """Tile for a 2:4 sparse B."""
        self._request.sparse = bool(is_sparce_in)
        return _OK

    def set_matmul_config_params(
        self,
        mm_config_type: int | MatmulConfigParams = 1,
        enable_l1_cache_ub: bool = False,
        schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
        traverse: MatrixTraverse = MatrixTraverse.NOSET,
        en_vec_nd2nz: bool = False,
        *,
        config_params: MatmulConfigParams | None = None,
    ) -> None:
        """Take a `MatmulConfigParams`, or its fields. Every tiling suits both Norm and MDL.

        Its `traverse` takes the place of an earlier `set_traverse`.
        """
        if isinstance(params := config_params or mm_config_type, MatmulConfigParams):
            schedule_type, traverse = params.schedule_type, params.traverse
        self._schedule = ScheduleType(schedule_type)
        self.set_traverse(traverse)

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batch of A. A batch's matrices are never split between cores."""
        return self._layout("a", b=b, s=s, n=n, g=g, d=d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batch of B."""
        return self._layout("b", b=b, s=s, n=n, g=g, d=d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """The axes of a batch of C."""
        return self._layout("c", b=b, s1=s, n=n, g=g, s2=d)

    def _layout(self, matrix: str, **axes: int) -> int:
        self._fields |= {f"{matrix}_layout_info_{axis}": index(n) for axis, n in axes.items()}
        return _OK

    def set_batch_num(self, batch: int) -> int:
        """The most matrices that one `iterate_batch` will multiply."""
        self._fields["batch_num"] = index(batch)
        return _OK

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        """Describe batches whose matrices simply follow one another. Call `set_batch_num` too."""
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        return self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fill `tiling` and return 0. If nothing fits, warn with the reason and return -1."""
        if not isinstance(tiling, TCubeTiling):
            raise TypeError(f"get_tiling fills a TCubeTiling, not a {type(tiling).__name__}")
        try:
            fields = self._search()
        except NoTilingError as error:
            return _fail("get_tiling", error)
        if self._implied not in (None, self._request.shape):
            reason = "the matrices keep the size of the first set_shape; call set_org_shape too"
            warnings.warn(f"get_tiling: {reason}", RuntimeWarning, stacklevel=2)
        for name in tiling.struct_fields:
            setattr(tiling, name, fields.get(name, 0))
        return _OK

    def _search(self) -> dict[str, int]:
        given = self._fields
        stored = Shape(*(given.get(name, -1) for name in ("m", "n", "k_a")))
        pairs = zip(self._request.shape, stored, strict=True)
        shape = Shape(*(whole if size == -1 else size for size, whole in pairs))
        if min(shape) < 1:
            raise NoTilingError(f"set_shape needs sizes of at least 1, and has {tuple(shape)}")
        if self._request.cores < 1:
            raise NoTilingError(f"set_dim needs at least 1 core, not {self._request.cores}")
        cores = 1 if given.get("batch_num") or given.get("a_layout_info_b") else self._request.cores
        request = replace(self._request, shape=shape, cores=cores)
        if self._schedule is ScheduleType.N_BUFFER_33:
            request = replace(request, most_blocks=_THREE_BY_THREE)
        elif self._schedule is ScheduleType.OUTER_PRODUCT:
            request = replace(request, most_blocks=Shape(-1, -1, 1))
        share = choose_share(request)
        blocking, steps = self._scheduled(request, share, choose_blocking(request, share))
        self._share, self._base, self._grid = share, blocking.base, core_grid(shape, share)
        return {
            "used_core_num": prod(self._grid),
            "m": shape.m,
            "n": shape.n,
            "k_a": shape.k,
            "k_b": shape.k,
            **{f"single_core_{axis}": size for axis, size in share._asdict().items()},
            **{f"base_{axis}": size for axis, size in blocking.base._asdict().items()},
            "depth_a1": prod(blocking.a_l1) or blocking.a_l1.blocks,
            "depth_b1": prod(blocking.b_l1) or blocking.b_l1.blocks,
            "step_m": steps[0],
            "step_n": steps[1],
            "step_k_a": blocking.a_l1.blocks,
            "step_k_b": blocking.b_l1.blocks,
            "db_l0a": blocking.l0_slots,
            "db_l0b": blocking.l0_slots,
            "db_l0c": blocking.l0c_slots,
            "is_bias": request.bias,
            "share_l1_size": blocking.footprint()[Space.L1],
            "share_l0c_size": blocking.footprint()[Space.L0C],
            "mx_type_para": ONE_MX_PANEL * request.mx,
            **given,
        }

    def _scheduled(
        self, request: Request, share: Shape, blocking: Blocking
    ) -> tuple[Blocking, tuple[int, int]]:
        """The blocking, `step_m` and `step_n` that the schedule asks for."""
        if self._schedule is ScheduleType.OUTER_PRODUCT:
            return blocking, (2, 1) if self._fields.get("iterate_order") else (1, 2)
        if self._schedule is ScheduleType.INNER_PRODUCT:
            return blocking, (1, 1)
        blocks = Shape(*map(ceil_div, share, blocking.base))
        blocking = replace(blocking, a_l1=Staging(blocks.m, blocks.k), b_l1=Staging(2, blocks.k))
        if overflow := blocking.overflow(request.available):
            raise NoTilingError(f"to keep all of A in L1, {overflow[1]}")
        return blocking, (blocks.m, 1)

    def get_base_m(self) -> int:
        """The `base_m` that `get_tiling` chose, or -1 before it."""
        return self._base.m

    def get_base_n(self) -> int:
        """The `base_n` that `get_tiling` chose, or -1 before it."""
        return self._base.n

    def get_base_k(self) -> int:
        """The `base_k` that `get_tiling` chose, or -1 before it."""
        return self._base.k


class _CountsCores(MatmulApiTiling):
    def get_core_num(self) -> tuple[int, int, int] | None:
        """The cores that `get_tiling` used: in all, along M and along N. None before it."""
        return None if self._grid == FREE else (prod(self._grid), self._grid.m, self._grid.n)


@_api("BatchMatmulTiling", "bmm_tiling")
class BatchMatmulTiling(_CountsCores):
    """Tiles one matrix of a batch, for `iterate_batch`. It has `MatmulApiTiling`'s methods."""


@_api("MultiCoreMatmulTiling", "bmm_tiling")
class MultiCoreMatmulTiling(_CountsCores):
    """Tiles a product for several cores. It also has all of `MatmulApiTiling`'s methods."""

    def set_dim(self, dim: int) -> int:
        """The most cores to use, by default 1: Vector cores in a mixed kernel, else Cube cores."""
        self._request.cores = index(dim)
        return _OK

    def set_single_shape(
        self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1
    ) -> int:
        """Fix each core's share. K counts only after `enable_multi_core_split_k(True)`."""
        share = self._request.share
        share.fixed = _updated(share.fixed, single_m_in, single_n_in, single_k_in)
        return _OK

    def set_single_range(
        self,
        max_m: int = -1,
        max_n: int = -1,
        max_k: int = -1,
        min_m: int = -1,
        min_n: int = -1,
        min_k: int = -1,
    ) -> int:
        """Bound each core's share."""
        self._request.share.most = _shape(max_m, max_n, max_k)
        self._request.share.least = _shape(min_m, min_n, min_k)
        return _OK

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """Cut shares at multiples of these sizes."""
        self._request.share_unit = _updated(self._request.share_unit, align_m, align_n, align_k)
        return _OK

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Allow K to be split. The kernel must then zero C and add to it with `en_atomic=1`."""
        self._request.split_k = bool(flag)

    def get_single_shape(self) -> tuple[int, int, int] | None:
        """The share that `get_tiling` chose, as (m, n, k). None before it."""
        return None if self._share == FREE else (self._share.m, self._share.n, self._share.k)
