"""Transposes of attention's heads, of plain tensors, and between the formats of a convolution.

The axes are b for the batch, n for the heads, s for the sequence, d within a head, and h for all
heads side by side.
"""

from collections.abc import Sequence

from ascendkit.hardware.sizes import ceil_div, round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Rule, everywhere, not_modelled
from ascendkit.isa.dtypes import bfloat16, float16
from ascendkit.isa.enums import DataFormat, TransposeType
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp_text
from ascendkit.isa.vector import rules
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S
from ascendkit.library.bindings import Fields, config, host, includes, overloads, tiling_struct
from ascendkit.library.calls import DESTINATION_APART, TILING_COVERS, Call, library_api
from ascendkit.library.layouts import FRACTAL, Join, Layout, elements, fractals, relayout
from ascendkit.library.scratch import SCRATCH_RULES, Need, exactly, in_registers

KNOWN_REARRANGEMENT = Rule(
    "The rearrangement must be one that the architecture's library has, and a plain "
    "`TRANSPOSE_ND2ND_ONLY` needs sides that are multiples of 16",
    consequence="Nothing is written, or the kernel does not compile",
)
FEW_TILES = Rule(
    "`TransData` can transpose at most 255 tiles of 16 by 16 elements in one step",
    consequence="The library keeps only the low 8 bits of that number, and leaves the rest out",
    fix="convert a smaller part at a time",
)
_T = TransposeType
_SWAPS = (_T.TRANSPOSE_NZ2ND_0213, _T.TRANSPOSE_NZ2NZ_0213)
_SPLITS = (_T.TRANSPOSE_NZ2NZ_012_WITH_N, _T.TRANSPOSE_NZ2ND_012_WITH_N)
_MERGES = (_T.TRANSPOSE_NZ2ND_012_WITHOUT_N, _T.TRANSPOSE_NZ2NZ_012_WITHOUT_N)
_ORDERS = {
    _T.TRANSPOSE_ND2ND_021: "xzy",
    _T.TRANSPOSE_ND2ND_102: "yxz",
    _T.TRANSPOSE_ND2ND_210: "zyx",
}
_TILE = FRACTAL * FRACTAL
_PARAMETERS = 18


def _need(shape: Sequence[int], size: int, kind: int) -> Need:
    if kind in _SWAPS:
        return Need(_TILE * size, round_up(shape[2], FRACTAL) * FRACTAL * size)
    return exactly(2 * _TILE * size if kind in _SPLITS + _MERGES else 0)


