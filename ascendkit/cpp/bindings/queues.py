"""What `queues.h` asks of the model."""

from types import SimpleNamespace
from typing import Any

from ascendkit.cpp.contexts import running_context
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.enums import TPosition
from ascendkit.isa.memory.allocation import Allocations, local_space, place
from ascendkit.isa.memory.pools import (
    TBuf,
    TBufPool,
    TPipe,
    check_configuration,
    destroy_without_barrier,
    get_tpipe_ptr,
    init_buffer_at,
)
from ascendkit.isa.memory.queues import TQue, TQueBind
from ascendkit.isa.memory.tensors import LocalTensor
from ascendkit.isa.signatures import cpp, cpp_struct

_QUEUES: dict[str, Any] = {"header": "queues"}
_INTERNAL: dict[str, Any] = {"namespace": "ascendkit", **_QUEUES}


def _alloc_in_place(queue: TQueBind, dtype: DataType) -> LocalTensor:
    tensor = LocalTensor(dtype)
    queue.alloc_tensor(tensor)
    return tensor


def _end_of_scope(pipe: TPipe) -> None:
    """Destroy the pipe before the core's next call. The kernel's end needs no barrier."""
    core = running_context().core
    site, usual = core.site, core.locate

    def destroy() -> None:
        core.locate, later, core.site = usual, core.site, site
        pipe.destroy()
        core.site = later

    core.locate = destroy


def _spare(pos: TPosition, dtype: DataType) -> LocalTensor:
    """All of a memory after the buffers that the TPipe has given out."""
    core, space = running_context().core, local_space(pos)
    start, end = core.state(Allocations).next_free[space], core.architecture.memories[space].usable
    buffer = place(core, space, start, max(end - start, 0), "the stack buffer")
    return LocalTensor()._bind(buffer, dtype)


cpp_struct(
    SimpleNamespace,
    """struct TQueConfig {
        bool nd2nz, nz2nd, scmBlockGroup;
        uint32_t bufferLen, bufferNumber, consumerSize;
        TPosition consumer[8];
        bool enableStaticEvtId, enableLoopQueue;
    }""",
    **_QUEUES,
)
cpp(TQue, "Object NewQueue(TPosition pos, int32_t depth);", **_INTERNAL)
cpp(
    TQueBind,
    "Object NewQueue(TPosition src, TPosition dst, int32_t depth, int32_t mask);",
    **_INTERNAL,
)
cpp(TBuf, "Object NewBuffer(TPosition pos);", **_INTERNAL)
cpp(TBufPool, "Object NewPool(TPosition pos, uint32_t size);", **_INTERNAL)
cpp(TPipe, "Object NewPipe();", **_INTERNAL)
cpp(get_tpipe_ptr, "bool RequirePipe();", **_INTERNAL)
cpp(_spare, "<T> LocalTensor<T> Spare(TPosition pos) => (pos, T);", **_INTERNAL)
cpp(_alloc_in_place, "<T> LocalTensor<T> AllocInPlace(Object queue) => (queue, T);", **_INTERNAL)
cpp(
    TQueBind.enque,
    """
    <T> void EnQue(Object queue, Local<T> tensor);
    <T> void EnQue(Object queue, Local<T> tensor, TPosition src, TPosition dst);
    """,
    **_INTERNAL,
)
cpp(
    TPipe.init_buffer,
    """
    <Pool, Queue> void InitBuffer(const Pool& pool, const Queue& que, uint8_t num, uint32_t len);
    <Pool, Buffer> void InitBuffer(const Pool& pool, const Buffer& buf, uint32_t len);
    <Pool, Inner, Shared> void InitBufPool(const Pool& pool, const Inner& inner, uint32_t len,
        const Shared& shared) => pool.init_buf_pool(inner, len, shared);
    <Pool> void Reset(const Pool& pool) => pool.reset();
    <Pipe> void InitPipe(const Pipe& pipe) => pipe.init();
    <Pipe> void DestroyPipe(const Pipe& pipe) => pipe.destroy();
    <Pipe> void EndOfScope(const Pipe& pipe) => end_of_scope(pipe);
    """,
    **_INTERNAL,
    end_of_scope=_end_of_scope,
)

cpp(
    check_configuration,
    "void CheckConfiguration(uint32_t buffers, uint32_t size, uint32_t num, uint32_t len);",
    **_INTERNAL,
)
cpp(destroy_without_barrier, "<Pipe> void DestroyWithoutBarrier(const Pipe& pipe);", **_INTERNAL)
cpp_struct(
    lambda start, size: (start, size), "struct BufferPlace { uint32_t start, size; }", **_INTERNAL
)
cpp(
    init_buffer_at,
    """<Queue, typename... Places> void InitBufferAt(const Queue& que, Places... places)
        => (que, places);""",
    **_INTERNAL,
)

cpp(TQueBind.alloc_tensor, "<T> LocalTensor<T> TQue::AllocTensor() => (self, T);", **_QUEUES)
cpp(
    TQueBind.deque,
    """
    <T> LocalTensor<T> TQue::DeQue() => (self, T);
    <T> void TQue::DeQue(LocalTensor<T>& tensor) => (self, tensor);
    <TPosition srcUserPos, TPosition dstUserPos, T> LocalTensor<T> TQue::DeQue()
        => (self, T, srcUserPos, dstUserPos);
    """,
    **_QUEUES,
)
cpp(TQueBind.free_tensor, "<T> void TQue::FreeTensor(Local<T> tensor);", **_QUEUES)
cpp(TQueBind.free_all_event, "void TQue::FreeAllEvent();", **_QUEUES)
cpp(TQueBind.vacant_in_que, "bool TQue::VacantInQue();", **_QUEUES)
cpp(TQueBind.has_tensor_in_que, "bool TQue::HasTensorInQue();", **_QUEUES)
cpp(TQueBind.get_tensor_count_in_que, "int32_t TQue::GetTensorCountInQue();", **_QUEUES)
cpp(TQueBind.has_idle_buffer, "bool TQue::HasIdleBuffer();", **_QUEUES)

cpp(
    TBuf.get,
    """
    <T> LocalTensor<T> TBuf::Get() => (self, T);
    <T> LocalTensor<T> TBuf::Get(uint32_t len) => (self, T, len);
    """,
    **_QUEUES,
)
cpp(
    TBuf.get_with_offset,
    """<T> LocalTensor<T> TBuf::GetWithOffset(uint32_t size, uint32_t bufOffset)
        => (self, size, bufOffset, T);""",
    **_QUEUES,
)
cpp(TBuf.alloc_tensor, "<T> LocalTensor<T> TBuf::AllocTensor() => (self, T);", **_QUEUES)
cpp(TBuf.free_tensor, "<T> void TBuf::FreeTensor(Local<T> tensor);", **_QUEUES)

cpp(
    TPipe.alloc_event_id,
    "<HardEvent evt> TEventID TPipe::AllocEventID() => (self, evt);",
    **_QUEUES,
)
cpp(
    TPipe.fetch_event_id,
    """
    <HardEvent evt> TEventID TPipe::FetchEventID() => (self, evt);
    TEventID TPipe::FetchEventID(HardEvent evt);
    """,
    **_QUEUES,
)
cpp(
    TPipe.release_event_id,
    "<HardEvent evt> void TPipe::ReleaseEventID(TEventID id) => (self, id, evt);",
    **_QUEUES,
)
