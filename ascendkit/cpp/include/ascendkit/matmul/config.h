// The types and compile-time settings of a Matmul object. They only describe it: the model checks
// them and acts on them.
#pragma once

#include "ascendkit/matmul/cube_tiling.h"
#include "ascendkit/generated/matmul.h"

constexpr uint32_t SHARED_CO1_BUFFER_SIZE = MatmulConfig{}.sharedCO1BufferSize;

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                       bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                                       bool enUnitFlag = true, bool enableMixDualMaster = false,
                                       BatchOutMode bmmOutMode = SINGLE_BATCH) {
    return {.doNorm = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .batchMode = bmmMode,
            .enableReuse = isMsgReuse,
            .enableUBReuse = true,
            .iterateOrder = iterateOrder,
            .scheduleType = scheduleType,
            .enableMixDualMaster = enableMixDualMaster,
            .bmmOutMode = bmmOutMode};
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                    bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false,
                                    bool enableL1BankConflictOptimise = false) {
    return {.doMultiDataLoad = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .doMTE2Preload = doMTE2Preload,
            .enUnitFlag = enUnitFlag,
            .isPerTensor = isPerTensor,
            .hasAntiQuantOffset = hasAntiQuantOffset,
            .enableReuse = isMsgReuse,
            .enableUBReuse = enableUBReuse,
            .enableL1CacheUB = enableL1CacheUB,
            .enableMixDualMaster = enableMixDualMaster,
            .enableKdimReorderLoad = enableKdimReorderLoad,
            .enableL1BankConflictOptimise = enableL1BankConflictOptimise};
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false,
                                           bool hasAntiQuantOffset = false) {
    MatmulConfig config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ,
                                       isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    return {.doBasicBlock = true,
            .basicM = basicM,
            .basicN = basicN,
            .basicK = basicK,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enUnitFlag = false,
            .batchMode = bmmMode,
            .enableUBReuse = true};
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
    return {.intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .doIBShareNorm = true,
            .batchMode = bmmMode,
            .enableUBReuse = true,
            .enableDoubleCache = isDoubleCache};
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig();
constexpr MatmulConfig CFG_MDL = GetMDLConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

// The groups of settings that GetMMConfig takes, in any order.
struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
    constexpr void ApplyTo(MatmulConfig& to) const {
        to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
        to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
    }
};

struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
    constexpr void ApplyTo(MatmulConfig& to) const {
        to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};

struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
    constexpr void ApplyTo(MatmulConfig& to) const {
        to.isNBatch = isNBatch, to.batchMode = batchMode;
        to.isBiasBatch = isBiasBatch, to.bmmOutMode = bmmOutMode;
    }
};

struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
    constexpr void ApplyTo(MatmulConfig& to) const {
        to.intrinsicsCheck = intrinsicsCheck, to.enVecND2NZ = enVecND2NZ;
        to.enableDoubleCache = enableDoubleCache, to.enableL1CacheUB = enableL1CacheUB;
        to.doMTE2Preload = doMTE2Preload, to.iterateOrder = iterateOrder;
        to.scheduleType = scheduleType, to.enableReuse = enableReuse;
        to.enableUBReuse = enableUBReuse, to.isPartialOutput = isPartialOutput;
        to.isA2B2Shared = isA2B2Shared, to.isEnableChannelSplit = isEnableChannelSplit;
        to.enableKdimReorderLoad = enableKdimReorderLoad, to.enableRelu = enableRelu;
        to.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    }
};

struct MatmulBiasParams {
    bool enableSetBias = true;
    constexpr void ApplyTo(MatmulConfig& to) const { to.enableSetBias = enableSetBias; }
};

template <MatmulConfigMode mode, class... Groups>
constexpr MatmulConfig GetMMConfig(const Groups&... groups) {
    MatmulConfig config = mode == MatmulConfigMode::CONFIG_MDL          ? CFG_MDL
                          : mode == MatmulConfigMode::CONFIG_SPECIALMDL ? GetSpecialMDLConfig()
                          : mode == MatmulConfigMode::CONFIG_IBSHARE    ? CFG_IBSHARE_NORM
                                                                        : CFG_NORM;
    (groups.ApplyTo(config), ...);
    return config;
}

namespace AscendC {

using ::BatchMode, ::CubeFormat, ::IterateOrder, ::LayoutMode, ::MatmulConfig, ::ScheduleType;

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false,
          TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class TYPE,
          bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, class TYPE,
          bool ISTRANS = false, TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT,
          bool SCALE_ISTRANS = ISTRANS, TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale
    : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LayoutMode::NONE, false, SRCPOS> {
    static constexpr TPosition scalePosition = SCALE_POSITION, srcScalePos = SCALE_SRCPOS;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_ISTRANS;
};

template <class T>
struct GetMmDstType {
    using Type =
        std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// The steps along K, the depths and the double buffering stay -1. Unless the kernel sets them, the
// model chooses them when the object is registered, by the search that the host's tiling uses.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1Size = -1) {
    MatmulApiStaticTiling tiling{.shareL1Size = l1Size, .cfg = config};
    if (!config.basicM || !config.basicN || !config.basicK) return tiling;
    tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
    tiling.isBias = config.enableSetBias;
    if (!config.singleCoreM || !config.singleCoreN || !config.singleCoreK) return tiling;
    tiling.M = tiling.singleCoreM = config.singleCoreM;
    tiling.N = tiling.singleCoreN = config.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.iterateOrder = 0;
    return tiling;
}

}  // namespace AscendC
