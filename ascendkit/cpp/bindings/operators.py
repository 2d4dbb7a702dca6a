"""The include names and macros that an operator project's build provides."""

from ascendkit.isa.signatures import cpp_headers, cpp_text

ELEMENT_TYPES = {
    "float": ("float32", "DT_FLOAT", 0),
    "half": ("float16", "DT_FLOAT16", 1),
    "int8_t": ("int8", "DT_INT8", 2),
    "int32_t": ("int32", "DT_INT32", 3),
    "uint8_t": ("uint8", "DT_UINT8", 4),
    "int16_t": ("int16", "DT_INT16", 6),
    "uint16_t": ("uint16", "DT_UINT16", 7),
    "uint32_t": ("uint32", "DT_UINT32", 8),
    "int64_t": ("int64", "DT_INT64", 9),
    "uint64_t": ("uint64", "DT_UINT64", 10),
    "double": ("float64", "DT_DOUBLE", 11),
    "bool": ("bool", "DT_BOOL", 12),
    "bfloat16_t": ("bfloat16", "DT_BF16", 27),
    "int4b_t": ("int4", "DT_INT4", 29),
    "hifloat8_t": ("hifloat8", "DT_HIFLOAT8", 34),
    "fp8_e5m2_t": ("float8_e5m2", "DT_FLOAT8_E5M2", 35),
    "fp8_e4m3fn_t": ("float8_e4m3fn", "DT_FLOAT8_E4M3FN", 36),
    "fp8_e8m0_t": ("float8_e8m0fnu", "DT_FLOAT8_E8M0", 37),
    "fp4x2_e2m1_t": ("float4_e2m1", "DT_FLOAT4_E2M1", 40),
    "fp4x2_e1m2_t": ("float4_e1m2", "DT_FLOAT4_E1M2", 41),
}
"""For each C++ type: its name in Python, and the framework's macro with its value."""
_FORMATS = {"FORMAT_NCHW": 0, "FORMAT_NHWC": 1, "FORMAT_ND": 2, "FORMAT_FRACTAL_NZ": 29}

cpp_headers(
    "register/tilingdata_base.h",
    "tiling/tiling_api.h",
    include="ascendkit/host/tiling_definitions.h",
)
cpp_headers("tiling/tiling_api.h", include="securec.h")
cpp_headers("ascendc/host_api/tiling/template_argument.h", "kernel_event.h")
# The host's `ge::DataType` has members of the same names, so these are for an operator's kernel.
cpp_text(
    "#ifdef ASCENDKIT_LOADED\n"
    + "".join(f"#define {macro} {value}\n" for _, macro, value in ELEMENT_TYPES.values())
    + "".join(f"#define {macro} {value}\n" for macro, value in _FORMATS.items())
    + "#endif",
    namespace="",
)