def tiling_for(shape: Sequence[int], space: int, size: int, kind: int) -> Fields:
    """The shape, where the vendor's tiling has it. What follows from the shape is left at zero."""
    per_block, values = BLOCK_BYTES // size, [1, *shape][-3:]
    if kind == _T.TRANSPOSE_ND2ND_ONLY:
        values = [per_block, *shape]
    elif kind in _SWAPS:
        b, n, s, d = shape
        tiles = ceil_div(d, FRACTAL)
        values = [
            per_block,
            b,
            n,
            tiles * FRACTAL,
            round_up(s, FRACTAL),
            tiles,
            space // size // _TILE * _TILE,
        ]
    elif kind in _SPLITS + _MERGES:
        b, n, s, d = shape
        values = [per_block, b, n, d, n * d, ceil_div(n * d, FRACTAL), ceil_div(s, FRACTAL)]
        if kind == _T.TRANSPOSE_NZ2NZ_012_WITH_N:
            values.insert(4, FRACTAL // per_block)
    return Fields(**{f"param{place}": value for place, value in enumerate(values)})


def _heads(kind: int, values: list[int]) -> tuple[Layout, Layout, dict[str, int], Join | None]:
    """The destination's layout, the source's, the true sizes, and how heads lie side by side."""
    _, b, n, d, *_ = values
    batch, heads = ("b", b), ("n", n)
    s = (
        values[4]
        if kind in _SWAPS
        else FRACTAL * values[7 if kind == _T.TRANSPOSE_NZ2NZ_012_WITH_N else 6]
    )
    apart, joined = (
        (batch, heads, *fractals("s", s, "d", d)),
        (batch, *fractals("s", s, "h", n * d)),
    )
    targets: dict[int, Layout] = {
        _T.TRANSPOSE_NZ2ND_0213: (batch, ("s", s), heads, ("d", d)),
        _T.TRANSPOSE_NZ2NZ_0213: (batch, ("s", s), *fractals("n", n, "d", d)),
        _T.TRANSPOSE_NZ2NZ_012_WITH_N: apart,
        _T.TRANSPOSE_NZ2ND_012_WITH_N: (batch, heads, ("s", s), ("d", round_up(d, FRACTAL))),
        _T.TRANSPOSE_NZ2ND_012_WITHOUT_N: (batch, ("s", s), ("h", round_up(n * d, FRACTAL))),
        _T.TRANSPOSE_NZ2NZ_012_WITHOUT_N: joined,
    }
    join = None if kind in _SWAPS else Join("h", "n", "d", d)
    return targets[kind], joined if kind in _SPLITS else apart, {"d": d, "h": n * d}, join


@library_api(
    "transpose",
    "transposes",
    "transpose/confusion_transpose/confusion_transpose_common_impl.h",
    rules.types((*rules.FLOATS, *INT16S, *INT32S), *INT8S, bfloat16),
    (KNOWN_REARRANGEMENT, TILING_COVERS, DESTINATION_APART, *SCRATCH_RULES),
)
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    kind: TransposeType,
    tiling: Fields,
    temp_buffer: LocalTensor | None,
) -> None:
    """Swap, split or merge heads that are in NZ fractals, or permute a plain tensor's axes."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    values = [getattr(tiling, f"param{place}") for place in range(_PARAMETERS)]
    sizes, join, used = None, None, 0
    if kind is _T.TRANSPOSE_ND2NZ_WITH_INTLV and in_registers():
        not_modelled(call.core, kind.name)
    if kind in _SWAPS + _SPLITS + _MERGES:
        target, source, sizes, join = _heads(kind, values)
        used = (max(values[6], _TILE) if kind in _SWAPS else 2 * _TILE) * src.dtype.itemsize
    else:
        plain = kind is _T.TRANSPOSE_ND2ND_ONLY and values[1] % FRACTAL == values[2] % FRACTAL == 0
        call.check(
            plain or (kind in _ORDERS and in_registers()), KNOWN_REARRANGEMENT, f"got {kind.name}"
        )
        lengths = dict(zip("xyz", [1, *values[1:3]] if plain else values, strict=False))
        target, source = (
            tuple((a, lengths[a]) for a in order) for order in (_ORDERS.get(kind, "xzy"), "xyz")
        )
    count = elements(source)
    call.check(count, TILING_COVERS, "the tiling's shape is empty")
    call.apart(elements(target), count)
    call.claim(temp_buffer, exactly(used), min(count, elements(target)))
    relayout(call, dst, target, src, source, sizes, join)


def _steps(formats: Fields, shape: Sequence[int]) -> tuple[int, int]:
    """The tiles of the library's longest step, and the elements of its scratch space."""
    n, c, d, h, w = shape
    planes, images, channels = (
        d * round_up(h * w, FRACTAL),
        round_up(n, FRACTAL),
        round_up(c, FRACTAL),
    )
    if formats.dst_format == DataFormat.NDC1HWC0:
        return planes // FRACTAL, planes * (channels + 1)
    if formats.src_format == DataFormat.NDC1HWC0:
        return planes // FRACTAL, planes * channels + _TILE
    whole = images * channels * planes
    if formats.dst_format == DataFormat.FRACTAL_Z_3D:
        longest = max(c * planes, d * h * w * images)
        return longest // FRACTAL, longest + whole
    return max(c, images) * planes // FRACTAL, whole * (1 + ((n, c) != (images, channels)))


