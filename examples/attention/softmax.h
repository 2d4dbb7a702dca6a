// A Vector core's work on each tile: the running softmax, and the running output.
//
// Each Vector core takes 64 of a tile's queries. The scores arrive with a row for each key, so one
// repeat is one key and each of its 64 lanes is one query. The maximum and the sum over the keys
// are then elementwise, and a short block of keys only means fewer repeats.
#pragma once

#include "tiles.h"

class OnlineSoftmax {
public:
    __aicore__ inline OnlineSoftmax(AscendC::TPipe& pipe, const Tensors& gm,
                                    const AttentionTiling& tiling)
        : gm_(gm),
          depth_(tiling.depth),
          scale_(tiling.scale),
          firstQuery_(AscendC::GetSubBlockIdx() * LANES) {
        pipe.InitBuffer(inQueue_, 2, SIDE * LANES * sizeof(float));
        pipe.InitBuffer(outQueue_, 2, SIDE * LANES * sizeof(half));
        output_ = Reserve(pipe, LANES * SIDE);
        triangle_ = Reserve(pipe, LANES * LANES);
        spread_ = Reserve(pipe, LANES * BLOCK);
        maximum_ = Reserve(pipe, LANES);
        total_ = Reserve(pipe, LANES);
        decays_ = Reserve(pipe, SLOTS * LANES);
        sums_ = Reserve(pipe, SLOTS * LANES);
        if (tiling.causal) {
            DrawTriangle();
        }
    }

    // --8<-- [start:begin]
    // weights = exp(scale * (scores - the largest score so far)).
    __aicore__ inline void Begin(const Tile& tile) {
        const uint32_t corner = tile.slot * TILE_ELEMENTS + firstQuery_;
        const uint32_t count = tile.keys * LANES;
        const auto decay = decays_[tile.slot * LANES];
        const auto sum = sums_[tile.slot * LANES];

        AscendC::CrossCoreWaitFlag<WITHIN_AI_CORE, PIPE_MTE2>(SCORES_READY);
        auto scores = inQueue_.AllocTensor<float>();
        AscendC::DataCopy(scores, gm_.scores[corner], HalfRows<float>(tile.keys, true));
        inQueue_.EnQue(scores);
        scores = inQueue_.DeQue<float>();

        AscendC::Muls(scores, scores, scale_, count);
        AscendC::Duplicate(sum, 0.0f, LANES);
        if (tile.first) {
            AscendC::Duplicate(maximum_, HIDDEN, LANES);
        }
        AscendC::PipeBarrier<PIPE_V>();
        if (tile.diagonal) {
            HideLaterKeys(scores, tile.keys);
        }
        AscendC::Adds(decay, maximum_, 0.0f, LANES);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Max(maximum_, scores, maximum_, LANES, tile.keys, IntoOneRow());
        AscendC::PipeBarrier<PIPE_V>();

        // What earlier tiles gave must decay by exp(old maximum - new maximum).
        AscendC::Sub(scores, scores, maximum_, LANES, tile.keys, WithOneRow());
        AscendC::Sub(decay, decay, maximum_, LANES);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Exp(scores, scores, count);
        AscendC::Exp(decay, decay, LANES);
        AscendC::PipeBarrier<PIPE_V>();

        auto weights = outQueue_.AllocTensor<half>();
        AscendC::Cast(weights, scores, AscendC::RoundMode::CAST_RINT, count);
        outQueue_.EnQue(weights);
        AscendC::Add(sum, scores, sum, LANES, tile.keys, IntoOneRow());
        AscendC::PipeBarrier<PIPE_V>();
        inQueue_.FreeTensor(scores);

        weights = outQueue_.DeQue<half>();
        AscendC::DataCopy(gm_.weights[corner], weights, HalfRows<half>(tile.keys, false));
        outQueue_.FreeTensor(weights);
        AscendC::CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_MTE3>(WEIGHTS_READY);
    }
    // --8<-- [end:begin]

    // output = decay * output + product, and the same for the total of the weights.
    __aicore__ inline void Finish(const Tile& tile) {
        const uint32_t count = LANES * depth_;
        const auto decay = decays_[tile.slot * LANES];
        if (tile.first) {
            AscendC::Duplicate(output_, 0.0f, count);
            AscendC::Duplicate(total_, 0.0f, LANES);
        } else {
            ScaleOutput(decay);
            AscendC::Mul(total_, total_, decay, LANES);
        }
        AscendC::PipeBarrier<PIPE_V>();

        AscendC::CrossCoreWaitFlag<WITHIN_AI_CORE, PIPE_MTE2>(PRODUCT_READY);
        auto product = inQueue_.AllocTensor<float>();
        const uint32_t start = tile.slot * TILE_ELEMENTS + firstQuery_ * depth_;
        AscendC::DataCopy(product, gm_.products[start], count);
        inQueue_.EnQue(product);
        product = inQueue_.DeQue<float>();
        AscendC::Add(output_, output_, product, count);
        AscendC::Add(total_, total_, sums_[tile.slot * LANES], LANES);
        AscendC::PipeBarrier<PIPE_V>();
        inQueue_.FreeTensor(product);

        if (tile.last && firstQuery_ < tile.queries) {
            StoreOutput(tile);
        }
    }

private:
    static constexpr uint32_t LANES = SIDE / 2;  // The floats of one repeat.
    static constexpr uint32_t BLOCK = 8;         // The floats of one 32-byte block.
    static constexpr uint8_t ROW_BLOCKS = LANES / BLOCK;
    static constexpr float HIDDEN = -1e30f;  // Below any score, yet finite: inf - inf is NaN.

