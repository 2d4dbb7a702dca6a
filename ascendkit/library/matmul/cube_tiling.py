"""TCubeTiling in C++: as a kernel reads it, as a host fills it, and as a compile-time constant."""

from typing import NamedTuple

from ascendkit.isa.dtypes import int32
from ascendkit.isa.scalar.structs import Field
from ascendkit.isa.signatures import cpp_headers, cpp_struct, cpp_text
from ascendkit.library.matmul.config import MatmulConfig
from ascendkit.library.matmul.types import TCubeTiling

_UNSET = -1
_RESERVED_FOR_BATCHES = ("batchM", "batchN", "singleBatchM", "singleBatchN")
_NAMES = (
    *("usedCoreNum", "M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK"),
    *("baseM", "baseN", "baseK", "depthA1", "depthB1", "stepM", "stepN", "isBias", "transLength"),
    *("iterateOrder", "shareMode", "shareL1Size", "shareL0CSize", "shareUbSize"),
    *(*_RESERVED_FOR_BATCHES, "stepKa", "stepKb", "depthAL1CacheUB", "depthBL1CacheUB"),
    *("dbL0A", "dbL0B", "dbL0C"),
    *(f"{matrix}LayoutInfo{axis}" for matrix in "AB" for axis in "BSNGD"),
    *(f"CLayoutInfo{axis}" for axis in ("B", "S1", "N", "G", "S2")),
    *("BatchNum", "mxTypePara"),
)


class CubeTiling(TCubeTiling):
    """The C++ struct, which has one field more than pyasc's."""

    mx_type_para = Field(int32, default=0)


class StaticTiling(NamedTuple):
    """A config, with the fields of a tiling that are known at compile time."""

    config: MatmulConfig
    constants: dict[str, int]


def _static_tiling(cfg: MatmulConfig, **fields: int) -> StaticTiling:
    return StaticTiling(cfg, {name: value for name, value in fields.items() if value != _UNSET})


_FIELDS = dict(zip(_NAMES, CubeTiling.struct_fields, strict=True))


def _members(default: int, without: tuple[str, ...] = ()) -> str:
    kept = (pair for pair in _FIELDS.items() if pair[0] not in without)
    return " ".join(f"int32_t {name} = {default} => {field};" for name, field in kept)


cpp_struct(
    CubeTiling,
    f"struct TCubeTiling {{ {_members(0)} }}",
    namespace="AscendC::tiling",
    header="cube_tiling",
)
cpp_text("using TCubeTiling = AscendC::tiling::TCubeTiling;", namespace="", header="cube_tiling")
cpp_struct(
    _static_tiling,
    f"""struct MatmulApiStaticTiling {{
    {_members(_UNSET, _RESERVED_FOR_BATCHES)}
    MatmulConfig cfg = MatmulConfig{{.doNorm = true}};
}}""",
    namespace="",
    header="matmul",
)
_ACCESSORS = " ".join(
    f"void set_{name}(int32_t value) {{ fields.{name} = value; }} "
    f"int32_t get_{name}() const {{ return fields.{name}; }}"
    for name in _NAMES
)
cpp_text(
    f"#define ASCENDKIT_CUBE_TILING_ACCESSORS {_ACCESSORS}",
    namespace="",
    header="cube_tiling",
)
cpp_headers(
    "kernel_tiling/kernel_tiling.h",
    "adv_api/kernel_tiling.h",
    include="ascendkit/matmul/cube_tiling.h",
)
