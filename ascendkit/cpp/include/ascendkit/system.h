// Kinds of core and of kernel, and the system's workspace.
#pragma once

#include "ascendkit/generated/system.h"

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

#define ASCEND_IS_AIC constexpr(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != ::AscendC::AIV)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
};

// `kernels.py` reads these from the kernel's text.
#define KERNEL_TASK_TYPE_DEFAULT(type) ::ascendkit::TaskType(true, type)
#define KERNEL_TASK_TYPE(key, type) ::ascendkit::TaskType(key, type)

namespace ascendkit {

constexpr void TaskType(uint64_t, KernelMetaType) {}

// The system's workspace, if the kernel has named one. Otherwise the model provides it.
inline uint8_t* namedWorkspace;

}  // namespace ascendkit

namespace AscendC {

constexpr size_t RESERVED_WORKSPACE = 16 << 20;

inline void SetSysWorkspaceForce(GM_ADDR workspace) { ::ascendkit::namedWorkspace = workspace; }

inline void SetSysWorkspace(GM_ADDR workspace) {
    if (!::ascendkit::namedWorkspace) SetSysWorkspaceForce(workspace);
}

inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
    return ::ascendkit::namedWorkspace ? ::ascendkit::namedWorkspace + RESERVED_WORKSPACE
                                       : workspace;
}

}  // namespace AscendC

inline uint8_t* GetSysWorkSpacePtr() {
    uint8_t* named = ::ascendkit::namedWorkspace;
    return named ? named : ::ascendkit::OwnWorkspace();
}

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
