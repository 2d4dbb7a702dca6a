"""The calls of `acl/acl.h`."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascendkit.cpp.acl import RUNTIME, CopyKind, Error, RefusedError, Runtime
from ascendkit.device import current_device
from ascendkit.isa.signatures import Out, cpp, cpp_enum, cpp_headers, cpp_text

_ACL: dict[str, Any] = {"namespace": "", "header": "acl"}
_SETTINGS = {
    "aclrtMemMallocPolicy": (
        *("ACL_MEM_MALLOC_HUGE_FIRST", "ACL_MEM_MALLOC_HUGE_ONLY", "ACL_MEM_MALLOC_NORMAL_ONLY"),
        *("ACL_MEM_MALLOC_HUGE_FIRST_P2P", "ACL_MEM_MALLOC_HUGE_ONLY_P2P"),
        "ACL_MEM_MALLOC_NORMAL_ONLY_P2P",
    ),
    "aclrtRunMode": ("ACL_DEVICE", "ACL_HOST"),
    "aclrtMemAttr": ("ACL_DDR_MEM", "ACL_HBM_MEM"),
    "aclrtLastErrLevel": ("ACL_RT_THREAD_LEVEL",),
    "aclrtEventRecordedStatus": (
        "ACL_EVENT_RECORDED_STATUS_NOT_READY",
        "ACL_EVENT_RECORDED_STATUS_COMPLETE",
    ),
    "aclrtStreamStatus": ("ACL_STREAM_STATUS_COMPLETE", "ACL_STREAM_STATUS_NOT_READY"),
}


class _Attribute(IntEnum):
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201


cpp_headers("acl/acl_base.h", "acl/acl_rt.h", "acl.h", include="acl/acl.h")
cpp_enum(CopyKind, "enum aclrtMemcpyKind", **_ACL)
cpp_enum(_Attribute, "enum aclrtDevAttr", **_ACL)
cpp_text(
    "".join(f"enum {name} {{ {', '.join(members)} }};\n" for name, members in _SETTINGS.items())
    + "".join(f"constexpr aclError {error.name} = {error.value};\n" for error in Error)
    + "constexpr aclError ACL_ERROR_NONE = ACL_SUCCESS, ACL_RT_SUCCESS = ACL_SUCCESS;\n"
    + "constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_TIME_LINE = 8;\n"
    + "constexpr uint32_t ACL_STREAM_FAST_LAUNCH = 1, ACL_STREAM_FAST_SYNC = 2;\n",
    **_ACL,
)


def _attempt(method: Callable[..., object], *arguments: Any, **keywords: Any) -> Error:
    runtime = RUNTIME.get(None)
    if runtime is None:
        raise ValueError("only the host of a program can call the ACL runtime")
    try:
        method(runtime, *arguments, **keywords)
    except RefusedError as refusal:
        runtime.last_error, runtime.last_message = refusal.args
        return runtime.last_error
    return Error.ACL_SUCCESS


def _answer(runtime: Runtime, out: Out[Any], value: Any) -> None:
    out.value = value


def _get_device(runtime: Runtime, device: Out[int]) -> None:
    device.value = runtime.require_device()


def _get_context(runtime: Runtime, context: Out[int]) -> None:
    runtime.require_device()
    context.value = runtime.context


def _get_memory(runtime: Runtime, free: Out[int], total: Out[int]) -> None:
    free.value, total.value = runtime.free_bytes, current_device().part.hbm_bytes


def _count_cores(attribute: _Attribute) -> int:
    part = current_device().part
    vectors = attribute is _Attribute.ACL_DEV_ATTR_VECTOR_CORE_NUM
    return part.vector_cores if vectors else part.cube_cores


def _last_error(clear: bool) -> Error:
    runtime = RUNTIME.get()
    error = runtime.last_error
    if clear:
        runtime.last_error = Error.ACL_SUCCESS
    return error


def _out(name: str) -> str:
    return f"`::ascendkit::Out<std::remove_pointer_t<decltype({name})>>{{*{name}}}`"


_NAMES = {
    "acl": Runtime,
    "answer": _answer,
    "get_device": _get_device,
    "get_context": _get_context,
    "get_memory": _get_memory,
    "count_cores": _count_cores,
    "last_error": _last_error,
    "runtime": RUNTIME.get,
    "device": current_device,
}

cpp(
    _attempt,
    f"""
    aclError aclInit(const char* configPath) => (acl.initialise);
    aclError aclFinalize() => (acl.finalise);
    aclError aclrtSetDevice(int32_t deviceId) => (acl.set_device, deviceId);
    aclError aclrtResetDevice(int32_t deviceId) => (acl.reset_device, deviceId);
    aclError aclrtResetDeviceForce(int32_t deviceId) => (acl.reset_device, deviceId);
    aclError aclrtGetDevice(int32_t* deviceId) => (get_device, {_out("deviceId")});
    aclError aclrtGetDeviceCount(uint32_t* count) => (answer, {_out("count")}, 1);
    aclError aclrtGetRunMode(aclrtRunMode* runMode) => (answer, {_out("runMode")}, 1);
    aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value)
        => (answer, {_out("value")}, count_cores(attr));
    const char* aclrtGetSocName() => "Ascend" + device().part.name;
    aclError aclrtSynchronizeDevice() => (acl.synchronise_device);

    aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId)
        => (acl.create_context, {_out("context")}, deviceId);
    aclError aclrtDestroyContext(aclrtContext context) => (acl.destroy_context, context);
    aclError aclrtSetCurrentContext(aclrtContext context) => (acl.use_context, context);
    aclError aclrtGetCurrentContext(aclrtContext* context) => (get_context, {_out("context")});

    aclError aclrtCreateStream(aclrtStream* stream) => (acl.create_stream, {_out("stream")});
    aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag)
        => (acl.create_stream, {_out("stream")});
    aclError aclrtDestroyStream(aclrtStream stream) => (acl.destroy_stream, stream);
    aclError aclrtDestroyStreamForce(aclrtStream stream) => (acl.destroy_stream, stream);
    aclError aclrtSynchronizeStream(aclrtStream stream) => (acl.synchronise_stream, stream);
    aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
        => (acl.synchronise_stream, stream);
    aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
        => (acl.wait_for_event, stream, event);

    aclError aclrtCreateEvent(aclrtEvent* event) => (acl.create_event, {_out("event")});
    aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag)
        => (acl.create_event, {_out("event")});
    aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag)
        => (acl.create_event, {_out("event")});
    aclError aclrtDestroyEvent(aclrtEvent event) => (acl.destroy_event, event);
    aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
        => (acl.record_event, event, stream);
    aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
        => (acl.wait_for_event, stream, event);
    aclError aclrtSynchronizeEvent(aclrtEvent event) => (acl.synchronise_event, event);
    aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end)
        => (acl.elapsed_time, {_out("ms")}, start, end);

    aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy)
        => (acl.allocate, {_out("devPtr")}, size, on_device=True);
    aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy)
        => (acl.allocate, {_out("devPtr")}, size + -size % 32, on_device=True);
    aclError aclrtMallocHost(void** hostPtr, size_t size)
        => (acl.allocate, {_out("hostPtr")}, size, on_device=False);
    aclError aclrtFree(void* devPtr) => (acl.free, devPtr, on_device=True);
    aclError aclrtFreeHost(void* hostPtr) => (acl.free, hostPtr, on_device=False);
    aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total)
        => (get_memory, {_out("free")}, {_out("total")});

    aclError aclrtGetLastError(aclrtLastErrLevel level) => last_error(True);
    aclError aclrtPeekAtLastError(aclrtLastErrLevel level) => last_error(False);
    const char* aclGetRecentErrMsg() => runtime().last_message;
    """,
    **_ACL,
    **_NAMES,
)
cpp(
    _attempt,
    """
    aclError CheckCopy(void* dst, size_t room, const void* src, size_t size, aclrtMemcpyKind kind,
        aclrtStream stream, bool queued)
        => (acl.check_copy, dst, room, src, size, kind, stream, queued);
    aclError CheckFill(void* dst, size_t room, size_t size, aclrtStream stream, bool queued)
        => (acl.check_fill, dst, room, size, stream, queued);
    """,
    namespace="ascendkit",
    header="acl",
    acl=Runtime,
)
