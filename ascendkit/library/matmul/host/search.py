"""Chooses each core's share of a product, and the blocks in which a core works through it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from ascendkit.hardware.cube import FRACTAL_ROWS
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import Space
from ascendkit.library.matmul.blocking import IN_PLACE, MX_PAIR, Blocking, Shape, Staging, square

FREE = Shape(-1, -1, -1)
"""A setting of which no dimension is given."""

# The Cube multiplies about this many pairs in the time that one element takes to arrive from GM.
_PRODUCTS_PER_LOAD = 64
_LONG_ROW = 256
"""The elements from which a row in GM copies at full speed."""
_LARGEST_BASE = Shape(256, 256, 1024)


class NoTilingError(ValueError):
    """The settings leave no tiling that fits."""


@dataclass
class Bounds:
    """What the caller asked of a shape. A negative entry leaves the choice free."""

    fixed: Shape = FREE
    most: Shape = FREE
    least: Shape = FREE

    def allowed(self, axis: int, sizes: set[int], whole: int) -> list[int]:
        """Those of `sizes` that are in bounds. The whole axis is never too small."""
        if self.fixed[axis] > 0:
            return [self.fixed[axis]]
        most, least = self.most[axis], min(self.least[axis], whole)
        return sorted(size for size in sizes if size >= least and (most <= 0 or size <= most))


@dataclass
class Request:
    """Everything that the search depends on."""

    available: dict[Space, int]
    shape: Shape = FREE
    cores: int = 1
    split_k: bool = False
    bits: int = 16
    in_l1: tuple[bool, bool] = (False, False)
    """Whether the kernel itself puts A, and B, in L1."""
    sparse: bool = False
    mx: bool = False
    a_transposed: bool = False
    b_transposed: bool = False
    ub_itemsize: int = 0
    """The size of an element of C if C goes to UB; otherwise 0."""
    bias: bool = False
    scales: bool = False
    share: Bounds = field(default_factory=Bounds)
    share_unit: Shape = FREE
    base: Bounds = field(default_factory=Bounds)
    most_blocks: Shape = FREE
    """The most base blocks that a share may have along each axis."""


def core_grid(shape: Shape, share: Shape) -> Shape:
    return Shape(*map(ceil_div, shape, share))


def choose_share(request: Request) -> Shape:
    """The share that finishes soonest, counting its multiplications and its loads.

    Kernels rely on some habits of the vendor's search, so this one has them too: it leaves a tiny
    product on one core, avoids cutting long rows short, and cuts K into equal parts if it can.
    """
    shares = [
        share
        for share in map(Shape._make, product(*(_share_sizes(request, axis) for axis in range(3))))
        if prod(core_grid(request.shape, share)) <= request.cores
    ]
    if not shares:
        raise NoTilingError(
            f"no share within the limits that were set covers {_text(request.shape)} with "
            f"{request.cores} cores"
        )

    if request.shape in shares and _is_tiny(request):
        return request.shape
    shares = [share for share in shares if _keeps_long_rows(request, share)] or shares

    def cost(share: Shape) -> tuple[int, int]:
        # A tile's column of B stays in L1, while A comes again for each such column.
        width = request.base.fixed.n
        loads = share.m * (ceil_div(share.n, width) if width > 0 else 1) + share.n
        return share.k * (share.m * share.n + _PRODUCTS_PER_LOAD * loads), -share.k

    return min(shares, key=cost)


def _is_tiny(request: Request) -> bool:
    """Whether C has no more fractals than there are cores, and A and B each fit L0."""
    m, n, k = request.shape
    fractals = ceil_div(m, FRACTAL_ROWS) * ceil_div(n, FRACTAL_ROWS)
    fits = max(m, n) * k * request.bits // 8 <= request.available[Space.L0A]
    return fractals <= request.cores and fits and not request.split_k


def _keeps_long_rows(request: Request, share: Shape) -> bool:
    """Whether the share is part of a split that shortens no long row of A or B."""
    lies_along_rows = request.a_transposed, not request.b_transposed
    return share != request.shape and not any(
        along and request.base.fixed[axis] < 1 and share[axis] < _LONG_ROW <= request.shape[axis]
        for axis, along in enumerate(lies_along_rows)
    )


def _share_sizes(request: Request, axis: int) -> list[int]:
    whole = request.shape[axis]
    # A matrix in L1 is laid out by the kernel before it knows the split, so it stays whole.
    if (*request.in_l1, not request.split_k)[axis] and (axis == 2 or request.share.fixed[axis] < 1):
        return [whole]
    # Whole base blocks, so that a kernel with a fixed split meets no tail it did not ask for.
    unit = max(request.base.fixed[axis], request.share_unit[axis])
    unit = unit if unit > 0 else FRACTAL_ROWS
    sizes = {round_up(ceil_div(whole, parts), unit) for parts in range(1, request.cores + 1)}
    if axis == 2 and (even := {size for size in sizes if size < whole and whole % size == 0}):
        sizes = {*even, whole}
    sizes.add(request.share.least[axis])
    return request.share.allowed(axis, {min(size, whole) for size in sizes if size > 0}, whole)


def choose_blocking(request: Request, share: Shape) -> Blocking:
    """The tile that loads least, then the longest step along K, then the deepest L1 panels."""

    def loads(tile: tuple[int, ...]) -> tuple[int, int, int]:
        rows, columns = ceil_div(share.m, tile[0]), ceil_div(share.n, tile[1])
        return rows * share.n + columns * share.m, rows * columns * prod(tile), tile[0]

    reason = "no base block is within the limits that were set"
    sizes = [_base_sizes(request, share, axis) for axis in range(3)]
    tiles = sorted(product(*sizes[:2]), key=loads)
    for l0_slots, (m, n) in product((2, 1), tiles):
        for k in reversed(sizes[2]):
            blocking = _blocking(request, Shape(m, n, k), l0_slots)
            if problem := _problem(request, blocking):
                reason = f"with a base block of {_text(blocking.base)}, {problem}"
            else:
                blocking = deepened(blocking, share.k, request.available)
                doubled = replace(blocking, l0c_slots=2)
                return blocking if doubled.overflow(request.available) else doubled
    raise NoTilingError(reason)


def _base_sizes(request: Request, share: Shape, axis: int) -> list[int]:
    unit = square(request.bits) if axis == 2 else FRACTAL_ROWS
    if axis == 2 and (request.sparse or request.mx):
        unit = MX_PAIR
    whole, fixed = round_up(share[axis], unit), request.base.fixed[axis]
    if fixed > 0 and (fixed % unit or fixed > round_up(whole, square(request.bits))):
        raise NoTilingError(
            f"the fixed base_{'mnk'[axis]} of {fixed} must be a multiple of {unit} and at most "
            f"{whole}, the core's share rounded up"
        )
    largest = min(whole, max(_LARGEST_BASE[axis], request.base.least[axis]))
    sizes = set(_doublings(unit, round_up(largest, unit)))
    if (most := request.most_blocks[axis]) > 0:
        least = round_up(ceil_div(share[axis], most), unit)
        sizes = {max(size, least) for size in sizes}
    return request.base.allowed(axis, sizes, whole)


def _doublings(first: int, last: int) -> Iterator[int]:
    while first < last:
        yield first
        first *= 2
    yield last


def _blocking(request: Request, base: Shape, l0_slots: int) -> Blocking:
    a_l1, b_l1 = (IN_PLACE if in_l1 else Staging(2) for in_l1 in request.in_l1)
    return Blocking(
        base,
        request.bits,
        request.a_transposed,
        a_l1,
        b_l1,
        l0_slots,
        bias=request.bias,
        scales=request.scales,
        mx_panels=(request.mx, request.mx),
    )


def _problem(request: Request, blocking: Blocking) -> str:
    if overflow := blocking.overflow(request.available):
        return overflow[1]
    # A free choice leaves room to double-buffer the tile in UB.
    copies = 1 if min(request.base.fixed[:2]) > 0 else 2
    needed = copies * blocking.base.m * blocking.base.n * request.ub_itemsize
    if needed > request.available[Space.UB]:
        return f"{needed} bytes of UB are needed and {request.available[Space.UB]} are available"
    return ""


def deepened(blocking: Blocking, depth: int, available: Mapping[Space, int]) -> Blocking:
    """`blocking`, with L1 panels as long along K as fit."""
    for step in _doublings(1, ceil_div(depth, blocking.base.k)):
        a_l1, b_l1 = (Staging(staging.slots, step) for staging in (blocking.a_l1, blocking.b_l1))
        if not (deeper := replace(blocking, a_l1=a_l1, b_l1=b_l1)).overflow(available):
            blocking = deeper
    return blocking


def _text(shape: Shape) -> str:
    return " x ".join(map(str, shape))
