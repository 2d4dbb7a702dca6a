// RMS normalisation with a fused residual add: y = s / sqrt(mean(s * s) + epsilon) * gamma,
// where s = x + residual. DTYPE_X is half or bfloat16_t.
#include "kernel_operator.h"
#include "rms_norm_tiles.h"
#include "rms_norm_tiling.h"

// --8<-- [start:narrow]
// Each instruction takes up to 64 columns of all the tile's rows, with a repeat for each row.
template <class T>
__aicore__ inline void NormaliseNarrowRows(Tiles<T>& ub, const RmsNormTilingData& tiling,
                                           uint64_t firstRow, uint64_t endRow) {
    const uint32_t width = tiling.width;
    const uint32_t pitch = tiling.tileColumns;
    const uint8_t stride = pitch / BLOCK;
    const AscendC::BinaryRepeatParams rowByRow(1, 1, 1, stride, stride, stride);
    const AscendC::BinaryRepeatParams withOneRow(1, 1, 1, stride, stride, 0);
    const AscendC::BinaryRepeatParams withOneBlockEach(1, 1, 0, stride, stride, 1);

    ub.LoadWeights(0, width);
    for (uint64_t row = firstRow; row < endRow; row += tiling.tileRows) {
        const uint32_t rows = Smaller<uint64_t>(tiling.tileRows, endRow - row);
        const Tile tile{row * width, rows, width};
        ub.LoadValues(tile);
        ub.Square(tile);
        for (uint32_t column = LANES; column < pitch; column += LANES) {
            const uint32_t lanes = Smaller(LANES, pitch - column);
            AscendC::Add(ub.squares, ub.squares[column], ub.squares, lanes, rows, rowByRow);
            AscendC::PipeBarrier<PIPE_V>();
        }
        AscendC::ReduceRepeat<AscendC::ReduceType::SUM>(ub.totals, ub.squares,
                                                        Smaller(LANES, pitch), rows, 1, 1, stride);
        AscendC::PipeBarrier<PIPE_V>();
        ub.ScalesFromTotals(rows);

        for (uint32_t column = 0; column < pitch; column += LANES) {
            const auto part = ub.values[column];
            const uint32_t lanes = Smaller(LANES, pitch - column);
            AscendC::Mul(part, part, ub.scales, lanes, rows, withOneBlockEach);
        }
        AscendC::PipeBarrier<PIPE_V>();
        for (uint32_t column = 0; column < pitch; column += LANES) {
            const auto part = ub.values[column];
            const uint32_t lanes = Smaller(LANES, pitch - column);
            AscendC::Mul(part, part, ub.weights[column], lanes, rows, withOneRow);
        }
        AscendC::PipeBarrier<PIPE_V>();
        ub.StoreResult(tile);
    }
}
// --8<-- [end:narrow]

// Adds `count` values into the 64 partial sums.
__aicore__ inline void Accumulate(const AscendC::LocalTensor<float>& partial,
                                  const AscendC::LocalTensor<float>& values, uint32_t count) {
    const uint32_t whole = count / LANES * LANES;
    if (whole > 0) {
        AscendC::Add(partial, values, partial, LANES, count / LANES, {1, 1, 1, 0, BLOCK, 0});
        AscendC::PipeBarrier<PIPE_V>();
    }
    if (whole < count) {
        AscendC::Add(partial, values[whole], partial, count - whole);
        AscendC::PipeBarrier<PIPE_V>();
    }
}

// Multiplies `count` values by the number that fills the block `scale`.
__aicore__ inline void Scale(const AscendC::LocalTensor<float>& values,
                             const AscendC::LocalTensor<float>& scale, uint32_t count) {
    const AscendC::BinaryRepeatParams withOneBlock(1, 1, 0, BLOCK, BLOCK, 0);
    const uint32_t whole = count / LANES * LANES;
    if (whole > 0) {
        AscendC::Mul(values, values, scale, LANES, count / LANES, withOneBlock);
    }
    if (whole < count) {
        AscendC::Mul(values[whole], values[whole], scale, count - whole, 1, withOneBlock);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// --8<-- [start:wide]
// One pass along a row sums its squares, and a second comes back to scale it. The second starts
// with the tile that is still in UB, so a row of one tile is read only once.
template <class T>
__aicore__ inline void NormaliseWideRows(AscendC::TPipe& pipe, Tiles<T>& ub,
                                         const RmsNormTilingData& tiling, uint64_t firstRow,
                                         uint64_t endRow) {
    const auto partial = Tiles<T>::Reserve(pipe, LANES);
    const uint32_t step = tiling.tileColumns;
    const uint64_t parts = (tiling.width + step - 1) / step;
    for (uint64_t row = firstRow; row < endRow; ++row) {
        Tile tile{};
        AscendC::Duplicate(partial, 0.0f, LANES);
        for (uint64_t column = 0; column < tiling.width; column += step) {
            const uint32_t columns = Smaller<uint64_t>(step, tiling.width - column);
            tile = {row * tiling.width + column, 1, columns};
            ub.LoadValues(tile);
            ub.Square(tile);
            Accumulate(partial, ub.squares, tile.Pitch());
        }
        AscendC::ReduceRepeat<AscendC::ReduceType::SUM>(ub.totals, partial, LANES, 1, 1, 1, BLOCK);
        AscendC::PipeBarrier<PIPE_V>();
        ub.ScalesFromTotals(1);

        for (uint64_t part = parts; part-- > 0;) {
            if (part + 1 < parts) {
                tile = {tile.offset - step, 1, step};
                ub.LoadValues(tile);
            }
            if (parts > 1 || row == firstRow) {
                ub.LoadWeights(part * step, tile.columns);
            }
            Scale(ub.values, ub.scales, tile.Pitch());
            AscendC::Mul(ub.values, ub.values, ub.weights, tile.Pitch());
            AscendC::PipeBarrier<PIPE_V>();
            ub.StoreResult(tile);
        }
    }
}
// --8<-- [end:wide]

constexpr int8_t OVERFLOW_BIT = 48;  // Of the control register. When set, floats do not saturate.

// --8<-- [start:entry]
// __global__ __aicore__ marks the function that each core starts in.
extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR residual,
                                               GM_ADDR y, GM_ADDR sum, GM_ADDR workspace,
                                               GM_ADDR tilingData) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(RmsNormTilingData);
    GET_TILING_DATA(tiling, tilingData);

    // The shares differ by at most one row.
    const uint64_t core = AscendC::GetBlockIdx();
    const uint64_t firstRow = tiling.rows * core / AscendC::GetBlockNum();
    const uint64_t endRow = tiling.rows * (core + 1) / AscendC::GetBlockNum();

    AscendC::TPipe pipe;
    // By default, rounding to 16 bits would turn NaN into 0 and so hide it.
    const int64_t overflowMode = AscendC::GetCtrlSpr<OVERFLOW_BIT, OVERFLOW_BIT>();
    AscendC::SetCtrlSpr<OVERFLOW_BIT, OVERFLOW_BIT>(1);

    Tiles<DTYPE_X> ub(pipe, {x, gamma, residual, y, sum}, tiling);
    if (TILING_KEY_IS(KEY_NARROW)) {
        NormaliseNarrowRows(ub, tiling, firstRow, endRow);
    } else if (TILING_KEY_IS(KEY_WIDE)) {
        NormaliseWideRows(pipe, ub, tiling, firstRow, endRow);
    }
    AscendC::SetCtrlSpr<OVERFLOW_BIT, OVERFLOW_BIT>(overflowMode);
}
// --8<-- [end:entry]
