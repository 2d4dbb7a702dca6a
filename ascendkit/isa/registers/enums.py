"""The enumerations of namespace `Reg`, with the vendor's values."""

from enum import IntEnum

from ascendkit.isa.signatures import cpp_enum


class MaskMergeMode(IntEnum):
    """What becomes of the destination's lanes that the mask leaves out."""

    UNKNOWN = 0
    MERGING = 1
    ZEROING = 2


class RegLayout(IntEnum):
    """Where a narrow element lies within the lane of a wide one."""

    UNKNOWN = -1
    ZERO = 0
    ONE = 1
    TWO = 2
    THREE = 3


class SatMode(IntEnum):
    """Whether a conversion saturates, unless the control register overrides it."""

    UNKNOWN = -1
    NO_SAT = 0
    SAT = 1


class MaskPattern(IntEnum):
    """All lanes, the first few, every third or fourth, a half, a quarter, or none."""

    ALL = 0
    VL1 = 1
    VL2 = 2
    VL3 = 3
    VL4 = 4
    VL8 = 5
    VL16 = 6
    VL32 = 7
    VL64 = 8
    VL128 = 9
    M3 = 10
    M4 = 11
    H = 12
    Q = 13
    ALLF = 15


class LoadDist(IntEnum):
    """How a load spreads memory over a register."""

    DIST_NORM = 0
    DIST_BRC_B8 = 1
    DIST_BRC_B16 = 2
    DIST_BRC_B32 = 3
    DIST_US_B8 = 6
    DIST_US_B16 = 7
    DIST_DS_B8 = 8
    DIST_DS_B16 = 9
    DIST_BDINTLV = 10
    DIST_DINTLV_B8 = 11
    DIST_DINTLV_B16 = 12
    DIST_UNPACK_B8 = 13
    DIST_UNPACK_B16 = 14
    DIST_BLK = 15
    DIST_E2B_B16 = 16
    DIST_E2B_B32 = 17
    DIST_UNPACK_B32 = 18
    DIST_DINTLV_B32 = 19
    DIST_UNPACK4_B8 = 20
    DIST_SPLT4CHN_B8 = 21
    DIST_SPLT2CHN_B8 = 22
    DIST_SPLT2CHN_B16 = 23


class StoreDist(IntEnum):
    """How a store lays a register out in memory."""

    DIST_NORM_B8 = 0
    DIST_NORM_B16 = 1
    DIST_NORM_B32 = 2
    DIST_FIRST_ELEMENT_B8 = 3
    DIST_FIRST_ELEMENT_B16 = 4
    DIST_FIRST_ELEMENT_B32 = 5
    DIST_PACK_B16 = 6
    DIST_PACK_B32 = 7
    DIST_INTLV_B8 = 8
    DIST_INTLV_B16 = 9
    DIST_PACK_B64 = 10
    DIST_INTLV_B32 = 11
    DIST_PACK4_B32 = 12
    DIST_MRG4CHN_B8 = 13
    DIST_MRG2CHN_B8 = 14
    DIST_MRG2CHN_B16 = 15
    DIST_NORM = 16


class MaskDist(IntEnum):
    """Whether a mask's bits are moved as they are, doubled, or thinned to every other one."""

    DIST_NORM = 0
    DIST_US = 1
    DIST_DS = 2
    DIST_PACK = 1


class MemType(IntEnum):
    """The accesses to UB that a barrier orders."""

    VEC_STORE = 0
    VEC_LOAD = 1
    SCALAR_STORE = 2
    SCALAR_LOAD = 3
    VEC_ALL = 4
    SCALAR_ALL = 5


class PostLiteral(IntEnum):
    """Whether an access moves its pointer on."""

    POST_MODE_NORMAL = 0
    POST_MODE_UPDATE = 1


class DataCopyMode(IntEnum):
    """Selects the loads and stores that stride by blocks."""

    DATA_BLOCK_COPY = 0


class HighLowPart(IntEnum):
    """An end of a register."""

    LOWEST = 0
    HIGHEST = 1


class IndexOrder(IntEnum):
    """Whether a sequence rises from its scalar or falls to it."""

    INCREASE_ORDER = 0
    DECREASE_ORDER = 1


class GatherMaskMode(IntEnum):
    """Whether `Squeeze` tells the next store how many bytes it kept."""

    NO_STORE_REG = 0
    STORE_REG = 1


class HistogramsBinType(IntEnum):
    """The lower or the upper 128 values of a byte."""

    BIN0 = 0
    BIN1 = 1


class HistogramsType(IntEnum):
    """Whether a bin counts its own value, or every value up to it."""

    FREQUENCY = 0
    ACCUMULATE = 1


class PairReduce(IntEnum):
    """How neighbours are combined."""

    SUM = 0


class SpecialPurposeReg(IntEnum):
    """A register that instructions update by themselves."""

    AR = 0


for _members in (
    *(MaskMergeMode, RegLayout, SatMode, MaskPattern, LoadDist, StoreDist, MaskDist, MemType),
    *(PostLiteral, DataCopyMode, HighLowPart, IndexOrder, GatherMaskMode, HistogramsBinType),
    *(HistogramsType, PairReduce),
):
    cpp_enum(_members, f"enum class {_members.__name__}", namespace="AscendC::Reg")
cpp_enum(SpecialPurposeReg, "enum class SpecialPurposeReg")
