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

// Fills a workspace through the UB that the TPipe has left. Nothing waits for the stores.
template <class T>
void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0) {
    if ASCEND_IS_AIV {
        LocalTensor<T> spare;
        PopStackBuffer<T, TPosition::LCM>(spare);
        uint32_t most = 255 * 32 / sizeof(T),
                 step = spare.GetSize() < most ? spare.GetSize() : most;
        Duplicate(spare, value, step);
        auto id = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
        SetFlag<HardEvent::V_MTE3>(id);
        WaitFlag<HardEvent::V_MTE3>(id);
        for (uint32_t done = 0; step && done < size; done += step) {
            uint32_t bytes = (size - done < step ? size - done : step) * sizeof(T);
            DataCopyPad(gmWorkspaceAddr[done], spare, DataCopyExtParams{1, bytes, 0, 0, 0});
        }
    }
}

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
