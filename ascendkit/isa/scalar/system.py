"""What a core knows about its place in the launch, and about its hardware."""

from collections.abc import Callable
from dataclasses import dataclass

from ascendkit.hardware.architectures import Architecture
from ascendkit.hardware.units import BLOCK_BYTES, CoreKind, Space
from ascendkit.isa.declarations import Api
from ascendkit.isa.dtypes import DataType, int1, int16, int32, int64, uint64
from ascendkit.isa.scalar.values import Scalar, index_scalar
from ascendkit.machine.core import Core

_PAGE = "kernel/block_numbering"
_BLOCK_IDX = Api("get_block_idx", _PAGE)
_BLOCK_NUM = Api("get_block_num", _PAGE)
_SUB_BLOCK_IDX = Api("get_sub_block_idx", _PAGE)
_IS_AIC = Api("ascend_is_aic", _PAGE)
_IS_AIV = Api("ascend_is_aiv", _PAGE)
_SUB_BLOCK_NUM = Api("get_sub_block_num", _PAGE)
_TASK_RATIO = Api("get_task_ratio", _PAGE)
_PROPERTY = Api("property", "kernel/property")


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


@Api("get_data_block_size_in_bytes", "kernel/property")
def get_data_block_size_in_bytes() -> Scalar:
    """The size of the block in which on-core memories are addressed: 32."""
    return index_scalar(BLOCK_BYTES)
