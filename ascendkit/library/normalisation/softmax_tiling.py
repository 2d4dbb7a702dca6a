"""How the vendor's library splits each kind of softmax, and the scratch space that it needs."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import float32, int32
from ascendkit.isa.scalar.structs import Field, Struct
from ascendkit.isa.signatures import cpp_text
from ascendkit.library.bindings import (
    Fields,
    choices,
    host,
    includes,
    overloads,
    struct,
    tiling_struct,
)
from ascendkit.library.normalisation.basic_blocks import BASIC_ROWS
from ascendkit.library.rounds import LANES, PER_BLOCK
from ascendkit.library.scratch import Need, in_registers

_FLOAT = float32.itemsize
_LARGEST_BASIC_BLOCK = 16384


@Api(
    "adv.SoftmaxTiling", "adv/softmax", decided_by="include/adv_api/activation/softmax_tilingdata.h"
)
class SoftmaxTiling(Struct):
    """`range_m` rounds of `split_m` rows, and then `tail_m` rows.

    Unless `src_m` and `src_k` are the source's shape, the library makes a tiling of its own.
    """

    src_m = Field(int32, 0)
    src_k = Field(int32, 0)
    src_size = Field(int32, 0)
    out_max_m = Field(int32, 0)
    out_max_k = Field(int32, 0)
    out_max_size = Field(int32, 0)
    split_m = Field(int32, 0)
    split_k = Field(int32, 0)
    split_size = Field(int32, 0)
    reduce_m = Field(int32, 0)
    reduce_k = Field(int32, 0)
    reduce_size = Field(int32, 0)
    range_m = Field(int32, 0)
    tail_m = Field(int32, 0)
    tail_split_size = Field(int32, 0)
    tail_reduce_size = Field(int32, 0)


def as_matrix(shape: Sequence[int]) -> tuple[int, int]:
    return (math.prod(shape[:-1]), shape[-1]) if shape else (0, 0)


class Budget(NamedTuple):
    """The scratch space of one kind of softmax on one shape, in float32 elements."""

    rows: int
    pitch: int
    kept: int
    """The elements of a block of sums or maxima."""
    per_row: int
    """What a library that works in UB needs for each row of a round."""
    spilled: int
    """What one that works in registers needs, for all the rows."""
    fewest_rows: int = 1
    shared: int = 0
    """What a round needs beside its rows, where the host's answer has room to spare for it."""

    def need(self) -> Need:
        least = self.spilled if in_registers() else self.fewest_rows * self.per_row
        return Need(least * _FLOAT, max(least, self.rows * self.per_row) * _FLOAT)

    def tiling(self, scratch_bytes: int, basic: bool = True, grain: int = BASIC_ROWS) -> Fields:
        rows, pitch, kept = self.rows, self.pitch, self.kept
        split = min(scratch_bytes // _FLOAT // self.per_row, rows)
        if grain < split < rows:
            split -= split % grain
        if basic and split > BASIC_ROWS and rows % BASIC_ROWS == 0 and pitch % LANES == 0:
            split = max(n for n in range(BASIC_ROWS, split + 1, BASIC_ROWS) if rows % n == 0)
            while split * pitch >= _LARGEST_BASIC_BLOCK:
                split //= 2
        rounds, tail = divmod(rows, split) if split else (0, 0)
        fields = Fields(range_m=rounds, tail_m=tail)
        fields.tail_split_size, fields.tail_reduce_size = tail * pitch, tail * kept
        parts = {
            "src": (rows, pitch),
            "out_max": (rows, kept),
            "split": (split, pitch),
            "reduce": (split, kept),
        }
        for part, (m, k) in parts.items():
            vars(fields).update({f"{part}_m": m, f"{part}_k": k, f"{part}_size": m * k})
        return fields


def _spilled(rows: int, pitch: int, kept: int, beside: int = PER_BLOCK) -> int:
    return max(
        rows * (beside + pitch) + 4 * LANES + round_up(rows, PER_BLOCK), rows * (kept + pitch)
    )


def plain(shape: Sequence[int], size: int) -> Budget:
    (rows, pitch), kept = as_matrix(shape), BLOCK_BYTES // size
    return Budget(rows, pitch, kept, kept + pitch + LANES, _spilled(rows, pitch, kept))


def flash(shape: Sequence[int], size: int, update: bool) -> Budget:
    rows, pitch, kept, *_ = budget = plain(shape, size)
    return (
        Budget(rows, pitch, kept, 4 * kept + 2 * pitch, rows * (kept + pitch)) if update else budget
    )


def flash_v2(
    shape: Sequence[int], size: int, kept_size: int, update: bool, basic: bool, packed: bool = False
) -> Budget:
    (rows, pitch), kept, narrow = as_matrix(shape), BLOCK_BYTES // kept_size, size != _FLOAT
    if not update:
        spilled = _spilled(rows, pitch, kept, 4 if basic else PER_BLOCK)
    elif narrow:
        spilled = round_up(2 * rows, 2 * LANES) + rows * (kept * (2 + (kept_size != size)) + pitch)
    else:
        spilled = round_up(rows, LANES) + rows * 2 * kept
    if basic := basic and pitch % LANES == 0:
        per_row = kept + narrow * pitch + LANES * (2 if pitch == 1024 else 1)
    else:
        per_row = kept + LANES + narrow * (kept + pitch)
    fewest = min(BLOCK_BYTES // size, rows) if packed else BASIC_ROWS if basic else 1
    return Budget(rows, pitch, kept, per_row, spilled, fewest)


def flash_v3(shape: Sequence[int], kept_size: int, update: bool) -> Budget:
    (rows, pitch), kept = as_matrix(shape), BLOCK_BYTES // kept_size
    spilled = rows * (LANES + pitch + update * kept)
    return Budget(rows, pitch, kept, 5 * kept + 2 * pitch + LANES, spilled)


def gradient(shape: Sequence[int], size: int, front: bool) -> Budget:
    (rows, pitch), kept = as_matrix(shape), BLOCK_BYTES // size
    per_row = (2 - front) * kept + pitch if size == _FLOAT else 2 * kept + 3 * pitch
    spilled = round_up(rows, LANES) * (2 - front)
    return Budget(rows, pitch, kept, per_row + LANES, spilled)


def _flash_v2_tiling(budget: Budget, space: int, size: int, basic: bool, packed: bool) -> Fields:
    return budget.tiling(space, basic, BLOCK_BYTES // size if packed else BASIC_ROWS)


def _is_basic_block(tiling: Fields, size: int) -> bool:
    pitch: int = tiling.src_k
    return not tiling.tail_m and 256 // size <= pitch < 2048 and pitch % LANES == 0


for _name in ("SoftMaxTiling", "LogSoftMaxTiling"):
    tiling_struct(
        _name,
        """srcM srcK srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK
        reduceSize rangeM tailM tailSplitSize tailReduceSize""",
    )
SoftmaxMode = choices("SoftmaxMode", "SOFTMAX_NORMAL SOFTMAX_OUTPUT_WITHOUT_BRC")
struct(
    "struct SoftMaxShapeInfo { uint32_t srcM, srcK, oriSrcM, oriSrcK; }",
    """struct SoftMaxParams {
        uint32_t srcM, srcK, oriSrcM, oriSrcK, loopCnt = 1, splitMeanCnt = 8;
        float alpha = 0.9375;
    }""",
    """struct SoftmaxConfig {
        bool isCheckTiling = true;
        uint32_t oriSrcM, oriSrcK;
        SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
    }""",
)
cpp_text("constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};")


def _sizes(budget: Callable[..., Budget], name: str, parameters: str, arguments: str) -> None:
    for limit, field in (("Min", "least"), ("Max", "most")):
        host(
            budget,
            f"""uint32_t Get{name}{limit}TmpSize(Shape srcShape, uint32_t typeSize, {parameters})
                => target(srcShape, typeSize, {arguments}).need().{field};""",
        )


_SPLIT = "uint32_t localWorkSpaceSize, Out<SoftMaxTiling> result"
_V2_OPTIONS = "bool isBasicBlock = false, bool isFlashOutputBrc = false"
for _name in ("SoftMax", "LogSoftMax"):
    _sizes(plain, _name, "bool isReuseSource", "")
    host(
        plain,
        f"""void {_name}TilingFunc(Shape srcShape, uint32_t typeSize, uint32_t localWorkSpaceSize,
            Out<{_name}Tiling> result)
            => fill(result, target(srcShape, typeSize).tiling(localWorkSpaceSize));""",
    )
for _budget, _name, _flag in (
    (flash, "SoftMaxFlash", "isUpdate"),
    (gradient, "SoftMaxGrad", "isFront"),
):
    _sizes(_budget, _name, f"bool {_flag}, bool isReuseSource", _flag)
    host(
        _budget,
        f"""void {_name}TilingFunc(Shape srcShape, uint32_t typeSize, {_SPLIT},
            bool {_flag} = false)
            => fill(result, target(srcShape, typeSize, {_flag}).tiling(localWorkSpaceSize));""",
    )
_sizes(
    flash_v2,
    "SoftMaxFlashV2",
    f"uint32_t typeSize2, bool isUpdate, {_V2_OPTIONS}",
    "typeSize2, isUpdate, isBasicBlock, isFlashOutputBrc",
)
host(
    flash_v2,
    f"""void SoftMaxFlashV2TilingFunc(Shape srcShape, uint32_t typeSize, uint32_t typeSize2,
        {_SPLIT}, bool isUpdate, {_V2_OPTIONS})
        => fill(result, split(target(srcShape, typeSize, typeSize2, isUpdate, isBasicBlock),
            localWorkSpaceSize, typeSize, isBasicBlock, isFlashOutputBrc));""",
    split=_flash_v2_tiling,
)
overloads(
    flash_v2,
    """SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t typeSize,
        uint32_t typeSize2, uint32_t localWorkSpaceSize, bool isUpdate = false,
        bool isBasicBlock = false, bool isDataFormatNZ = false, bool isFlashOutputBrc = false)
        => split(target((shape.src_m, shape.src_k), typeSize, typeSize2, isUpdate, isBasicBlock),
            localWorkSpaceSize, typeSize, isBasicBlock, isFlashOutputBrc);""",
    split=_flash_v2_tiling,
)
host(
    flash_v3,
    f"""
    void GetSoftMaxFlashV3MaxMinTmpSize(Shape srcShape, uint32_t typeSize, uint32_t typeSize2,
        LIMITS, bool isUpdate, bool isBasicBlock = false)
        => LIMITS(target(srcShape, typeSize2, isUpdate).need());
    void SoftMaxFlashV3TilingFunc(Shape srcShape, uint32_t typeSize, uint32_t typeSize2, {_SPLIT},
        bool isUpdate, bool isBasicBlock = false)
        => fill(result, target(srcShape, typeSize2, isUpdate).tiling(localWorkSpaceSize, False));
    """,
)
host(
    _is_basic_block,
    """bool IsBasicBlockInSoftMax(const SoftMaxTiling& split, uint32_t typeSize = 2)
        => target(split, typeSize);""",
)
includes(
    "activation",
    "softmax simplesoftmax logsoftmax softmaxflash softmaxflashv2 softmaxflashv3 softmaxgrad",
)
