"""The parameter structs of the Cube instructions. Fields may be constants or run-time scalars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, SupportsFloat, SupportsIndex

from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import CO2Layout, QuantModes

_MATRIX_STRUCTS = "include/basic_api/kernel_struct_mm.h"
_FIXPIPE_STRUCTS = "include/basic_api/kernel_struct_fixpipe.h"


@dataclass(slots=True)
class Nd2NzParams:
    """`nd_num` row-major matrices of `n_value` rows and `d_value` columns, and their Nz places.

    The source strides and `dst_nz_matrix_stride` count elements. `dst_nz_c0_stride`, between
    32-byte columns, and `dst_nz_n_stride`, between rows, count blocks of 32 bytes. A row that
    ends inside a block is filled up with zeros; rows that pad a fractal are not written.
    """

    nd_num: SupportsIndex
    n_value: SupportsIndex
    d_value: SupportsIndex
    src_nd_matrix_stride: SupportsIndex
    src_d_value: SupportsIndex
    dst_nz_c0_stride: SupportsIndex
    dst_nz_n_stride: SupportsIndex
    dst_nz_matrix_stride: SupportsIndex


@dataclass(slots=True)
class Dn2NzParams(Nd2NzParams):
    """Like `Nd2NzParams`, for matrices stored by columns: `src_d_value` elements apart."""


@Api("InitConstValueParams", "cube/init_const_value", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class InitConstValueParams:
    """`repeat_times` runs of `block_num` blocks: 32 bytes each in L1, 512 in L0A and L0B."""

    repeat_times: SupportsIndex = 0
    block_num: SupportsIndex = 0
    dst_gap: SupportsIndex = 0
    init_value: SupportsFloat = 0


@Api("LoadData2DParams", "cube/load_data", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData2DParams:
    """A line of `repeat_times` fractals, `src_stride` apart from fractal `start_index` on.

    `dst_gap` fractals are skipped after each. `if_transpose` transposes each fractal, and from GM
    to L1 on 2201 an `addr_mode` of 1 walks the source backwards.
    """

    start_index: SupportsIndex = 0
    repeat_times: SupportsIndex = 1
    src_stride: SupportsIndex = 0
    sid: SupportsIndex = 0
    dst_gap: SupportsIndex = 0
    if_transpose: SupportsIndex = False
    addr_mode: SupportsIndex = 0


@Api("LoadData2DParamsV2", "cube/load_data", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData2DParamsV2:
    """A block of an Nz matrix: `m_step` fractals down and `k_step` across.

    Positions count fractals, and the strides are the fractals from one column to the next.
    `if_transpose` transposes the whole block, which is again stored as Nz.
    """

    m_start_position: SupportsIndex = 0
    k_start_position: SupportsIndex = 0
    m_step: SupportsIndex = 0
    k_step: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_stride: SupportsIndex = 0
    if_transpose: SupportsIndex = False
    sid: SupportsIndex = 0


@Api("LoadData2DMxParams", "cube/mx", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData2DMxParams:
    """A block of scales, whose fractals of 32 bytes hold two scales for each of 16 rows.

    It has `x_step` rows of `y_step` fractals, and the strides are the fractals between rows.
    """

    x_start_position: SupportsIndex = 0
    y_start_position: SupportsIndex = 0
    x_step: SupportsIndex = 0
    y_step: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_stride: SupportsIndex = 0


@Api("LoadData3DParamsV2", "cube/load_data", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData3DParamsV2:
    """A block of the image-to-column matrix of an `l1_h` by `l1_w` image in C1HWC0 order.

    With the default 1 by 1 filter that matrix is an Nz matrix of `l1_h * l1_w` rows and
    `channel_size` columns. The block has `m_extension` rows from `m_start_pt` and `k_extension`
    columns from `k_start_pt`. `pad_list` is (left, right, top, bottom).
    """

    pad_list: Sequence[SupportsIndex] = (0, 0, 0, 0)
    l1_h: SupportsIndex = 1
    l1_w: SupportsIndex = 1
    channel_size: SupportsIndex = 1
    k_extension: SupportsIndex = 1
    m_extension: SupportsIndex = 1
    k_start_pt: SupportsIndex = 0
    m_start_pt: SupportsIndex = 0
    stride_w: SupportsIndex = 1
    stride_h: SupportsIndex = 1
    filter_w: SupportsIndex = 1
    filter_h: SupportsIndex = 1
    dilation_filter_w: SupportsIndex = 1
    dilation_filter_h: SupportsIndex = 1
    en_transpose: SupportsIndex = False
    pad_value: SupportsFloat = 0
    filter_size_w: SupportsIndex = False
    filter_size_h: SupportsIndex = False
    f_matrix_ctrl: SupportsIndex = False


@Api("LoadData3DParamsV2Pro", "cube/image_registers", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData3DParamsV2Pro:
    """`LoadData3DParamsV2` with packed fields, for the image that the registers describe.

    From its low end, `ext_config` has 16 bits each for `k_extension`, `m_extension`, `k_start_pt`
    and `m_start_pt`. `filter_config` has 8 each for the filter's stride, size and dilation, with
    the width before the height.
    """

    channel_size: SupportsIndex = 0
    en_transpose: SupportsIndex = False
    en_small_k: SupportsIndex = False
    filter_size_w: SupportsIndex = False
    filter_size_h: SupportsIndex = False
    f_matrix_ctrl: SupportsIndex = False
    ext_config: SupportsIndex = 0
    filter_config: SupportsIndex = 0x10101010101


@Api("LoadDataRepeatParam", "cube/image_registers", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadDataRepeatParam:
    """Makes each 3D load take `repeat_time` blocks, `repeat_stride` fractals apart, as one.

    They follow each other down the matrix if `repeat_mode` is 0, and across it if it is 1.
    """

    repeat_time: SupportsIndex = 1
    repeat_stride: SupportsIndex = 0
    repeat_mode: SupportsIndex = 0


@Api("LoadData2dTransposeParams", "cube/load_data_with_transpose", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData2dTransposeParams:
    """A line of squares. `start_index` and `src_stride` count squares; the gaps, fractals.

    `dst_gap` lies between the first fractals of two squares, `dst_frac_gap` inside a square.
    """

    start_index: SupportsIndex = 0
    repeat_times: SupportsIndex = 1
    src_stride: SupportsIndex = 0
    dst_gap: SupportsIndex = 0
    dst_frac_gap: SupportsIndex = 0
    addr_mode: SupportsIndex = 0


@Api("LoadData2dTransposeParamsV2", "cube/load_data_with_transpose", decided_by=_MATRIX_STRUCTS)
@dataclass(slots=True)
class LoadData2dTransposeParamsV2:
    """A line of squares with every field in fractals, and `src_frac_gap` inside a square."""

    start_index: SupportsIndex = 0
    repeat_times: SupportsIndex = 0
    src_stride: SupportsIndex = 0
    dst_gap: SupportsIndex = 0
    dst_frac_gap: SupportsIndex = 0
    src_frac_gap: SupportsIndex = 0
    addr_mode: SupportsIndex = 0


@Api(
    "MmadParams",
    "cube/mmad",
    extension_parameters=("k_direction_align", "disable_gemv"),
    decided_by=_MATRIX_STRUCTS,
)
@dataclass(slots=True)
class MmadParams:
    """The sizes of a product, and what it is added to.

    C starts from zero unless `cmatrix_init_val` is false. It then starts from what L0C holds,
    or, with `cmatrix_source`, from the start of the bias table. `is_bias` is the old way to ask
    for what L0C holds. `fm_offset` and the `en_` fields have no effect on these architectures.
    """

    m: SupportsIndex = 0
    n: SupportsIndex = 0
    k: SupportsIndex = 0
    is_bias: SupportsIndex | None = None
    fm_offset: SupportsIndex | None = None
    en_ssparse: SupportsIndex | None = None
    en_winograd_a: SupportsIndex | None = None
    en_winograd_b: SupportsIndex | None = None
    unit_flag: SupportsIndex | None = None
    cmatrix_source: SupportsIndex | None = None
    cmatrix_init_val: SupportsIndex | None = None
    k_direction_align: SupportsIndex = False
    disable_gemv: SupportsIndex = False


@Api("FixpipeParamsV220", "cube/fixpipe", decided_by=_FIXPIPE_STRUCTS)
@dataclass(slots=True)
class FixpipeParamsV220:
    """`nd_num` results of `m_size` by `n_size`, and the conversion on their way out.

    `src_stride` is the rows from one column of fractals to the next, and `src_nd_stride` counts
    fractals. `dst_stride` is the elements between rows, or for Nz output the 32-byte blocks
    between columns. `dst_nd_stride` counts elements.
    """

    n_size: SupportsIndex
    m_size: SupportsIndex
    src_stride: SupportsIndex
    dst_stride: SupportsIndex
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: SupportsIndex = 0
    nd_num: SupportsIndex = 1
    src_nd_stride: SupportsIndex = 0
    dst_nd_stride: SupportsIndex = 0
    relu_en: SupportsIndex = False
    unit_flag: SupportsIndex = 0
    is_channel_split: SupportsIndex = False


@Api("FixpipeParamsArch3510", "cube/fixpipe", decided_by=_FIXPIPE_STRUCTS, extension=True)
@dataclass(slots=True)
class FixpipeParamsArch3510(FixpipeParamsV220):
    """The 3510 form, in which `dst_stride` always counts elements and `src_nd_stride` rows.

    It allows column-major output. A result goes to the UB of Vector core `sub_block_id`, or is
    halved between both: by rows if `dual_dst_ctl` is 1, by columns if it is 2.
    """

    dual_dst_ctl: SupportsIndex = 0
    sub_block_id: SupportsIndex = 0
    src_nz_c0_stride: SupportsIndex = 1


@Api("FixpipeConfig", "cube/fixpipe", decided_by=_FIXPIPE_STRUCTS)
@dataclass(slots=True)
class FixpipeConfig:
    """The layout of a result: `cfg_row_major`, `cfg_nz`, or any `CO2Layout`."""

    layout: CO2Layout

    @classmethod
    def cfg_nz(cls) -> Self:
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> Self:
        return cls(CO2Layout.ROW_MAJOR)


@Api(
    "DataCopyCO12DstParams",
    "cube/fixpipe",
    extension_parameters=("unit_flag",),
    decided_by=_FIXPIPE_STRUCTS,
)
@dataclass(slots=True)
class DataCopyCO12DstParams:
    """Makes `data_copy` a fixpipe of one matrix, scaled by `set_fix_pipe_pre_quant_flag`."""

    n_size: SupportsIndex
    m_size: SupportsIndex
    dst_stride: SupportsIndex
    src_stride: SupportsIndex
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: SupportsIndex = 0
    channel_split: SupportsIndex = False
    nz2nd_en: SupportsIndex = False
    unit_flag: SupportsIndex = 0
