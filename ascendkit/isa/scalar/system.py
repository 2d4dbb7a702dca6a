"""What a core knows about its place in the launch, and about its hardware."""

from collections.abc import Callable
from dataclasses import dataclass

from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Space
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType, int1, int16, int32, int64, uint64
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.isa.signatures import cpp, cpp_text
from ascendkit.machine.core import Core

NO_CLOCK = Rule(
    "A kernel's results should not depend on the system's counter",
    consequence="Time is modelled only after the launch, so here the counter counts the "
    "instructions that the core has issued",
    fix="run with --profile, which gives the modelled time of each line",
    code="unsupported",
    severity="warning",
)

_PAGE = "kernel/block_numbering"
_DECIDED_BY = "impl/basic_api/dav_c220/kernel_operator_sys_var_impl.h"
_SYSTEM_CYCLE = Api(
    "get_system_cycle", "kernel/get_system_cycle", constraints=(NO_CLOCK,), decided_by=_DECIDED_BY
)
_BLOCK_IDX = Api("get_block_idx", _PAGE, decided_by=_DECIDED_BY)
_BLOCK_NUM = Api("get_block_num", _PAGE, decided_by=_DECIDED_BY)
_SUB_BLOCK_IDX = Api("get_sub_block_idx", _PAGE, decided_by=_DECIDED_BY)
_IS_AIC = Api("ascend_is_aic", _PAGE, decided_by=_DECIDED_BY)
_IS_AIV = Api("ascend_is_aiv", _PAGE, decided_by=_DECIDED_BY)
_SUB_BLOCK_NUM = Api("get_sub_block_num", _PAGE, decided_by=_DECIDED_BY)
_TASK_RATIO = Api("get_task_ratio", _PAGE, decided_by=_DECIDED_BY)
_PROPERTY = Api("property", "kernel/property", decided_by=_DECIDED_BY)


@_BLOCK_IDX
def get_block_idx() -> Scalar:
    """This core's number among the launch's cores of its kind."""
    return index_scalar(_BLOCK_IDX.enter().id.block_idx)


@_BLOCK_NUM
def get_block_num() -> Scalar:
    """The number of blocks launched. In a mixed kernel, that is the number of Cube cores."""
    return index_scalar(_BLOCK_NUM.enter().launch.spec.blocks)


@_SUB_BLOCK_IDX
def get_sub_block_idx() -> Scalar:
    """Which of its block's Vector cores this is: 0 or 1."""
    return Scalar(_SUB_BLOCK_IDX.enter().id.sub_block_idx, int64)


@_IS_AIC
def ascend_is_aic() -> Scalar:
    """Whether this is a Cube core."""
    return Scalar(_IS_AIC.enter().kind is CoreKind.AIC, int1)


@_IS_AIV
def ascend_is_aiv() -> Scalar:
    """Whether this is a Vector core."""
    return Scalar(_IS_AIV.enter().kind is CoreKind.AIV, int1)


def _cores_per_block(core: Core) -> int:
    spec = core.launch.spec
    return spec.cubes_per_block if core.kind is CoreKind.AIC else spec.vectors_per_block


@_SUB_BLOCK_NUM
def get_sub_block_num() -> Scalar:
    """How many cores of this kind a block has, as a uint64."""
    return Scalar(_cores_per_block(_SUB_BLOCK_NUM.enter()), uint64)


@_TASK_RATIO
def get_task_ratio() -> Scalar:
    """The launch's cores of this kind divided by its blocks, as an int64."""
    return Scalar(_cores_per_block(_TASK_RATIO.enter()), int64)


@dataclass(frozen=True)
class Property:
    """A constant of the hardware, which `asc.property` reads."""

    dtype: DataType
    of: Callable[[Architecture], int]


DEFAULT_C0_SIZE = Property(int32, lambda _: BLOCK_BYTES)
ONE_BLK_SIZE = Property(int16, lambda _: BLOCK_BYTES)
TOTAL_L1_SIZE = Property(int32, lambda architecture: architecture.memories[Space.L1].usable)
TOTAL_L0C_SIZE = Property(int32, lambda architecture: architecture.memories[Space.L0C].usable)


@_PROPERTY
def property(prop: Property) -> Scalar:
    """The bytes of `DEFAULT_C0_SIZE`, `ONE_BLK_SIZE`, `TOTAL_L1_SIZE` or `TOTAL_L0C_SIZE`."""
    if not isinstance(prop, Property):
        raise TypeError(f"property takes a constant such as asc.TOTAL_L1_SIZE, not {prop!r}")
    return Scalar(prop.of(_PROPERTY.enter().architecture), prop.dtype)


@Api("get_data_block_size_in_bytes", "kernel/property", decided_by=_DECIDED_BY)
def get_data_block_size_in_bytes() -> Scalar:
    """The size of the block in which on-core memories are addressed: 32."""
    return index_scalar(BLOCK_BYTES)


@_SYSTEM_CYCLE
def get_system_cycle() -> Scalar:
    """A counter that never falls. On the device it counts cycles, and here instructions."""
    core = _SYSTEM_CYCLE.enter()
    NO_CLOCK.broken(core, "the counter is not modelled")
    return Scalar(core.issued, int64)


cpp(_SYSTEM_CYCLE, "int64_t GetSystemCycle();")
cpp(_SUB_BLOCK_IDX, "[[constant]] int64_t get_subblockid();", namespace="")
cpp(_SUB_BLOCK_NUM, "[[constant]] int64_t get_subblockdim();", namespace="")
for _architecture in ARCHITECTURES:
    _l1, _l0a, _l0b, _l0c = (
        _architecture.memories[space] for space in (Space.L1, Space.L0A, Space.L0B, Space.L0C)
    )
    cpp_text(
        f"""
#if ASCENDKIT_ARCH == {_architecture.name}
constexpr uint32_t TOTAL_UB_SIZE = {_architecture.total_ub_size}, TOTAL_L1_SIZE = {_l1.usable};
constexpr uint32_t TOTAL_L0A_SIZE = {_l0a.size}, TOTAL_L0B_SIZE = {_l0b.size};
constexpr uint32_t TOTAL_L0C_SIZE = {_l0c.size};
#endif""",
        early=True,
    )
