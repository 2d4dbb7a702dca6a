"""The signatures of the calls that families make, for type checkers and editors."""

from typing import Protocol, SupportsFloat, SupportsIndex, overload

from ascendkit.isa.enums import ReduceOrder
from ascendkit.isa.memory.operands import Tensor
from ascendkit.isa.vector.params import BinaryRepeatParams, Mask, UnaryRepeatParams


class Unary(Protocol):
    @overload
    def __call__(
        self, dst: Tensor, src: Tensor, count: SupportsIndex, is_set_mask: bool = True
    ) -> None: ...
    @overload
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        mask: Mask,
        repeat_times: SupportsIndex,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None: ...


class Binary(Protocol):
    @overload
    def __call__(
        self,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: SupportsIndex,
        is_set_mask: bool = True,
    ) -> None: ...
    @overload
    def __call__(
        self,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        mask: Mask,
        repeat_times: SupportsIndex,
        repeat_params: BinaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None: ...


class WithScalar(Protocol):
    @overload
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        scalar: SupportsFloat,
        count: SupportsIndex,
        is_set_mask: bool = True,
    ) -> None: ...
    @overload
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        scalar: SupportsFloat,
        mask: Mask,
        repeat_times: SupportsIndex,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None: ...


class BlockReduction(Protocol):
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        repeat: SupportsIndex,
        mask: Mask,
        dst_rep_stride: SupportsIndex,
        src_blk_stride: SupportsIndex,
        src_rep_stride: SupportsIndex,
    ) -> None: ...


class RepeatExtreme(Protocol):
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        mask: Mask,
        repeat_time: SupportsIndex,
        dst_rep_stride: SupportsIndex,
        src_blk_stride: SupportsIndex,
        src_rep_stride: SupportsIndex,
        order: ReduceOrder = ...,
        is_set_mask: bool = True,
    ) -> None: ...


class TensorExtreme(Protocol):
    @overload
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        shared_tmp_buffer: Tensor,
        count: SupportsIndex,
        cal_index: bool = False,
    ) -> None: ...
    @overload
    def __call__(
        self,
        dst: Tensor,
        src: Tensor,
        shared_tmp_buffer: Tensor,
        mask: Mask,
        repeat_time: SupportsIndex,
        src_rep_stride: SupportsIndex,
        cal_index: bool = False,
    ) -> None: ...
