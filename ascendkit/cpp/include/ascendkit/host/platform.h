// What a host program can ask about the part.
#pragma once

#include <string>

#include "kernel_operator.h"
#include "ascendkit/generated/platform.h"

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class ReservedSize : uint32_t {
    RESERVED_SIZE_8K = 8 << 10,
    RESERVED_SIZE_16K = 16 << 10,
    RESERVED_SIZE_32K = 32 << 10,
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}
    ASCENDKIT_OBJECT(::ascendkit::NewPlatform(part))
    ASCENDKIT_METHODS_PlatformAscendC
    void ReserveLocalMemory(ReservedSize size) { reserved = static_cast<uint32_t>(size); }

private:
    friend class PlatformAscendCManager;
    std::string part;
    uint32_t reserved = 0;
};

class PlatformAscendCManager {
public:
    // As in the vendor's library, the first call decides the part.
    static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr) {
        static PlatformAscendC platform = Named(customSocVersion);
        return &platform;
    }

private:
    static PlatformAscendC Named(const char* name) {
        PlatformAscendC platform(nullptr);
        platform.part = name ? name : "";
        return platform;
    }
};

}  // namespace platform_ascendc
