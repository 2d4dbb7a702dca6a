"""Host-side tiling for the Matmul API, under the names of pyasc's `asc.lib.host`."""

from ascendkit.library.matmul.host.enums import (
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from ascendkit.library.matmul.host.tiling import (
    BatchMatmulTiling,
    MatmulApiTiling,
    MatmulConfigParams,
    MultiCoreMatmulTiling,
)
from ascendkit.library.platform import (
    PlatformAscendC,
    PlatformAscendCManager,
    get_ascendc_platform,
)

__all__ = [
    "BatchMatmulTiling",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "ScheduleType",
    "TPosition",
    "get_ascendc_platform",
]
