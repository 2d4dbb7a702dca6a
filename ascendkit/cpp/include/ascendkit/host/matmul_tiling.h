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

private:
    ::ascendkit::Object object;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    explicit MatmulApiTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewMatmulTiling(platform.AsObject())) {}
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    explicit MultiCoreMatmulTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewMultiCoreTiling(platform.AsObject())) {}
    ASCENDKIT_METHODS_MultiCoreMatmulTiling
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    explicit BatchMatmulTiling(const Platform& platform = Platform(nullptr))
        : MatmulApiTilingBase(::ascendkit::NewBatchTiling(platform.AsObject())) {}
    ASCENDKIT_METHODS_BatchMatmulTiling
};

}  // namespace matmul_tiling
