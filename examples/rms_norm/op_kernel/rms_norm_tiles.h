// The steps that narrow and wide rows share: tiles in and out of UB, and the scale of each row.
#pragma once

#include "kernel_operator.h"
#include "rms_norm_tiling.h"

constexpr uint32_t BLOCK = 8;   // The floats of one 32-byte block.
constexpr uint32_t LANES = 64;  // The floats of one repeat.

template <class T>
__aicore__ inline T Smaller(T a, T b) {
    return a < b ? a : b;
}

struct Arguments {
    GM_ADDR x;
    GM_ADDR gamma;
    GM_ADDR residual;
    GM_ADDR y;
    GM_ADDR sum;
};

// Either whole rows, or a part of one row: both are contiguous in GM.
struct Tile {
    uint64_t offset;
    uint32_t rows;
    uint32_t columns;

    // In UB, zeros fill each row up to 32 bytes of the 16-bit type. They add nothing to a sum.
    __aicore__ inline uint32_t Pitch() const { return (columns + 15) / 16 * 16; }
    __aicore__ inline uint32_t Count() const { return rows * Pitch(); }
};

// T is the type in GM. All arithmetic is in float.
template <class T>
class Tiles {
public:
    __aicore__ inline Tiles(AscendC::TPipe& pipe, const Arguments& arguments,
                            const RmsNormTilingData& tiling)
        : tiling_(tiling) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(arguments.x));
        gamma_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(arguments.gamma));
        residual_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(arguments.residual));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(arguments.y));
        sum_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(arguments.sum));

        const uint32_t elements = tiling.tileRows * tiling.tileColumns;
        const uint32_t paddedRows = (tiling.tileRows + BLOCK - 1) / BLOCK * BLOCK;
        pipe.InitBuffer(inQueue_, 3, elements * sizeof(T));
        pipe.InitBuffer(outQueue_, 2, elements * sizeof(T));
        values = Reserve(pipe, elements);
        squares = Reserve(pipe, elements);
        weights = Reserve(pipe, tiling.tileColumns);
        totals = Reserve(pipe, paddedRows);
        scales = Reserve(pipe, paddedRows * BLOCK);
    }

    __aicore__ static inline AscendC::LocalTensor<float> Reserve(AscendC::TPipe& pipe,
                                                                 uint32_t count) {
        AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, count * sizeof(float));
        return buffer.Get<float>();
    }

    // weights = a part of gamma.
    __aicore__ inline void LoadWeights(uint64_t column, uint32_t columns) {
        Load(weights, gamma_, {column, 1, columns});
    }

    // values = x + residual.
    __aicore__ inline void LoadValues(const Tile& tile) {
        Load(values, x_, tile);
        if (tiling_.addsResidual) {
            Load(squares, residual_, tile);
            AscendC::Add(values, values, squares, tile.Count());
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

    // squares = values * values. This is also where the sum leaves, if the caller wants it.
    __aicore__ inline void Square(const Tile& tile) {
        if (tiling_.storesSum) {
            Store(sum_, tile);
        }
        AscendC::Mul(squares, values, values, tile.Count());
        AscendC::PipeBarrier<PIPE_V>();
    }

    // --8<-- [start:scales]
    // Gives each row a block of scales, all 1 / sqrt(total / width + epsilon). Rsqrt would be one
    // instruction, but it is too inexact on a device.
    __aicore__ inline void ScalesFromTotals(uint32_t rows) {
        AscendC::Muls(totals, totals, tiling_.inverseWidth, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Adds(totals, totals, tiling_.epsilon, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Sqrt(totals, totals, rows);
        AscendC::Duplicate(scales, 1.0f, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(totals, scales, totals, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Brcb(scales, totals, (rows + BLOCK - 1) / BLOCK, {1, BLOCK});
        AscendC::PipeBarrier<PIPE_V>();
    }
    // --8<-- [end:scales]

    __aicore__ inline void StoreResult(const Tile& tile) { Store(y_, tile); }

    AscendC::LocalTensor<float> values, squares, weights;
    AscendC::LocalTensor<float> totals;  // The sum of the squares of each row.
    AscendC::LocalTensor<float> scales;

private:
    __aicore__ static inline AscendC::DataCopyExtParams RowsOf(const Tile& tile) {
        return AscendC::DataCopyExtParams(tile.rows, tile.columns * sizeof(T), 0, 0, 0);
    }

    __aicore__ inline void Load(const AscendC::LocalTensor<float>& target,
                                const AscendC::GlobalTensor<T>& source, const Tile& tile) {
        const AscendC::DataCopyPadExtParams<T> zeros(true, 0, tile.Pitch() - tile.columns, 0);
        auto stored = inQueue_.template AllocTensor<T>();
        AscendC::DataCopyPad(stored, source[tile.offset], RowsOf(tile), zeros);
        inQueue_.EnQue(stored);
        stored = inQueue_.template DeQue<T>();
        AscendC::Cast(target, stored, AscendC::RoundMode::CAST_NONE, tile.Count());
        AscendC::PipeBarrier<PIPE_V>();
        inQueue_.FreeTensor(stored);
    }

    __aicore__ inline void Store(const AscendC::GlobalTensor<T>& target, const Tile& tile) {
        auto rounded = outQueue_.template AllocTensor<T>();
        AscendC::Cast(rounded, values, AscendC::RoundMode::CAST_RINT, tile.Count());
        AscendC::PipeBarrier<PIPE_V>();
        outQueue_.EnQue(rounded);
        rounded = outQueue_.template DeQue<T>();
        AscendC::DataCopyPad(target[tile.offset], rounded, RowsOf(tile));
        outQueue_.FreeTensor(rounded);
    }

    const RmsNormTilingData& tiling_;
    AscendC::GlobalTensor<T> x_, gamma_, residual_, y_, sum_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueue_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue_;
};
