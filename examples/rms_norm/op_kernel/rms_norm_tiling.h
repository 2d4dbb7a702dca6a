// What the host tells the kernel about one call.
#pragma once

#include <cstdint>

// --8<-- [start:tiling]
#define KEY_NARROW 1  // Several rows make a tile.
#define KEY_WIDE 2    // One row makes one or more tiles.

struct RmsNormTilingData {
    uint64_t rows;
    uint64_t width;
    uint32_t tileRows;
    uint32_t tileColumns;  // A multiple of 16, so that each row in UB starts on a 32-byte block.
    float inverseWidth;
    float epsilon;
    uint32_t addsResidual;
    uint32_t storesSum;
};
// --8<-- [end:tiling]
