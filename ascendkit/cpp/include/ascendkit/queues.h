// The pipe, its queues and its buffers. Each is made in the model at its first use, which is the
// line that names it: `pipe.InitBuffer(queue, ...)`.
#pragma once

namespace AscendC {
class TPipe;
using TEventID = int8_t;
using QuePosition = TPosition;
}  // namespace AscendC

#include "ascendkit/generated/queues.h"

namespace ascendkit {
inline AscendC::TPipe* currentPipe;

template <class Address, class Length>
BufferPlace Place(const std::tuple<Address, Length>& place) {
    return {static_cast<uint32_t>(std::get<0>(place)), static_cast<uint32_t>(std::get<1>(place))};
}

// A queue's mask is a number, or points to its configuration.
constexpr int32_t MaskOf(int32_t mask) { return mask; }
template <class Config>
constexpr int32_t MaskOf(const Config* config) {
    return config->nd2nz | config->nz2nd << 1 | config->scmBlockGroup << 2;
}

template <auto mask>
void CheckAgainst(uint32_t num, uint32_t len) {
    if constexpr (std::is_pointer_v<decltype(mask)>)
        CheckConfiguration(mask->bufferNumber, mask->bufferLen, num, len);
}

}  // namespace ascendkit

namespace AscendC {

constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen,
                                   uint32_t bufferNumber, uint32_t consumerSize,
                                   const TPosition consumer[], bool enableStaticEvtId,
                                   bool enableLoopQueue) {
    TQueConfig config{nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize};
    for (uint32_t i = 0; i < consumerSize; ++i) config.consumer[i] = consumer[i];
    config.enableStaticEvtId = enableStaticEvtId;
    config.enableLoopQueue = enableLoopQueue;
    return config;
}

// A pool of the kernel's own gives out buffers through these. The model needs no handles.
using TBufHandle = uint8_t*;
#define ASCENDKIT_HANDLE_METHODS                                                                 \
    void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}                                    \
    template <class Pool>                                                                        \
    void InitBufHandle(Pool* bufPool, uint32_t index, TBufHandle, uint32_t addr, uint32_t len) { \
        ::ascendkit::GiveBuffer(AsObject(), bufPool->AsObject(), index, addr, len);              \
    }

#define ASCENDKIT_QUEUE_METHODS                                         \
    ASCENDKIT_HANDLE_METHODS                                            \
    ASCENDKIT_METHODS_TQue                                              \
    static constexpr auto config_ = mask;                               \
    template <class T>                                                  \
    void AllocTensor(LocalTensor<T>& tensor) {                          \
        tensor = ::ascendkit::AllocInPlace<T>(AsObject());              \
    }                                                                   \
    template <class T>                                                  \
    bool EnQue(const LocalTensor<T>& tensor) {                          \
        ::ascendkit::EnQue(AsObject(), tensor);                         \
        return true;                                                    \
    }                                                                   \
    template <TPosition srcUserPos, TPosition dstUserPos, class T>      \
    bool EnQue(const LocalTensor<T>& tensor) {                          \
        ::ascendkit::EnQue(AsObject(), tensor, srcUserPos, dstUserPos); \
        return true;                                                    \
    }

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    ASCENDKIT_OBJECT(::ascendkit::NewQueue(src, dst, depth, ::ascendkit::MaskOf(mask)))
    ASCENDKIT_QUEUE_METHODS
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue {
public:
    ASCENDKIT_OBJECT(::ascendkit::NewQueue(pos, depth))
    ASCENDKIT_QUEUE_METHODS
};

template <TPosition pos = TPosition::LCM>
class TBuf {
public:
    ASCENDKIT_OBJECT(::ascendkit::NewBuffer(pos))
    ASCENDKIT_METHODS_TBuf
    ASCENDKIT_HANDLE_METHODS
};

