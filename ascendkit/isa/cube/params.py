"""The parameter structs of the Cube instructions. Fields may be constants or run-time scalars."""

from dataclasses import dataclass
from typing import Any, Self

from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import CO2Layout, QuantModes


@dataclass(slots=True)
class Nd2NzParams:
    """`nd_num` row-major matrices of `n_value` rows and `d_value` columns, and their Nz places.

    The source strides and `dst_nz_matrix_stride` count elements. `dst_nz_c0_stride`, between
    32-byte columns, and `dst_nz_n_stride`, between rows, count blocks of 32 bytes. A row that
    ends inside a block is filled up with zeros; rows that pad a fractal are not written.
    """

    nd_num: Any
    n_value: Any
    d_value: Any
    src_nd_matrix_stride: Any
    src_d_value: Any
    dst_nz_c0_stride: Any
    dst_nz_n_stride: Any
    dst_nz_matrix_stride: Any


@Api("InitConstValueParams", "cube/init_const_value")
@dataclass(slots=True)
class InitConstValueParams:
    """`repeat_times` runs of `block_num` blocks: 32 bytes each in L1, 512 in L0A and L0B."""

    repeat_times: Any = 0
    block_num: Any = 0
    dst_gap: Any = 0
    init_value: Any = 0


@Api("LoadData2DParams", "cube/load_data")
@dataclass(slots=True)
class LoadData2DParams:
    """A line of `repeat_times` fractals, `src_stride` apart from fractal `start_index` on.

    `dst_gap` fractals are skipped after each. `if_transpose` transposes each fractal, and an
    `addr_mode` of 1 walks the source backwards.
    """

    start_index: Any = 0
    repeat_times: Any = 1
    src_stride: Any = 0
    sid: Any = 0
    dst_gap: Any = 0
    if_transpose: Any = False
    addr_mode: Any = 0


@Api("LoadData2DParamsV2", "cube/load_data")
@dataclass(slots=True)
class LoadData2DParamsV2:
    """A block of an Nz matrix: `m_step` fractals down and `k_step` across.

    Positions count fractals, and the strides are the fractals from one column to the next.
    `if_transpose` transposes the whole block, which is again stored as Nz.
    """

    m_start_position: Any = 0
    k_start_position: Any = 0
    m_step: Any = 0
    k_step: Any = 0
    src_stride: Any = 0
    dst_stride: Any = 0
    if_transpose: Any = False
    sid: Any = 0


@Api("LoadData3DParamsV2", "cube/load_data")
@dataclass(slots=True)
class LoadData3DParamsV2:
    """A block of the image-to-column matrix of an `l1_h` by `l1_w` image in C1HWC0 order.

    With the default 1 by 1 filter that matrix is an Nz matrix of `l1_h * l1_w` rows and
    `channel_size` columns. The block has `m_extension` rows from `m_start_pt` and `k_extension`
    columns from `k_start_pt`. `pad_list` is (left, right, top, bottom).
    """

    pad_list: Any = (0, 0, 0, 0)
    l1_h: Any = 1
    l1_w: Any = 1
    channel_size: Any = 1
    k_extension: Any = 1
    m_extension: Any = 1
    k_start_pt: Any = 0
    m_start_pt: Any = 0
    stride_w: Any = 1
    stride_h: Any = 1
    filter_w: Any = 1
    filter_h: Any = 1
    dilation_filter_w: Any = 1
    dilation_filter_h: Any = 1
    en_transpose: Any = False
    pad_value: Any = 0
    filter_size_w: Any = False
    filter_size_h: Any = False
    f_matrix_ctrl: Any = False


@Api("LoadData2dTransposeParams", "cube/load_data_with_transpose")
@dataclass(slots=True)
class LoadData2dTransposeParams:
    """A line of squares. `start_index` and `src_stride` count squares; the gaps, fractals.

    `dst_gap` lies between the first fractals of two squares, `dst_frac_gap` inside a square.
    """

    start_index: Any = 0
    repeat_times: Any = 1
    src_stride: Any = 0
    dst_gap: Any = 0
    dst_frac_gap: Any = 0
    addr_mode: Any = 0


@Api("LoadData2dTransposeParamsV2", "cube/load_data_with_transpose")
@dataclass(slots=True)
class LoadData2dTransposeParamsV2:
    """A line of squares with every field in fractals, and `src_frac_gap` inside a square."""

    start_index: Any = 0
    repeat_times: Any = 0
    src_stride: Any = 0
    dst_gap: Any = 0
    dst_frac_gap: Any = 0
    src_frac_gap: Any = 0
    addr_mode: Any = 0


@Api("MmadParams", "cube/mmad")
@dataclass(slots=True)
class MmadParams:
    """The sizes of a product, and what it is added to.

    C starts from zero unless `cmatrix_init_val` is false. It then starts from what L0C holds,
    or, with `cmatrix_source`, from the start of the bias table. `is_bias` is the old way to ask
    for what L0C holds. `fm_offset` and the `en_` fields have no effect on these architectures.
    """

    m: Any = 0
    n: Any = 0
    k: Any = 0
    is_bias: Any = None
    fm_offset: Any = None
    en_ssparse: Any = None
    en_winograd_a: Any = None
    en_winograd_b: Any = None
    unit_flag: Any = None
    cmatrix_source: Any = None
    cmatrix_init_val: Any = None


@Api("FixpipeParamsV220", "cube/fixpipe")
@dataclass(slots=True)
class FixpipeParamsV220:
    """`nd_num` results of `m_size` by `n_size`, and the conversion on their way out.

    `src_stride` is the rows from one column of fractals to the next, and `src_nd_stride` counts
    fractals. `dst_stride` is the elements between rows, or for Nz output the 32-byte blocks
    between columns. `dst_nd_stride` counts elements.
    """

    n_size: Any
    m_size: Any
    src_stride: Any
    dst_stride: Any
    quant_pre: Any = QuantModes.NoQuant
    deq_scalar: Any = 0
    nd_num: Any = 1
    src_nd_stride: Any = 0
    dst_nd_stride: Any = 0
    relu_en: Any = False
    unit_flag: Any = 0
    is_channel_split: Any = False


@Api("FixpipeParamsArch3510", "cube/fixpipe", extension=True)
@dataclass(slots=True)
class FixpipeParamsArch3510(FixpipeParamsV220):
    """The 3510 form, in which `dst_stride` always counts elements and `src_nd_stride` rows.

    It allows column-major output. A result goes to the UB of Vector core `sub_block_id`, or is
    halved between both: by rows if `dual_dst_ctl` is 1, by columns if it is 2.
    """

    dual_dst_ctl: Any = 0
    sub_block_id: Any = 0


@Api("FixpipeConfig", "cube/fixpipe")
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


@Api("DataCopyCO12DstParams", "cube/fixpipe")
@dataclass(slots=True)
class DataCopyCO12DstParams:
    """Makes `data_copy` a fixpipe of one matrix, scaled by `set_fix_pipe_pre_quant_flag`."""

    n_size: Any
    m_size: Any
    dst_stride: Any
    src_stride: Any
    quant_pre: Any = QuantModes.NoQuant
    relu_pre: Any = 0
    channel_split: Any = False
    nz2nd_en: Any = False
