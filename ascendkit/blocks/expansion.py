"""Expands a 2:4 matrix on a Vector core, from the format of `ascendkit.sparse`."""

from ascendkit import asc
from ascendkit.blocks.integers import smaller
from ascendkit.tiling.spmm import EXPANSION_COLUMNS

EXPANSION_SCRATCH = 32 + 6 * 8
"""The uint16 elements of scratch for each group of rows: its index words, and six masks."""

_GROUPS_PER_WORD = 4
_WORDS = 4
"""The 16-bit words that one fractal of indices has for each column."""
_FIRST_OF_FOUR = 3
"""The pattern of `gather_mask` that keeps the first of every four elements."""


@asc.jit
def expand_groups(
    planes: asc.LocalTensor,
    firsts: asc.LocalTensor,
    seconds: asc.LocalTensor,
    indices: asc.LocalTensor,
    scratch: asc.LocalTensor,
    groups: int,
) -> None:
    """Fill four planes, of which plane p holds row p of every group.

    `groups` is a multiple of 16. Each plane, and `firsts` and `seconds` with the kept values, is
    `groups` rows of 128 columns. `indices` holds the fractals of those columns, as uint16.
    On 2201 no bank conflicts if `scratch` lies in another 64 KiB than `planes` and `indices`,
    and `firsts` is 256 bytes off the planes' 512-byte grid.
    """
    count = groups * EXPANSION_COLUMNS
    size = count // 8
    first_at = scratch[count // _GROUPS_PER_WORD :].reinterpret_cast(asc.uint8)
    second_at = first_at[3 * size :]
    # --8<-- [start:select]
    _turn_words(scratch, indices, groups)
    _find_places(first_at, planes.reinterpret_cast(asc.uint16), scratch, groups, 0)
    _find_places(second_at, planes.reinterpret_cast(asc.uint16), scratch, groups, 2)
    or_scalar, or_tensor = asc.SelMode.VSEL_TENSOR_SCALAR_MODE, asc.SelMode.VSEL_TENSOR_TENSOR_MODE
    # The second value goes to place 1, 2 or 3, and leaves zeros in the other two.
    for index in asc.static_range(3):
        plane = planes[(index + 1) * count :]
        asc.select(plane, second_at[index * size :], seconds, 0.0, or_scalar, count)
    # The first goes to place 0, 1 or 2.
    asc.select(planes, first_at, firsts, 0.0, or_scalar, count)
    for index in asc.static_range(1, 3):
        plane = planes[index * count :]
        asc.select(plane, first_at[index * size :], firsts, plane, or_tensor, count)
    # --8<-- [end:select]


@asc.jit
def arrange_planes(
    piece: asc.LocalTensor, planes: asc.LocalTensor, rows: int, groups: int, pitch: int
) -> None:
    """Interleave the planes of `expand_groups` into `rows` rows, in strips as Nz has them.

    The strips lie `pitch` blocks apart, which may be one less than `rows`: see `place_block`.
    """
    strips = EXPANSION_COLUMNS * piece.dtype.sizeof() // 32
    lanes = 128
    if strips < 8:
        lanes = 16 * strips
    dst, src = piece.reinterpret_cast(asc.uint16), planes.reinterpret_cast(asc.uint16)
    # --8<-- [start:arrange]
    across = asc.CopyRepeatParams(pitch, 1, 4, strips)  # A repeat puts one row into eight strips.
    for strip in asc.static_range(0, strips, 8):
        for row in asc.static_range(4):
            repeats = asc.ceildiv(smaller((rows + 3) // 4 * 4, pitch) - row, 4)
            target = dst[place_block(row, strip, pitch, strips) * 16 :]
            asc.copy(target, src[(row * groups * strips + strip) * 16 :], lanes, repeats, across)
    if rows > pitch:
        last_row = dst[place_block(pitch, 0, pitch, strips) * 16 :]
        asc.data_copy(last_row, src[(4 * groups - 1) * strips * 16 :], strips * 16)
    # --8<-- [end:arrange]


# --8<-- [start:place]
@asc.jit
def place_block(row: int, strip: int, pitch: int, strips: int) -> int:
    """The 32-byte block that holds one row of one strip. A row beyond the pitch comes last."""
    return strip * pitch + row if row < pitch else strips * pitch + strip


# --8<-- [end:place]


@asc.jit
def _turn_words(words: asc.LocalTensor, indices: asc.LocalTensor, groups: int) -> None:
    """A fractal keeps each column's words together. Make a row of each word instead."""
    fractal_row = asc.GatherMaskParams(1, _WORDS, 8, 0)
    for fractal in range(groups // _GROUPS_PER_WORD // _WORDS):
        start = fractal * _WORDS * EXPANSION_COLUMNS
        for word in asc.static_range(_WORDS):
            row = words[start + word * EXPANSION_COLUMNS :]
            asc.gather_mask(row, indices[start:], _FIRST_OF_FOUR + word, False, 0, fractal_row)


@asc.jit
def _find_places(
    masks: asc.LocalTensor, codes: asc.LocalTensor, words: asc.LocalTensor, groups: int, bit: int
) -> None:
    """Set mask i where the index that starts at `bit` of its group's four bits is i."""
    count = groups * EXPANSION_COLUMNS
    every_fourth_row = asc.UnaryRepeatParams(1, 1, 8 * _GROUPS_PER_WORD, 8)
    for group in asc.static_range(_GROUPS_PER_WORD):
        asc.shift_left(
            codes[group * EXPANSION_COLUMNS :], words, 14 - bit - 4 * group,
            EXPANSION_COLUMNS, groups // _GROUPS_PER_WORD, every_fourth_row,
        )  # fmt: skip
    asc.shift_right(codes, codes, 14, count)
    # 2201 cannot compare 16-bit integers.
    numbers = codes.reinterpret_cast(asc.float16)
    asc.cast(numbers, codes.reinterpret_cast(asc.int16), asc.RoundMode.CAST_RINT, count)
    for index in asc.static_range(3):
        asc.compare_scalar(
            masks[index * count // 8 :], numbers, float(index), asc.CMPMODE.EQ, count
        )
