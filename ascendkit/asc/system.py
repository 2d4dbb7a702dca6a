"""What a core knows about its place in the launch."""

from ascendkit.asc.declarations import Api
from ascendkit.asc.dtypes import int1
from ascendkit.asc.scalars import Scalar, index_scalar
from ascendkit.hardware.units import CoreKind

_PAGE = "kernel/block_numbering"
_BLOCK_IDX = Api("get_block_idx", _PAGE)
_BLOCK_NUM = Api("get_block_num", _PAGE)
_SUB_BLOCK_IDX = Api("get_sub_block_idx", _PAGE)
_IS_AIC = Api("ascend_is_aic", _PAGE)
_IS_AIV = Api("ascend_is_aiv", _PAGE)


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
    return index_scalar(_SUB_BLOCK_IDX.enter().id.sub_block_idx)


@_IS_AIC
def ascend_is_aic() -> Scalar:
    """Whether this is a Cube core."""
    return Scalar(_IS_AIC.enter().kind is CoreKind.AIC, int1)


@_IS_AIV
def ascend_is_aiv() -> Scalar:
    """Whether this is a Vector core."""
    return Scalar(_IS_AIV.enter().kind is CoreKind.AIV, int1)
