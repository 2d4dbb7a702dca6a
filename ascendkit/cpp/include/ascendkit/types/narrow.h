// The 8-bit and 4-bit element types. They only hold codes: `narrow.py` knows their values.
#pragma once

#include "ascendkit/elements.h"

#define ASCENDKIT_CODED(type, model_name, bit_count) \
    struct type {                                    \
        uint8_t bits;                                \
    };                                               \
    ASCENDKIT_ELEMENT(type, model_name, bit_count)

ASCENDKIT_CODED(float8_e4m3_t, "float8_e4m3fn", 8)
ASCENDKIT_CODED(float8_e5m2_t, "float8_e5m2", 8)
ASCENDKIT_CODED(float8_e8m0_t, "float8_e8m0fnu", 8)
ASCENDKIT_CODED(hifloat8_t, "hifloat8", 8)
ASCENDKIT_CODED(float4_e2m1x2_t, "float4_e2m1", 4)
ASCENDKIT_CODED(float4_e1m2x2_t, "float4_e1m2", 4)
ASCENDKIT_CODED(int4x2_t, "int4x2", 8)

using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;

struct int4b_t {
    uint8_t storage;

    int4b_t() = default;
    constexpr int4b_t(int32_t value) : storage(value & 15) {}
    constexpr operator int8_t() const { return ((storage & 15) ^ 8) - 8; }
};
ASCENDKIT_ELEMENT(int4b_t, "int4", 4)

// What L0A and L0B hold in a product with MX scales.
ASCENDKIT_CODED(mx_fp8_e4m3_t, "float8_e4m3fn", 8)
ASCENDKIT_CODED(mx_fp8_e5m2_t, "float8_e5m2", 8)
ASCENDKIT_CODED(mx_fp8_e8m0_t, "float8_e8m0fnu", 8)

namespace AscendC {
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::int4b_t;
using ::mx_fp8_e4m3_t, ::mx_fp8_e5m2_t, ::mx_fp8_e8m0_t;
}  // namespace AscendC

#undef ASCENDKIT_CODED
