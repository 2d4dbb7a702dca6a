// The classes that search for a Matmul's tiling, on the host.
#pragma once

// The vendor's header brings these in, and programs rely on it.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <vector>

#include "ascendkit/host/platform.h"
#include "ascendkit/matmul/cube_tiling.h"
#include "ascendkit/generated/matmul_tiling.h"

namespace optiling {

class TCubeTiling {
public:
    ASCENDKIT_CUBE_TILING_ACCESSORS
    size_t GetDataSize() const { return sizeof(fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        std::memcpy(buffer, &fields, std::min(capacity, sizeof(fields)));
    }

    AscendC::tiling::TCubeTiling fields;
};

}  // namespace optiling

namespace matmul_tiling {

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

class MatmulApiTilingBase {
public:
    virtual ~MatmulApiTilingBase() = default;
    ::ascendkit::Object AsObject() const { return object; }
    ASCENDKIT_METHODS_MatmulApiTilingBase
    int64_t GetTiling(optiling::TCubeTiling& tiling) const { return GetTiling(tiling.fields); }
    // The model has no such optimisation, so no tiling is fit for it.
    bool EnableL1BankConflictOptimise() const { return false; }

protected:
    using Platform = platform_ascendc::PlatformAscendC;
    explicit MatmulApiTilingBase(::ascendkit::Object made) : object(made) {}
    void LimitTo(const PlatformInfo& info) {
        SetBufferSpace(info.l1Size, info.l0CSize, info.ubSize);
    }

private:
    ::ascendkit::Object object;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    explicit MatmulApiTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewMatmulTiling(platform.AsObject())) {}
    explicit MatmulApiTiling(const PlatformInfo& info) : MatmulApiTiling() { LimitTo(info); }
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    explicit MultiCoreMatmulTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewMultiCoreTiling(platform.AsObject())) {}
    explicit MultiCoreMatmulTiling(const PlatformInfo& info) : MultiCoreMatmulTiling() {
        LimitTo(info);
    }
    ASCENDKIT_METHODS_MultiCoreMatmulTiling
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    explicit BatchMatmulTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewBatchTiling(platform.AsObject())) {}
    ASCENDKIT_METHODS_BatchMatmulTiling
};

}  // namespace matmul_tiling

#define ASCENDKIT_TMP_BUF_SIZE(name)                                     \
    inline int32_t name##V2(const TCubeTiling& tiling,                   \
                            matmul_tiling::SysTilingTempBufSize& size) { \
        return ::ascendkit::GrowToFit(tiling, size);                     \
    }                                                                    \
    inline int32_t name(const optiling::TCubeTiling& tiling,             \
                        matmul_tiling::SysTilingTempBufSize& size) {     \
        return name##V2(tiling.fields, size);                            \
    }
ASCENDKIT_TMP_BUF_SIZE(MatmulGetTmpBufSize)
ASCENDKIT_TMP_BUF_SIZE(MultiCoreMatmulGetTmpBufSize)
ASCENDKIT_TMP_BUF_SIZE(BatchMatmulGetTmpBufSize)
#undef ASCENDKIT_TMP_BUF_SIZE
