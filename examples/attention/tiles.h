// What the Cube core and its two Vector cores agree on: the tiles, their order and their hand-over.
#pragma once

#include "kernel_operator.h"

struct AttentionTiling {
    uint32_t heads;
    uint32_t length;
    uint32_t depth;  // 64 or 128.
    uint32_t causal;
    uint32_t lookAhead;  // How many tiles the scores may run ahead of the output.
    float scale;
};

constexpr uint32_t SIDE = 128;  // A tile is this many queries by at most this many keys.
constexpr uint32_t TILE_ELEMENTS = SIDE * SIDE;
constexpr uint32_t SLOTS = 3;  // Tiles in flight, so lookAhead is at most 2.

// --8<-- [start:flags]
// Flags between the cores. None says that a slot is free again: whoever refills a slot has by then
// waited for a flag that the slot's reader set after it had read it.
constexpr uint8_t WITHIN_AI_CORE = 2;
constexpr uint16_t SCORES_READY = 0;
constexpr uint16_t WEIGHTS_READY = 1;
constexpr uint16_t PRODUCT_READY = 2;
// --8<-- [end:flags]

// The arguments, and this AI Core's slots in GM, through which the cores pass their tiles.
struct Tensors {
    AscendC::GlobalTensor<half> q, k, v, out;
    AscendC::GlobalTensor<float> scores;    // Keys by queries.
    AscendC::GlobalTensor<half> weights;    // Keys by queries.
    AscendC::GlobalTensor<float> products;  // Queries by depth.
};

__aicore__ inline uint32_t Smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

struct Tile {
    uint64_t queryOffset;  // Of the first query, in q and in the output.
    uint64_t keyOffset;    // Of the first key, in k and in v.
    uint32_t queries;
    uint32_t keys;
    uint32_t slot;
    bool first;  // Of the tiles of these queries.
    bool last;
    bool diagonal;  // Whether some of its keys come after some of its queries and must be hidden.
};

// The tiles of one AI Core, in order. A task is one block of queries with all its keys.
class TileWalk {
public:
    __aicore__ inline TileWalk(const AttentionTiling& tiling, uint32_t core)
        : tiling_(tiling), blocks_((tiling.length + SIDE - 1) / SIDE), core_(core) {
        StartTask();
    }

    __aicore__ inline bool Done() const { return task_ >= tiling_.heads * blocks_; }

    __aicore__ inline Tile Next() {
        const uint64_t headStart = static_cast<uint64_t>(head_) * tiling_.length;
        Tile tile;
        tile.queryOffset = (headStart + queryBlock_ * SIDE) * tiling_.depth;
        tile.keyOffset = (headStart + keyBlock_ * SIDE) * tiling_.depth;
        tile.queries = Smaller(SIDE, tiling_.length - queryBlock_ * SIDE);
        tile.keys = Smaller(SIDE, tiling_.length - keyBlock_ * SIDE);
        tile.slot = tiles_++ % (tiling_.lookAhead + 1);
        tile.diagonal = tiling_.causal && keyBlock_ == queryBlock_;
        tile.first = keyBlock_ == 0;
        tile.last = tile.diagonal || keyBlock_ + 1 == blocks_;
        ++keyBlock_;
        if (tile.last) {
            ++round_;
            StartTask();
        }
        return tile;
    }

private:
    // Later queries have more causal work. Dealing those first, to the cores forwards and then
    // backwards, evens out the shares.
    __aicore__ inline void StartTask() {
        const uint32_t cores = AscendC::GetBlockNum();
        task_ = round_ * cores + (round_ % 2 == 0 ? core_ : cores - 1 - core_);
        head_ = task_ % tiling_.heads;
        queryBlock_ = blocks_ - 1 - task_ / tiling_.heads;
        keyBlock_ = 0;
    }

    const AttentionTiling& tiling_;
    const uint32_t blocks_;
    const uint32_t core_;
    uint32_t round_ = 0, tiles_ = 0;
    uint32_t task_, head_, queryBlock_, keyBlock_;
};
