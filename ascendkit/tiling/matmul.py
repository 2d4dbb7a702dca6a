"""Plans for matrix products: the tiles at each level, and the bytes that they will move."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import index
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ascendkit.hardware.cube import ACCUMULATOR_BYTES, square_side
from ascendkit.hardware.parts import DEFAULT_PART, Part, find_part
from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.tiling import matmul_strategy as strategy
from ascendkit.tiling.cube_memories import cube_core
from ascendkit.tiling.element_types import numpy_type
from ascendkit.tiling.matmul_search import THIN_ROWS, ThinProduct, best_cut, split_depth

_INPUT_TYPES = ("float16", "bfloat16", "float32", "int8")
MOST_ELEMENTS = 2**31 - 1
"""A kernel's offsets are int32."""


class MatmulTile(NamedTuple):
    """The block of C that one core accumulates in L0C."""

    core: int
    top: int
    left: int
    rows: int
    columns: int


class Traffic(NamedTuple):
    """The bytes that a plan moves at one level, and the communication lower bound."""

    bytes: int
    lower_bound: int

    @property
    def ratio(self) -> float:
        return self.bytes / self.lower_bound


@dataclass(frozen=True)
class MatmulPlan:
    """How C[m, n] = A[m, k] B[k, n] is cut up. Core i takes tiles i, i + cores, and so on."""

    m: int
    n: int
    k: int
    dtype: np.dtype[Any]
    part: Part = field(repr=False)
    cores: int
    tile_m: int
    tile_n: int
    """A tile of C stays in L0C for the whole of K."""
    tile_k: int
    """The depth of one Mmad, whose operands fill a buffer of L0A and one of L0B."""
    chunk_k: int
    """The depth that is copied into L1 at once."""
    panel_m: int
    """The rows of A that stay in L2 until all of B has passed them."""
    trans_a: bool = False
    trans_b: bool = False
    bias: bool = False
    split_k: int = 1
    """The parts into which K is cut. The first part of every tile is dealt out, then the second,
    and so on. The first stores its sums, and the others add theirs atomically."""

    @property
    def split_depth(self) -> int:
        """The share of K in each part but the last."""
        return split_depth(self.k, self.split_k, self.dtype.itemsize)

    @property
    def tile_count(self) -> int:
        return ceil_div(self.m, self.tile_m) * ceil_div(self.n, self.tile_n)

    def tiles(self) -> Iterator[MatmulTile]:
        """Every tile, in the order in which they are dealt to the cores."""
        geometry = self.m, self.n, self.tile_m, self.tile_n, self.panel_m
        for number in range(self.tile_count):
            yield MatmulTile(number % self.cores, *strategy.place_tile(number, *geometry))

    @property
    def bytes_moved(self) -> dict[str, int]:
        """What a launch's report will count on each path, on all cores together."""
        m, n, k, itemsize = self.m, self.n, self.k, self.dtype.itemsize
        down, across, unit = (
            ceil_div(m, self.tile_m),
            ceil_div(n, self.tile_n),
            square_side(itemsize),
        )
        # A load moves whole fractals, and whole squares if it transposes.
        a_depth = round_up(k, unit if self.trans_a else BLOCK_BYTES // itemsize)
        b_depth = round_up(k, BLOCK_BYTES // itemsize if self.trans_b else unit)
        moved = {
            "GM->L1": (across * m + down * n) * k * itemsize,
            "L1->L0A": across * round_up(m, unit) * a_depth * itemsize,
            "L1->L0B": down * round_up(n, unit) * b_depth * itemsize,
            "L0C->GM": self.split_k * m * n * ACCUMULATOR_BYTES,
        }
        if self.bias:
            moved["GM->L1"] += down * n * ACCUMULATOR_BYTES
            moved["L1->BT"] = down * round_up(n, unit) * ACCUMULATOR_BYTES
        return moved

    @property
    def traffic(self) -> dict[str, Traffic]:
        """The bytes at each level beside the communication lower bound.

        A tile of S accumulators does S products for every 2√S elements that it loads, at best.
        So 2mnk/√S bounds what enters L1 and L0 under any plan that keeps only C on the core. L2,
        of S elements, exchanges at least √2 mnk/√S - 4S with HBM under any plan at all. Every
        matrix also crosses each level once. The figure for HBM is an estimate, since L2 is a
        cache: it starts empty, and keeps a panel of A, and B too if B fits beside the panel.
        """
        m, n, k, itemsize = self.m, self.n, self.k, self.dtype.itemsize
        moved, cube = self.bytes_moved, cube_core(self.part)
        a_bytes, b_bytes, c_bytes = m * k * itemsize, k * n * itemsize, m * n * ACCUMULATOR_BYTES
        panel_fits = min(self.panel_m, m) * k * itemsize <= cube.l2_bytes // 2
        passes_of_a = 1 if panel_fits else ceil_div(n, strategy.STRIP_TILES * self.tile_n)
        passes_of_b = 1 if b_bytes <= cube.l2_bytes // 4 else ceil_div(m, self.panel_m)
        into_core = int(2 * m * n * k / math.sqrt(cube.accumulators)) * itemsize
        into_core = max(into_core, a_bytes + b_bytes)
        past_l2 = int(m * n * k * math.sqrt(2 * itemsize / cube.l2_bytes)) * itemsize
        return {
            "HBM<->L2": Traffic(
                passes_of_a * a_bytes + passes_of_b * b_bytes + c_bytes,
                max(past_l2 - 4 * cube.l2_bytes, a_bytes + b_bytes + c_bytes),
            ),
            "GM->L1": Traffic(moved["GM->L1"], into_core),
            "L1->L0": Traffic(moved["L1->L0A"] + moved["L1->L0B"], into_core),
            "L0C->GM": Traffic(moved["L0C->GM"], c_bytes),
        }

    def __str__(self) -> str:
        lines = [
            f"{self.m} x {self.n} x {self.k} {self.dtype} on {self.cores} of "
            f"{self.part.name}'s {self.part.cube_cores} Cube cores",
            f"  L2: panels of {self.panel_m} rows",
            f"  L1: chunks of {self.tile_m} x {self.tile_n} x {self.chunk_k}",
            f"  L0: tiles of {self.tile_m} x {self.tile_n} x {self.tile_k}",
            *[f"  K: {self.split_k} parts of {self.split_depth}"] * (self.split_k > 1),
            f"  {'path':<8}{'bytes':>16}{'lower bound':>16}{'ratio':>7}",
        ]
        for path, moved in self.traffic.items():
            lines.append(
                f"  {path:<8}{moved.bytes:>16,}{moved.lower_bound:>16,}{moved.ratio:>7.2f}"
            )
        return "\n".join(lines)


def plan_matmul(
    m: int,
    n: int,
    k: int,
    dtype: DTypeLike,
    part: str | Part = DEFAULT_PART,
    *,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: bool = False,
    cores: int | None = None,
    tile_m: int | None = None,
    tile_n: int | None = None,
    tile_k: int | None = None,
    chunk_k: int | None = None,
    panel_m: int | None = None,
    split_k: int | None = None,
) -> MatmulPlan:
    """Tile an m by k times k by n product for the part's L2, and for each core's L1 and L0.

    `cores` limits the cores used. A size that is given is kept, and the rest are chosen around
    it. A plan that does not fit raises ValueError with the bytes needed and available.

    If no size is given and m is at most 256, the tiles and `split_k` are chosen by an estimate
    of the time. Otherwise K is split only on request. No part of K is shorter than 512 bytes but
    the last, so a plan may have fewer parts than were asked for.
    """
    part, dtype = find_part(part), numpy_type(dtype)
    if dtype.name not in _INPUT_TYPES:
        raise TypeError(f"the Cube multiplies {', '.join(_INPUT_TYPES)}, not {dtype}")
    m, n, k = (_multiple(name, size, 1) for name, size in (("m", m), ("n", n), ("k", k)))
    if max(m * n, m * k, k * n) > MOST_ELEMENTS:
        raise ValueError(f"a matrix of this {m} x {n} x {k} product is too large to index in int32")
    cores = _multiple("cores", cores, 1, part.cube_cores)
    if cores > part.cube_cores:
        raise ValueError(f"{part.name} has {part.cube_cores} Cube cores, not {cores}")

    cube, itemsize, unit = cube_core(part), dtype.itemsize, square_side(dtype.itemsize)
    split_k = None if split_k is None else _multiple("split_k", split_k, 1)
    switches = bool(trans_a), bool(trans_b), bool(bias)
    if m <= THIN_ROWS and all(size is None for size in (tile_m, tile_n, tile_k, chunk_k, panel_m)):
        product = ThinProduct(m, n, k, itemsize, part, cores, *switches)
        tile_m, tile_n, tile_k, chunk_k, split_k = best_cut(product, split_k)
    split_k = ceil_div(k, split_depth(k, split_k or 1, itemsize))
    best_m, best_n = strategy.choose_tile(m, n, k, itemsize, cores, cube.accumulators)
    tile_m = _multiple("tile_m", tile_m, unit, best_m)
    tile_n = _multiple("tile_n", tile_n, unit, best_n)
    best_k, best_chunk = strategy.choose_depths(
        tile_m, tile_n, itemsize, cube.l0_bytes, cube.l1_bytes
    )
    if chunk_k is not None:
        best_k = math.gcd(best_k, index(chunk_k))
    tile_k = _multiple("tile_k", tile_k, unit, max(best_k, unit))
    chunk_k = _multiple("chunk_k", chunk_k, tile_k, max(best_chunk // tile_k, 1) * tile_k)
    best_panel = strategy.choose_panel(m, k, itemsize, tile_m, cube.l2_bytes)
    panel_m = min(_multiple("panel_m", panel_m, tile_m, best_panel), round_up(m, tile_m))

    for memory, needed, available in (
        ("L0C", tile_m * tile_n * ACCUMULATOR_BYTES, cube.accumulators * ACCUMULATOR_BYTES),
        ("L0A", 2 * tile_m * tile_k * itemsize, 2 * cube.l0_bytes),
        ("L0B", 2 * tile_n * tile_k * itemsize, 2 * cube.l0_bytes),
        ("L1", 2 * (tile_m + tile_n) * chunk_k * itemsize, 2 * cube.l1_bytes),
        ("the bias table", tile_n * ACCUMULATOR_BYTES if bias else 0, cube.bias_bytes),
    ):
        if needed > available:
            raise ValueError(
                f"tiles of {tile_m} x {tile_n} x {tile_k} in chunks of {chunk_k} need {needed} "
                f"bytes of {memory}, and {available} are available on {part.name}"
            )
    cores = min(cores, ceil_div(m, tile_m) * ceil_div(n, tile_n) * split_k)
    sizes = tile_m, tile_n, tile_k, chunk_k, panel_m
    return MatmulPlan(m, n, k, dtype, part, cores, *sizes, *switches, split_k)


def scalar_plan(
    m: int, n: int, k: int, dtype: DTypeLike, part: Part, cores: int | None = None
) -> MatmulPlan:
    """The plan that a kernel finds for itself on the Scalar unit, which makes no search."""
    m, n, k = (_multiple(name, size, 1) for name, size in (("m", m), ("n", n), ("k", k)))
    itemsize, accumulators = numpy_type(dtype).itemsize, cube_core(part).accumulators
    tile_m, _ = strategy.choose_tile(m, n, k, itemsize, cores or part.cube_cores, accumulators)
    return plan_matmul(m, n, k, dtype, part, cores=cores, tile_m=tile_m)


def _multiple(name: str, value: int | None, unit: int, default: int = 0) -> int:
    try:
        value = default if value is None else index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if value < 1 or value % unit:
        wanted = "at least 1" if unit == 1 else f"a positive multiple of {unit}"
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return value
