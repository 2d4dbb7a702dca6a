"""The Cube unit's geometry, and the ways in which it differs between architectures."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from ascendkit.hardware.units import BLOCK_BYTES

FRACTAL_ROWS = 16
FRACTAL_BYTES = 512
"""An input fractal is 16 rows of 32 bytes."""

ACCUMULATOR_BYTES = 4
ACCUMULATOR_FRACTAL_BYTES = FRACTAL_ROWS * FRACTAL_ROWS * ACCUMULATOR_BYTES

BIAS_BURST_BYTES = 64
FIXPIPE_BURST_BYTES = 128

MX_GROUP = 32
"""The elements along K that share one scale."""
MX_SCALE_RATIO = 16
"""A matrix at an address of L0A or L0B has its scales at this fraction of that address."""

MAX_ROW_PITCH = 65535
"""The largest distance between rows, in elements, that one ND-to-NZ copy can follow."""


def square_side(itemsize: int) -> int:
    """The side of the smallest square of whole fractals, which a transposing load moves."""
    return max(FRACTAL_ROWS, BLOCK_BYTES // itemsize)


class Feature(Enum):
    """Something that only some Cube units can do. The value names it in a message."""

    BLOCK_LOAD = "load_data with LoadData2DParamsV2"
    IMAGE_BOUNDARY = "set_load_data_boundary"
    FRACTAL_TRANSPOSE_LOAD = "load_data_with_transpose with LoadData2dTransposeParamsV2"
    TRANSPOSE_INTO_L0A = "load_data_with_transpose into L0A"
    COLUMNS_TO_NZ = "data_copy with Dn2NzParams"
    PADDED_INTO_L1 = "data_copy_pad into L1"
    FILL_L0 = "init_const_value into L0A or L0B"
    BFLOAT16_BIAS = "a bfloat16 bias"
    WIDE_FIXPIPE = "fixpipe with FixpipeParamsArch3510 or column-major output"
    ACCUMULATORS_TO_L1 = "fixpipe of 32-bit results into L1"
    ROWS_TO_L1 = "fixpipe of a row-major matrix into L1"
    MORE_CONVERSIONS = "a quantisation mode after VREQ8"
    MX = "a product with MX scales"
    SPARSE = "2:4 sparsity"


@dataclass(frozen=True, eq=False)
class CubeSpec:
    """One generation of the Cube unit and of the instructions that feed and drain it."""

    a_is_nz: bool
    """Whether L0A holds its fractals column by column (Nz) and not row by row (Zz)."""
    hf32_fraction_bits: int
    bias_block_bytes: int
    """The unit of `block_len` and `dst_gap` in a copy into the bias table."""
    shifts_before_scaling: bool
    """Whether bits 32 to 36 of a quantisation parameter can shift an int32 result."""
    loads_lines_as_blocks: bool
    """Whether the library turns `LoadData2DParams` into a block load, which reads it otherwise."""
    has_wide_fields: bool
    """Whether ND-to-NZ copies take 40-bit strides, and Fixpipe's strides have the 3510 units."""
    is_bias_keeps_bias: bool
    """Whether `is_bias` also clears `cmatrix_init_val` in a product with a bias operand."""
    lacks: Mapping[Feature, str]
    """The features that it does not have, each with what to do instead."""


CUBE_2201 = CubeSpec(
    a_is_nz=False,
    hf32_fraction_bits=11,
    bias_block_bytes=64,
    shifts_before_scaling=True,
    loads_lines_as_blocks=False,
    has_wide_fields=False,
    is_bias_keeps_bias=False,
    lacks={
        Feature.BLOCK_LOAD: "use LoadData3DParamsV2, or LoadData2DParams for each row of fractals",
        Feature.FRACTAL_TRANSPOSE_LOAD: "use LoadData2dTransposeParams",
        Feature.BFLOAT16_BIAS: "pass the bias as float32",
        Feature.WIDE_FIXPIPE: "use FixpipeParamsV220",
        Feature.ACCUMULATORS_TO_L1: "convert to a 16-bit or 8-bit type, or go through GM",
        Feature.ROWS_TO_L1: "pass FixpipeConfig.cfg_nz",
        Feature.COLUMNS_TO_NZ: "copy with Nd2NzParams, and transpose on the way to L0A or L0B",
        Feature.PADDED_INTO_L1: "use data_copy with Nd2NzParams, which takes rows of any length",
        Feature.MORE_CONVERSIONS: "write the result unconverted, and convert it on a Vector core",
        Feature.MX: "apply the scales on a Vector core, and multiply in float16 or bfloat16",
    },
)

CUBE_3510 = CubeSpec(
    a_is_nz=True,
    hf32_fraction_bits=10,
    bias_block_bytes=32,
    shifts_before_scaling=False,
    loads_lines_as_blocks=True,
    has_wide_fields=True,
    is_bias_keeps_bias=True,
    lacks={
        Feature.IMAGE_BOUNDARY: "load the two parts of the ring with a call each",
        Feature.TRANSPOSE_INTO_L0A: "use load_data with LoadData2DParamsV2 and if_transpose",
        Feature.FILL_L0: "fill L1, then move it with load_data",
        Feature.SPARSE: "expand the 2:4 matrix and use load_data and mmad",
    },
)
