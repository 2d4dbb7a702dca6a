// The host's runtime. The model keeps its state, and checks each call before any byte moves.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "ascendkit/language.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void*;
using aclrtStream = void*;
using aclrtEvent = void*;
using aclmdlRI = void*;

#include "ascendkit/generated/acl.h"

inline aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                            aclrtMemcpyKind kind) {
    bool moves = false;
    aclError error = ::ascendkit::CheckCopy(&moves, dst, destMax, src, count, kind, nullptr, false);
    if (moves) memmove(dst, src, count);
    return error;
}

inline aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                 aclrtMemcpyKind kind, aclrtStream stream) {
    bool moves = false;
    aclError error = ::ascendkit::CheckCopy(&moves, dst, destMax, src, count, kind, stream, true);
    if (moves) memmove(dst, src, count);
    return error;
}

inline aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch,
                              size_t width, size_t height, aclrtMemcpyKind kind) {
    aclError error = width > spitch ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
    for (size_t row = 0; row < height && !error; ++row) {
        error = aclrtMemcpy(static_cast<char*>(dst) + row * dpitch, dpitch,
                            static_cast<const char*>(src) + row * spitch, width, kind);
    }
    return error;
}

inline aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    aclError error = ::ascendkit::CheckFill(devPtr, maxCount, count, nullptr, false);
    if (!error) memset(devPtr, value, count);
    return error;
}

inline aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                                 aclrtStream stream) {
    aclError error = ::ascendkit::CheckFill(devPtr, maxCount, count, stream, true);
    if (!error) memset(devPtr, value, count);
    return error;
}

inline float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(half, value); }

inline aclFloat16 aclFloatToFloat16(float value) {
    return __builtin_bit_cast(aclFloat16, static_cast<half>(value));
}