    // With a repeat stride of 0, every repeat uses the same row.
    __aicore__ static inline AscendC::BinaryRepeatParams WithOneRow() {
        return {1, 1, 1, ROW_BLOCKS, ROW_BLOCKS, 0};
    }
    __aicore__ static inline AscendC::BinaryRepeatParams IntoOneRow() {
        return {1, 1, 1, 0, ROW_BLOCKS, 0};
    }

    // This core's half of each row of a tile in GM. The other core's half lies between them.
    template <class T>
    __aicore__ static inline AscendC::DataCopyParams HalfRows(uint16_t rows, bool fromGm) {
        constexpr uint16_t blocks = LANES * sizeof(T) / 32;
        return AscendC::DataCopyParams(rows, blocks, fromGm ? blocks : 0, fromGm ? 0 : blocks);
    }

    __aicore__ static inline AscendC::LocalTensor<float> Reserve(AscendC::TPipe& pipe,
                                                                 uint32_t count) {
        AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, count * sizeof(float));
        return buffer.Get<float>();
    }

    // Row r hides its key from the r queries that come before it.
    __aicore__ inline void DrawTriangle() {
        AscendC::Duplicate(triangle_, 0.0f, LANES * LANES);
        AscendC::PipeBarrier<PIPE_V>();
        for (uint32_t row = 1; row < LANES; ++row) {
            AscendC::Duplicate(triangle_[row * LANES], HIDDEN, row);
        }
    }

    __aicore__ inline void HideLaterKeys(const AscendC::LocalTensor<float>& scores, uint32_t keys) {
        const uint32_t pastQueries = firstQuery_ + LANES;
        if (keys > firstQuery_) {
            const auto square = scores[firstQuery_ * LANES];
            const uint32_t rows = Smaller(keys, pastQueries) - firstQuery_;
            AscendC::Add(square, square, triangle_, rows * LANES);
        }
        if (keys > pastQueries) {
            AscendC::Duplicate(scores[pastQueries * LANES], HIDDEN, (keys - pastQueries) * LANES);
        }
    }

    // Multiplies each query's row of the output by its factor, which Brcb spreads over a block.
    __aicore__ inline void ScaleOutput(const AscendC::LocalTensor<float>& factors) {
        AscendC::Brcb(spread_, factors, LANES / BLOCK, {1, BLOCK});
        AscendC::PipeBarrier<PIPE_V>();
        const uint8_t pitch = depth_ / BLOCK;
        const AscendC::BinaryRepeatParams byRows(1, 1, 0, pitch, pitch, 1);
        for (uint32_t column = 0; column < depth_; column += LANES) {
            AscendC::Mul(output_[column], output_[column], spread_, LANES, LANES, byRows);
        }
    }

    __aicore__ inline void StoreOutput(const Tile& tile) {
        AscendC::Duplicate(spread_, 1.0f, LANES);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(total_, spread_, total_, LANES);
        AscendC::PipeBarrier<PIPE_V>();
        ScaleOutput(total_);
        AscendC::PipeBarrier<PIPE_V>();

        const uint32_t count = Smaller(LANES, tile.queries - firstQuery_) * depth_;
        auto rounded = outQueue_.AllocTensor<half>();
        AscendC::Cast(rounded, output_, AscendC::RoundMode::CAST_RINT, count);
        AscendC::PipeBarrier<PIPE_V>();
        outQueue_.EnQue(rounded);
        rounded = outQueue_.DeQue<half>();
        AscendC::DataCopy(gm_.out[tile.queryOffset + firstQuery_ * depth_], rounded, count);
        outQueue_.FreeTensor(rounded);
    }

    const Tensors& gm_;
    const uint32_t depth_;
    const float scale_;
    const uint32_t firstQuery_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> inQueue_;    // Scores and products in turn.
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> outQueue_;  // Weights, and the finished output.
    AscendC::LocalTensor<float> output_, triangle_, spread_;
    AscendC::LocalTensor<float> maximum_, total_;  // One value for each query.
    AscendC::LocalTensor<float> decays_, sums_;    // The same for each slot, from Begin to Finish.
};