#define ASCENDKIT_POOL_METHODS                                        \
    template <class Queue>                                            \
    bool InitBuffer(Queue& que, uint8_t num, uint32_t len) {          \
        if constexpr (requires { Queue::config_; })                   \
            ::ascendkit::CheckAgainst<Queue::config_>(num, len);      \
        ::ascendkit::InitBuffer(*this, que, num, len);                \
        return true;                                                  \
    }                                                                 \
    template <TPosition bufPos>                                       \
    bool InitBuffer(TBuf<bufPos>& buf, uint32_t len) {                \
        ::ascendkit::InitBuffer(*this, buf, len);                     \
        return true;                                                  \
    }                                                                 \
    template <class Pool>                                             \
    bool InitBufPool(Pool& bufPool, uint32_t len) {                   \
        ::ascendkit::InitBufPool(*this, bufPool, len, nullptr);       \
        return true;                                                  \
    }                                                                 \
    template <class Pool, class Shared>                               \
    bool InitBufPool(Pool& bufPool, uint32_t len, Shared& shareBuf) { \
        ::ascendkit::InitBufPool(*this, bufPool, len, shareBuf);      \
        return true;                                                  \
    }                                                                 \
    void Reset() { ::ascendkit::Reset(*this); }

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool {
public:
    static constexpr TPosition poolPos = pos;
    ASCENDKIT_OBJECT(::ascendkit::NewPool(pos, bufIDSize))
    ASCENDKIT_POOL_METHODS
};

#define EXTERN_IMPL_BUFPOOL(Pool, position, buffers)                                     \
public:                                                                                  \
    static constexpr ::AscendC::TPosition poolPos = position;                            \
    ASCENDKIT_OBJECT(::ascendkit::NewPool(position, buffers))                            \
    void Init() { ascendkitUsed = ascendkitBuffers = 0; }                                \
    void Reset() {                                                                       \
        ::ascendkit::Reset(*this);                                                       \
        Init();                                                                          \
    }                                                                                    \
    ::AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                      \
    uint32_t GetCurAddr() { return ::ascendkit::PoolStart(AsObject()) + ascendkitUsed; } \
    void SetCurAddr(uint32_t curAddr) { ascendkitUsed += curAddr - GetCurAddr(); }       \
    uint8_t GetCurBufSize() { return ascendkitBuffers; }                                 \
    void SetCurBufSize(uint8_t curBufSize) { ascendkitBuffers = curBufSize; }            \
                                                                                         \
private:                                                                                 \
    uint32_t ascendkitUsed = 0, ascendkitBuffers = 0

class TPipe {
public:
    ASCENDKIT_OBJECT(::ascendkit::NewPipe())
    ASCENDKIT_POOL_METHODS
    ASCENDKIT_METHODS_TPipe

    TPipe() {
        if (::ascendkit::OnCore()) AsObject();
        ::ascendkit::currentPipe = this;
    }
    ~TPipe() {
        if (::ascendkit::currentPipe != this) return;
        if (::ascendkit::OnCore()) ::ascendkit::EndOfScope(*this);
        ::ascendkit::currentPipe = nullptr;
    }
    void Init() {
        ::ascendkit::InitPipe(*this);
        ::ascendkit::currentPipe = this;
    }
    void Destroy() {
        ::ascendkit::DestroyPipe(*this);
        ::ascendkit::currentPipe = nullptr;
    }
    void DestroyWithoutPipeAll() {
        ::ascendkit::DestroyWithoutBarrier(*this);
        ::ascendkit::currentPipe = nullptr;
    }
    // Each place is the address and the length of one buffer.
    template <class Queue, class Address, class Length, class... Places>
    bool InitBuffer(Queue& que, const Std::tuple<Address, Length>& first, const Places&... others) {
        ::ascendkit::InitBufferAt(que, ::ascendkit::Place(first), ::ascendkit::Place(others)...);
        return true;
    }
};

template <class T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& pop) {
    pop = ::ascendkit::Spare<T>(pos);
    return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    if (!::ascendkit::currentPipe) ::ascendkit::RequirePipe();
    return ::ascendkit::currentPipe;
}

namespace AscendC {
using ::GetTPipePtr;
}
