// The classes that order pipes and cores.
#pragma once

#include "ascendkit/generated/group_barrier.h"

namespace AscendC {

template <pipe_t source, pipe_t target>
class TQueSync {
public:
    void SetFlag(int8_t id) { ::set_flag(source, target, id); }
    void WaitFlag(int8_t id) { ::wait_flag(source, target, id); }
};

template <PipeMode mode>
class GroupBarrier {
    GM_ADDR workspace;
    uint32_t arriveSize, waitSize;

public:
    GroupBarrier(GM_ADDR groupWorkspace, uint32_t arriveSizeIn, uint32_t waitSizeIn)
        : workspace(groupWorkspace), arriveSize(arriveSizeIn), waitSize(waitSizeIn) {
        AsObject();
    }
    ASCENDKIT_OBJECT(::ascendkit::NewGroupBarrier(workspace, arriveSize, waitSize, int(mode)))
    ASCENDKIT_METHODS_GroupBarrier
};

}  // namespace AscendC
