// The Cube core's two products for each tile: the scores, and the weighted sum of the values.
#pragma once

#include "tiles.h"

class Products {
public:
    __aicore__ inline Products(AscendC::TPipe& pipe, const Tensors& gm,
                               const AttentionTiling& tiling)
        : gm_(gm), depth_(tiling.depth) {
        constexpr uint32_t bytes = TILE_ELEMENTS * sizeof(half);
        pipe.InitBuffer(queryQueue_, 1, bytes);
        pipe.InitBuffer(leftQueue_, 2, bytes);
        pipe.InitBuffer(valueQueue_, 2, bytes);
        pipe.InitBuffer(l0aQueue_, 2, bytes);
        pipe.InitBuffer(l0bQueue_, 2, bytes);
        pipe.InitBuffer(l0cQueue_, 2, TILE_ELEMENTS * sizeof(float));
    }

    // --8<-- [start:stages]
    // scores = K Q^T. The queries stay in L1 for all their tiles.
    __aicore__ inline void Begin(const Tile& tile) {
        if (tile.first) {
            queries_ = FetchQueries(tile);
        }
        auto keys = Fetch(leftQueue_, gm_.k[tile.keyOffset], tile.keys, depth_);
        Load<Operand::A, false>(l0aQueue_, keys, tile.keys, depth_);
        Load<Operand::B, false>(l0bQueue_, queries_, SIDE, depth_);
        leftQueue_.FreeTensor(keys);
        if (tile.last) {
            queryQueue_.FreeTensor(queries_);
        }
        Multiply(gm_.scores[tile.slot * TILE_ELEMENTS], tile.keys, SIDE, depth_);
        AscendC::CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_FIX>(SCORES_READY);
    }

    // products = weights^T V.
    __aicore__ inline void Finish(const Tile& tile) {
        auto values = Fetch(valueQueue_, gm_.v[tile.keyOffset], tile.keys, depth_);
        Load<Operand::B, true>(l0bQueue_, values, tile.keys, depth_);
        valueQueue_.FreeTensor(values);

        AscendC::CrossCoreWaitFlag<WITHIN_AI_CORE, PIPE_MTE2>(WEIGHTS_READY);
        auto weights = Fetch(leftQueue_, gm_.weights[tile.slot * TILE_ELEMENTS], tile.keys, SIDE);
        Load<Operand::A, true>(l0aQueue_, weights, tile.keys, SIDE);
        leftQueue_.FreeTensor(weights);
        Multiply(gm_.products[tile.slot * TILE_ELEMENTS], SIDE, depth_, tile.keys);
        AscendC::CrossCoreSetFlag<WITHIN_AI_CORE, PIPE_FIX>(PRODUCT_READY);
    }
    // --8<-- [end:stages]

private:
    enum class Operand { A, B };
    static constexpr uint16_t FRACTAL_SIDE = 16;
    static constexpr uint16_t FRACTALS_DOWN = SIDE / FRACTAL_SIDE;  // In every matrix in L1.

    __aicore__ static inline uint16_t Fractals(uint32_t size) {
        return (size + FRACTAL_SIDE - 1) / FRACTAL_SIDE;
    }

    __aicore__ static inline void CopyAsNz(const AscendC::LocalTensor<half>& matrix,
                                           const AscendC::GlobalTensor<half>& source, uint16_t rows,
                                           uint16_t columns) {
        const AscendC::Nd2NzParams layout(1, rows, columns, 0, columns, SIDE, 1, 0);
        AscendC::DataCopy(matrix, source, layout);
    }

    template <class Queue>
    __aicore__ inline AscendC::LocalTensor<half> Fetch(Queue& queue,
                                                       const AscendC::GlobalTensor<half>& source,
                                                       uint32_t rows, uint32_t columns) {
        auto matrix = queue.template AllocTensor<half>();
        CopyAsNz(matrix, source, rows, columns);
        queue.EnQue(matrix);
        return queue.template DeQue<half>();
    }

    // A short block is filled up with zero queries, so only the final store sees its real size.
    __aicore__ inline AscendC::LocalTensor<half> FetchQueries(const Tile& tile) {
        auto matrix = queryQueue_.AllocTensor<half>();
        if (tile.queries < SIDE) {
            const uint16_t blocks = SIDE * depth_ * sizeof(half) / 32;
            AscendC::Fill(matrix, AscendC::InitConstValueParams<half>(1, blocks, 0, half(0)));
            AscendC::PipeBarrier<PIPE_MTE2>();
        }
        CopyAsNz(matrix, gm_.q[tile.queryOffset], tile.queries, depth_);
        queryQueue_.EnQue(matrix);
        return queryQueue_.DeQue<half>();
    }

    // Moves a matrix from L1 to L0. It is transposed if the product sums over its rows.
    template <Operand operand, bool transpose, class Queue>
    __aicore__ inline void Load(Queue& queue, const AscendC::LocalTensor<half>& matrix,
                                uint32_t rows, uint32_t columns) {
        const uint16_t down = Fractals(rows);
        const uint16_t across = Fractals(columns);
        auto target = queue.template AllocTensor<half>();
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
        const AscendC::LoadData2DParamsV2 whole(0, 0, down, across, FRACTALS_DOWN,
                                                transpose ? across : down, transpose, 0);
        AscendC::LoadData(target, matrix, whole);
#else
        // Here L0A orders its fractals along K first, and L0B along N first.
        constexpr bool byRows = (operand == Operand::A) != transpose;
        const uint16_t lines = byRows ? down : across;
        AscendC::LoadData2DParams line;
        line.repeatTimes = byRows ? across : down;
        line.srcStride = byRows ? FRACTALS_DOWN : 1;
        line.ifTranspose = transpose;
        const uint32_t lineElements = line.repeatTimes * FRACTAL_SIDE * FRACTAL_SIDE;
        for (uint16_t i = 0; i < lines; ++i) {
            line.startIndex = byRows ? i : i * FRACTALS_DOWN;
            AscendC::LoadData(target[i * lineElements], matrix, line);
        }
#endif
        queue.EnQue(target);
    }

    // Multiplies the operands that were loaded last, and writes m rows of n to GM.
    __aicore__ inline void Multiply(const AscendC::GlobalTensor<float>& result, uint16_t m,
                                    uint16_t n, uint16_t k) {
        const uint16_t paddedM = Fractals(m) * FRACTAL_SIDE;  // Mmad reads one row as a vector.
        auto a = l0aQueue_.DeQue<half>();
        auto b = l0bQueue_.DeQue<half>();
        auto c = l0cQueue_.AllocTensor<float>();
        AscendC::Mmad(c, a, b, AscendC::MmadParams(paddedM, n, k, 0, false, true));
        l0cQueue_.EnQue(c);
        l0aQueue_.FreeTensor(a);
        l0bQueue_.FreeTensor(b);

        c = l0cQueue_.DeQue<float>();
        AscendC::Fixpipe(result, c, AscendC::FixpipeParamsV220(n, m, paddedM, n, false));
        l0cQueue_.FreeTensor(c);
    }

    const Tensors& gm_;
    const uint32_t depth_;
    AscendC::TQue<AscendC::TPosition::A1, 1> leftQueue_;  // Keys and weights in turn.
    AscendC::TQue<AscendC::TPosition::B1, 1> queryQueue_, valueQueue_;
    AscendC::TQue<AscendC::TPosition::A2, 1> l0aQueue_;
    AscendC::TQue<AscendC::TPosition::B2, 1> l0bQueue_;
    AscendC::TQue<AscendC::TPosition::CO1, 1> l0cQueue_;
    AscendC::LocalTensor<half> queries_;
};
