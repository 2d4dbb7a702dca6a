"""The calls of `acl/acl.h`."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascendkit.cpp.acl.codes import Error, RefusedError
from ascendkit.cpp.acl.heap import CopyKind
from ascendkit.cpp.acl.runtime import RUNTIME, Runtime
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
    "aclmdlRICaptureMode": tuple(
        f"ACL_MODEL_RI_CAPTURE_MODE_{mode}" for mode in ("GLOBAL", "THREAD_LOCAL", "RELAXED")
    ),
}

# `*name` stands for an `Out` of what the parameter points to.
_CALLS = {
    "aclInit(const char* configPath)": "acl.initialise()",
    "aclFinalize()": "acl.finalise()",
    "aclrtSetDevice(int32_t deviceId)": "acl.set_device(deviceId)",
    "aclrtResetDevice(int32_t deviceId)": "acl.reset_device(deviceId)",
    "aclrtResetDeviceForce(int32_t deviceId)": "acl.reset_device(deviceId)",
    "aclrtGetDevice(int32_t* deviceId)": "acl.with_device() and answer(*deviceId, 0)",
    "aclrtGetDeviceCount(uint32_t* count)": "answer(*count, 1)",
    "aclrtGetRunMode(aclrtRunMode* runMode)": "answer(*runMode, 1)",
    "aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value)": (
        "answer(*value, count_cores(attr))"
    ),
    "aclrtSynchronizeDevice()": "acl.streams.synchronise_all()",
    "aclrtCreateContext(aclrtContext* context, int32_t deviceId)": (
        "acl.create_context(*context, deviceId)"
    ),
    "aclrtDestroyContext(aclrtContext context)": "acl.destroy_context(context)",
    "aclrtSetCurrentContext(aclrtContext context)": "acl.use_context(context)",
    "aclrtGetCurrentContext(aclrtContext* context)": "answer(*context, acl.with_device().context)",
    "aclrtCreateStream(aclrtStream* stream)": "acl.with_device().streams.create(*stream)",
    "aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag)": (
        "acl.with_device().streams.create(*stream)"
    ),
    "aclrtDestroyStream(aclrtStream stream)": "acl.streams.destroy(stream)",
    "aclrtDestroyStreamForce(aclrtStream stream)": "acl.streams.destroy(stream)",
    "aclrtSynchronizeStream(aclrtStream stream)": "acl.streams.synchronise(stream)",
    "aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)": (
        "acl.streams.synchronise(stream)"
    ),
    "aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)": "acl.streams.wait(stream, event)",
    "aclrtCreateEvent(aclrtEvent* event)": "acl.with_device().streams.create_event(*event)",
    "aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag)": (
        "acl.with_device().streams.create_event(*event)"
    ),
    "aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag)": (
        "acl.with_device().streams.create_event(*event)"
    ),
    "aclrtDestroyEvent(aclrtEvent event)": "acl.streams.destroy_event(event)",
    "aclrtRecordEvent(aclrtEvent event, aclrtStream stream)": "acl.streams.record(event, stream)",
    "aclrtResetEvent(aclrtEvent event, aclrtStream stream)": "acl.streams.reset_event(event)",
    "aclrtSynchronizeEvent(aclrtEvent event)": "acl.streams.synchronise_event(event)",
    "aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end)": (
        "acl.streams.elapsed_time(*ms, start, end)"
    ),
    "aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode)": (
        "acl.streams.begin_capture(stream)"
    ),
    "aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI)": (
        "acl.streams.end_capture(stream, *modelRI)"
    ),
    "aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream)": (
        "acl.streams.execute(modelRI, stream)"
    ),
    "aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t flags)": (
        "acl.streams.write_graph(modelRI, path)"
    ),
    "aclmdlRIDestroy(aclmdlRI modelRI)": "acl.streams.destroy_graph(modelRI)",
    "aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy)": (
        "acl.with_device().heap.allocate(*devPtr, size, on_device=True)"
    ),
    "aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy)": (
        "acl.with_device().heap.allocate(*devPtr, size + -size % 32, on_device=True)"
    ),
    "aclrtMallocHost(void** hostPtr, size_t size)": (
        "acl.heap.allocate(*hostPtr, size, on_device=False)"
    ),
    "aclrtFree(void* devPtr)": "acl.heap.free(devPtr, on_device=True)",
    "aclrtFreeHost(void* hostPtr)": "acl.heap.free(hostPtr, on_device=False)",
    "aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total)": (
        "[answer(*free, acl.heap.free_bytes), answer(*total, device().part.hbm_bytes)]"
    ),
}
_CHECKS = {
    "CheckCopy(bool* moves, void* dst, size_t room, const void* src, size_t size, "
    "aclrtMemcpyKind kind, aclrtStream stream, bool queued)": (
        "acl.heap.copy(*moves, dst, room, src, size, kind, stream, queued)"
    ),
    "CheckFill(void* dst, size_t room, size_t size, aclrtStream stream, bool queued)": (
        "acl.heap.fill(dst, room, size, stream, queued)"
    ),
}
"""`acl.h` moves the bytes once these have passed."""


class _Attribute(IntEnum):
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201


def _runtime() -> Runtime:
    runtime = RUNTIME.get(None)
    if runtime is None:
        raise ValueError("only the host of a program can call the ACL runtime")
    return runtime


def _attempt(call: Callable[[Runtime], object]) -> Error:
    runtime = _runtime()
    try:
        call(runtime)
    except RefusedError as refusal:
        runtime.last_error, runtime.last_message = refusal.args
        return Error(runtime.last_error)
    return Error.ACL_SUCCESS


def _answer(out: Out[Any], value: Any) -> None:
    out.value = value


def _count_cores(attribute: _Attribute) -> int:
    part = current_device().part
    vectors = attribute is _Attribute.ACL_DEV_ATTR_VECTOR_CORE_NUM
    return part.vector_cores if vectors else part.cube_cores


def _declare(calls: dict[str, str], namespace: str) -> None:
    out = r"`::ascendkit::Out<std::remove_pointer_t<decltype(\1)>>{*\1}`"
    declarations = (
        f"aclError {head} => (lambda acl: {re.sub(r'[*]([A-Za-z]+)', out, call)});"
        for head, call in calls.items()
    )
    names: dict[str, Any] = {
        "answer": _answer,
        "count_cores": _count_cores,
        "device": current_device,
    }
    cpp(_attempt, "\n".join(declarations), namespace=namespace, header="acl", **names)


cpp_headers("acl/acl_base.h", "acl/acl_rt.h", "acl/acl_mdl.h", "acl.h", include="acl/acl.h")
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
_declare(_CALLS, "")
_declare(_CHECKS, "ascendkit")
cpp(
    _runtime,
    """
    aclError aclrtGetLastError(aclrtLastErrLevel level) => target().take_error();
    aclError aclrtPeekAtLastError(aclrtLastErrLevel level) => target().last_error;
    const char* aclGetRecentErrMsg() => target().last_message;
    const char* aclrtGetSocName() => "Ascend" + device().part.name;
    """,
    **_ACL,
    device=current_device,
)