@library_api(
    "trans_data",
    "transposes",
    "transpose/transdata/transdata_impl.h",
    everywhere(float16, bfloat16, *INT16S),
    (KNOWN_REARRANGEMENT, FEW_TILES, DESTINATION_APART, *SCRATCH_RULES),
)
def trans_data(
    dst: LocalTensor,
    src: LocalTensor,
    formats: Fields,
    shape: Sequence[int],
    temp_buffer: LocalTensor | None,
) -> None:
    """Convert NCDHW, with planes padded to whole blocks, to or from NDC1HWC0 or FRACTAL_Z_3D."""
    call = Call(dst=dst, src=src)
    call.alike("dst", "src")
    n, c, d, h, w = shape
    depth, plane, lanes, groups = (
        ("d", d),
        ("p", h * w),
        ("c", FRACTAL),
        ("c", ceil_div(c, FRACTAL)),
    )
    layouts: dict[DataFormat, Layout] = {
        DataFormat.NCDHW: (("n", n), ("c", c), depth, ("p", round_up(h * w, FRACTAL))),
        DataFormat.NDC1HWC0: (("n", n), depth, groups, plane, lanes),
        DataFormat.FRACTAL_Z_3D: (depth, groups, plane, ("n", round_up(n, FRACTAL)), lanes),
    }
    pair = {formats.src_format, formats.dst_format}
    known = len(pair) == 2 and DataFormat.NCDHW in pair and pair <= {*layouts}
    call.check(
        known, KNOWN_REARRANGEMENT, f"got {formats.src_format.name} to {formats.dst_format.name}"
    )
    target, source = layouts[formats.dst_format], layouts[formats.src_format]
    call.apart(elements(target), elements(source))
    tiles, used = _steps(formats, shape)
    call.check(tiles <= 255, FEW_TILES, f"this shape has {tiles} in a step")
    call.claim(
        temp_buffer, exactly(used * src.dtype.itemsize), min(elements(source), elements(target))
    )
    relayout(call, dst, target, src, source, {"n": n, "c": c, "p": h * w})


tiling_struct("ConfusionTransposeTiling", " ".join(f"param{place}" for place in range(_PARAMETERS)))
for _name in ("Transpose", "ConfusionTranspose"):
    overloads(
        transpose,
        f"""<T> void {_name}(Local<T> dst, Local<T> src, TMP?, TransposeType transposeType,
            const ConfusionTransposeTiling& split)
            => (dst, src, transposeType, split, sharedTmpBuffer);""",
    )
    host(
        _need,
        f"""void Get{_name}MaxMinTmpSize(Shape srcShape, uint32_t typeSize,
            uint32_t transposeType, LIMITS)
            => LIMITS(target(srcShape, typeSize, transposeType));""",
    )
    host(
        tiling_for,
        f"""void Get{_name}TilingInfo(Shape srcShape, uint32_t stackBufferSize, uint32_t typeSize,
            uint32_t transposeType, Out<ConfusionTransposeTiling> result)
            => fill(result, target(srcShape, stackBufferSize, typeSize, transposeType));""",
    )
config("TransDataConfig", "DataFormat srcFormat, dstFormat;")
cpp_text("template <class T, class U> struct TransDataParams { T srcLayout; U dstLayout; };")
for _side in ("src", "dst"):
    _shape = ", ".join(f"`Std::get<{axis}>(params.{_side}Layout.GetShape())`" for axis in range(5))
    overloads(
        trans_data,
        f"""<const TransDataConfig& config, T, U, S> void TransData(Local<T> dst, Local<T> src,
            TMP?,
            const TransDataParams<U, S>& params)
            requires ((config.srcFormat == DataFormat::NCDHW) == {str(_side == "src").lower()})
            => (dst, src, config, ({_shape}), sharedTmpBuffer);""",
    )
includes("transpose", "confusion_transpose transdata")
