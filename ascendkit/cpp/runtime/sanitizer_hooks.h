// A core's code is compiled for the sanitizers, which call these at each access and overflow.
// These are definitions, so only `runtime.cpp` includes this file.
#pragma once

#include <string.h>

#include "ascendkit/language.h"

namespace ascendkit {

// Tells the model, if a core is running and these bytes are the device's.
void Access(const void* pointer, Word size, bool write);

}  // namespace ascendkit

#pragma GCC visibility push(default)
extern "C" {

#define ASCENDKIT_HOOKS(kind, size)                                                  \
    void __tsan_##kind##read##size(void* at) { ascendkit::Access(at, size, false); } \
    void __tsan_##kind##write##size(void* at) { ascendkit::Access(at, size, true); }
#define ASCENDKIT_HOOKS_OF_SIZE(size) ASCENDKIT_HOOKS(, size) ASCENDKIT_HOOKS(unaligned_, size)

ASCENDKIT_HOOKS_OF_SIZE(1)
ASCENDKIT_HOOKS_OF_SIZE(2)
ASCENDKIT_HOOKS_OF_SIZE(4)
ASCENDKIT_HOOKS_OF_SIZE(8)
ASCENDKIT_HOOKS_OF_SIZE(16)

// The standard library's, which the host's variables may use as a core's module is loaded.
#define ASCENDKIT_ATOMIC_HOOKS(bits, type)                                       \
    type __tsan_atomic##bits##_load(type* at, int) { return *at; }               \
    void __tsan_atomic##bits##_store(type* at, type value, int) { *at = value; } \
    type __tsan_atomic##bits##_fetch_add(type* at, type step, int) { return (*at += step) - step; }

ASCENDKIT_ATOMIC_HOOKS(8, uint8_t)
ASCENDKIT_ATOMIC_HOOKS(32, uint32_t)
ASCENDKIT_ATOMIC_HOOKS(64, uint64_t)

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_read_range(void* at, size_t size) { ascendkit::Access(at, size, false); }
void __tsan_write_range(void* at, size_t size) { ascendkit::Access(at, size, true); }

void* __tsan_memmove(void* to, const void* from, size_t size) {
    if (size) ascendkit::Access(from, size, false);
    if (size) ascendkit::Access(to, size, true);
    return memmove(to, from, size);
}

void* __tsan_memcpy(void* to, const void* from, size_t size) {
    return __tsan_memmove(to, from, size);
}

void* __tsan_memset(void* to, int value, size_t size) {
    if (size) ascendkit::Access(to, size, true);
    return memset(to, value, size);
}

#define ASCENDKIT_OVERFLOW_HOOK(name, sign)                               \
    void __ubsan_handle_##name##_overflow(void*, size_t, size_t) {        \
        if (ascendkit::OnCore()) ascendkit::Call<void>("overflow", sign); \
    }

ASCENDKIT_OVERFLOW_HOOK(add, "+")
ASCENDKIT_OVERFLOW_HOOK(sub, "-")
ASCENDKIT_OVERFLOW_HOOK(mul, "*")
ASCENDKIT_OVERFLOW_HOOK(negate, "-")
ASCENDKIT_OVERFLOW_HOOK(divrem, "/")
}
#pragma GCC visibility pop
