// The bounded copies that the vendor's toolkit brings with it.
#pragma once

#include <cerrno>
#include <cstring>

using errno_t = int;
constexpr errno_t EOK = 0;

inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count) {
    if (!dest || !src) return EINVAL;
    if (count > destMax) return ERANGE;
    memmove(dest, src, count);
    return EOK;
}

inline errno_t memset_s(void* dest, size_t destMax, int value, size_t count) {
    if (!dest) return EINVAL;
    memset(dest, value, count < destMax ? count : destMax);
    return count > destMax ? ERANGE : EOK;
}
