"""The Matmul API's enumerations, where C++ has more members than Python or another namespace."""

from enum import IntEnum

from ascendkit.isa import enums
from ascendkit.isa.signatures import cpp_enum


class Format(IntEnum):
    """How a matrix lies in memory. `CubeFormat` has the first two."""

    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    COLUMN_MAJOR = 8
    ROW_MAJOR = 0


class Policy(IntEnum):
    """Which tiles are computed, and where they go. `MatmulPolicy` has the first four."""

    WHOLE = 0
    UPPER_TRIANGLE = 1
    LOWER_TRIANGLE = 2
    THREE_BY_THREE = 3
    SCALED = 4
    SPLIT_M = 5
    SPLIT_N = 6


cpp_enum(Policy, "enum class MatmulPolicyKind", namespace="ascendkit", header="matmul")
for _members, _head in (
    (Format, "enum class CubeFormat"),
    (enums.LayoutMode, "enum class LayoutMode"),
    (enums.BatchMode, "enum class BatchMode"),
    (enums.BatchOutMode, "enum BatchOutMode"),
    (enums.IterateOrder, "enum class IterateOrder"),
    (enums.IterateMode, "enum IterateMode : uint8_t"),
    (enums.ScheduleType, "enum class ScheduleType"),
    (enums.MatmulConfigMode, "enum class MatmulConfigMode"),
):
    cpp_enum(_members, _head, namespace="", header="matmul")
