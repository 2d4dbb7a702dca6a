// Printing and assertions. In a kernel, `rewriting.py` sends every `printf` to `Print`.
#pragma once

#include "ascendkit/generated/debugging.h"

namespace ascendkit {

template <class T>
auto Printable(T value) {
    if constexpr (IsElement<T>) {
        return Typed<T>{{}, value};
    } else if constexpr (std::is_enum_v<T>) {
        return Printable(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_convertible_v<T, const char*>) {
        return value;
    } else {
        return Printable(reinterpret_cast<uint64_t>(value));
    }
}

template <class... Values>
void Print(const char* format, Values... values) {
    PrintTyped(format, Printable(values)...);
}

template <class... Values>
void Refute(const char* condition, const char* format = "", Values... values) {
    FailAssertion(condition, format, Printable(values)...);
}

}  // namespace ascendkit

namespace AscendC {
using ::printf;
}

#define PRINTF printf
#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ::ascendkit::Refute(#condition __VA_OPT__(, ) __VA_ARGS__))
#include <assert.h>

// These act only in the vendor's build for debugging on a CPU.
#define ASCENDC_ASSERT(condition, ...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define ASSERT(condition)
