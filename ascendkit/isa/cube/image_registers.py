"""The registers that describe the image of a 3D load, its padding and its repeats."""

from collections.abc import Sequence
from enum import IntEnum
from operator import index
from typing import NamedTuple, SupportsFloat, SupportsIndex

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.cube import FRACTAL_ROWS, Feature
from ascendkit.hardware.sizes import ceil_div
from ascendkit.hardware.units import Space
from ascendkit.isa.cube.checks import Fields, expect, field_range
from ascendkit.isa.cube.params import LoadData3DParamsV2, LoadDataRepeatParam
from ascendkit.isa.declarations import Api, Rule
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.scalar.bits import bits_of
from ascendkit.isa.scalar.values import Scalar
from ascendkit.isa.signatures import cpp, cpp_enum
from ascendkit.machine.core import Core

REPEAT_FIELDS = Fields(
    field_range("repeat_time", 0, 255),
    field_range("repeat_stride", 0, 65535),
    field_range("repeat_mode", 0, 1),
)
BOUNDARY = Rule(
    "A boundary must be 0, for none, or from 1024 bytes to the size of L1",
    consequence="What a load reads is undefined",
    architectures=(ARCH_2201,),
)

_PAGE, _DECIDED_BY = "cube/image_registers", "impl/basic_api/kernel_operator_mm_base_impl.h"
_SET_IMAGE = Api("set_fmatrix", _PAGE, decided_by=_DECIDED_BY)
_SET_PADDING = Api("set_load_data_padding_value", _PAGE, decided_by=_DECIDED_BY)
_SET_REPEAT = Api(
    "set_load_data_repeat", _PAGE, constraints=REPEAT_FIELDS.ranges, decided_by=_DECIDED_BY
)
_SET_REPEAT_AND_STRIDE = Api(
    "set_load_data_repeat_with_stride",
    _PAGE,
    constraints=REPEAT_FIELDS.ranges,
    architectures=(ARCH_3510,),
    migration="use @set_load_data_repeat and @load_data",
    decided_by=_DECIDED_BY,
)
_SET_BOUNDARY = Api(
    "set_load_data_boundary",
    _PAGE,
    constraints=(BOUNDARY,),
    architectures=(ARCH_2201,),
    migration=ARCH_3510.cube.lacks[Feature.IMAGE_BOUNDARY],
    decided_by=_DECIDED_BY,
)
_LEAST_BOUNDARY = 1024
_ONCE = (1, 0, 0)


class FmatrixMode(IntEnum):
    """Which of the two image registers a call sets. `f_matrix_ctrl` chooses the right one."""

    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


class Settings(NamedTuple):
    """All that a 3D load reads from registers."""

    images: tuple[tuple[int, ...] | None, ...] = (None, None)
    """Each has its height and width, then its padding: left, right, top and bottom."""
    padding: int = 0
    """The bits of the value."""
    repeat: tuple[int, ...] = _ONCE
    """The number of blocks, their stride, and whether they run across."""
    dst_stride: int = 0
    boundary: int = 0


class ImageRegisters:
    """A core's settings, and the repeats that the library keeps for `load_data`."""

    settings = Settings()
    repeat: tuple[int, ...] = _ONCE

    def take(
        self, params: LoadData3DParamsV2, dtype: DataType, image: bool, padding: bool, dense: bool
    ) -> None:
        """Set what the library sets before a load. A `dense` result has no gaps."""
        images, bits, repeat, dst_stride, boundary = self.settings
        if image:
            images = _image(params.l1_h, params.l1_w, params.pad_list), images[1]
        if padding:
            bits = bits_of(params.pad_value, dtype) if params.pad_value else 0
        if dense:
            rows = index(params.k_extension if params.en_transpose else params.m_extension)
            repeat, dst_stride = self.repeat, ceil_div(rows, FRACTAL_ROWS)
        self.settings = Settings(images, bits, repeat, dst_stride, boundary)

    def reset(self) -> None:
        """What `init_soc_state` does."""
        self.settings = self.settings._replace(padding=0, boundary=0)


def _image(
    height: SupportsIndex, width: SupportsIndex, pad_list: Sequence[SupportsIndex]
) -> tuple[int, ...]:
    if len(pad_list) != 4:
        raise ValueError(f"pad_list must be (left, right, top, bottom), not {tuple(pad_list)}")
    return index(height), index(width), *map(index, pad_list)


def _change(core: Core, **changes: object) -> None:
    registers = core.state(ImageRegisters)
    registers.settings = registers.settings._replace(**changes)  # type: ignore[arg-type]


@_SET_IMAGE
def set_fmatrix(l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode) -> None:
    """Describe the image for the 3D loads that do not do so themselves."""
    core = _SET_IMAGE.enter()
    images = list(core.state(ImageRegisters).settings.images)
    images[fmatrix_mode] = _image(l1_h, l1_w, pad_list)
    _change(core, images=tuple(images))


@_SET_PADDING
def set_load_data_padding_value(pad_value: SupportsFloat) -> None:
    """Set the bits that pad the image, for the 3D loads that do not do so themselves."""
    _change(_SET_PADDING.enter(), padding=bits_of(pad_value))


@_SET_REPEAT
def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    """Make every later 3D `load_data` take several blocks."""
    core = _SET_REPEAT.enter()
    expect(core, param, LoadDataRepeatParam)
    if repeat := REPEAT_FIELDS.read(core, param):
        core.state(ImageRegisters).repeat = repeat
        if not core.architecture.cube.a_is_nz:  # Otherwise it waits for a load's dst_stride.
            _change(core, repeat=repeat)


@_SET_REPEAT_AND_STRIDE
def set_load_data_repeat_with_stride(param: LoadDataRepeatParam, dst_stride: int) -> None:
    """Set the repeats of `load_data_with_stride`, and the fractals between its result's columns."""
    core = _SET_REPEAT_AND_STRIDE.enter()
    if repeat := REPEAT_FIELDS.read(core, param):
        _change(core, repeat=repeat, dst_stride=dst_stride)


@_SET_BOUNDARY
def set_load_data_boundary(boundary: SupportsIndex) -> None:
    """Make a 3D load that reaches this byte of L1 go on from the start of L1. 0 switches it off."""
    core, limit = _SET_BOUNDARY.enter(), index(boundary)
    if limit and not _LEAST_BOUNDARY <= limit <= core.architecture.memories[Space.L1].size:
        BOUNDARY.broken(core, f"it is {limit}")
    else:
        _change(core, boundary=limit)


cpp_enum(FmatrixMode, "enum class FmatrixMode : uint8_t")
cpp(
    _SET_IMAGE,
    "void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], FmatrixMode mode);",
)
cpp(
    _SET_PADDING,
    "<T> void SetLoadDataPaddingValue(T padValue) => (scalar(padValue, T));",
    scalar=Scalar,
)
cpp(_SET_REPEAT, "void SetLoadDataRepeat(const LoadDataRepeatParam& repeatParams);")
cpp(
    _SET_REPEAT_AND_STRIDE,
    """
    void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& repeatParams)
        => (repeatParams, repeatParams.dst_stride);
    """,
)
cpp(_SET_BOUNDARY, "void SetLoadDataBoundary(uint32_t boundaryValue);")
