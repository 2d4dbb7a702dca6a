// What the device's compiler knows without a header. Every source starts with this.
#pragma once

#include "ascendkit/wire.h"

// These outlast the preprocessor, for `rewriting.py` to act on.
#define __global__ __global__
#define __aicore__ __aicore__
#define __host__ __host__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__ __mix__
#define __simd_vf__ __simd_vf__
#define __simd_callee__ __simd_callee__
#define __kfc_workspace__ __kfc_workspace__
#define __ubuf__ __ubuf__
#define __cbuf__ __cbuf__
#define __ca__ __ca__
#define __cb__ __cb__
#define __cc__ __cc__
#define __fbuf__ __fbuf__

#define __gm__
#define __local_mem__ __ubuf__
#define __host_aicore__
#define __forceinline__ inline
#define __no_simd_vf_fusion__
#define __schedmode__(mode)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __BLOCK_LOCAL__
#define GM_ADDR uint8_t*

#pragma GCC visibility push(default)
extern "C" {
extern int64_t block_idx, block_num;
// What a kernel's `memcpy` and its like become, so that the model sees them.
void* __tsan_memcpy(void* to, const void* from, size_t size);
void* __tsan_memmove(void* to, const void* from, size_t size);
void* __tsan_memset(void* to, int value, size_t size);
}
#pragma GCC visibility pop

namespace AscendC {}

namespace ascendkit {

// One argument of a kernel. The launch passes on its bytes.
struct Argument {
    const void* bytes;
    size_t size;
    bool pointer;
};

#pragma GCC visibility push(default)
void StageKernel(const char* kernel, Thunk thunk, const Argument* arguments, size_t count);
void Launch(uint32_t blocks, const void* control = nullptr, void* stream = nullptr);
void Lap(uint64_t trips, bool mayPoll);
void Jump();
Word OnCoreAddress(int space, Word address);
extern uint64_t loopLimit;
#pragma GCC visibility pop

// The second setting of a launch may also be a size of dynamic UB.
template <class Size>
    requires std::is_integral_v<Size>
void Launch(uint32_t blocks, Size, void* stream = nullptr) {
    Launch(blocks, nullptr, stream);
}

struct Copied {
    template <class T>
    static T Next() {
        size_t size;
        union Storage {
            Storage() {}
            T value;
        } storage;
        __builtin_memcpy(static_cast<void*>(&storage.value), TakeBytes(size), sizeof(T));
        return storage.value;
    }
};

template <class... Parameters>
void RunKernel(void* kernel) {
    Apply<Copied>(reinterpret_cast<void (*)(Parameters...)>(kernel), List<Parameters...>{});
}

// On the host, this is the whole body of a kernel. `Launch` follows it.
template <class... Parameters>
void Stage(const char* kernel, Parameters... values) {
    Argument arguments[] = {{&values, sizeof(values), std::is_pointer_v<Parameters>}..., {}};
    StageKernel(kernel, &RunKernel<Parameters...>, arguments, sizeof...(values));
}

template <class T>
void ExportParameter() {
    if constexpr (std::is_pointer_v<T>) {
        Call<void>("parameter", "pointer", Type<ElementOrVoid<std::remove_pointer_t<T>>>{},
                   sizeof(T));
    } else if constexpr (std::is_enum_v<T>) {
        ExportParameter<std::underlying_type_t<T>>();
    } else if constexpr (IsElement<T>) {
        Call<void>("parameter", std::is_same_v<T, bool> ? "bool" : "number", Type<T>{}, sizeof(T));
    } else {
        Call<void>("parameter", "struct", Type<void>{}, sizeof(T));
    }
}

// Tells `ascendkit.load` how to call a kernel.
template <class... Parameters>
void Export(const char* name, void (*kernel)(Parameters...)) {
    Call<void>("export", name, reinterpret_cast<Word>(&RunKernel<Parameters...>),
               reinterpret_cast<Word>(kernel));
    (ExportParameter<Parameters>(), ...);
}

// Counts the trips of one loop in a kernel. The model hears of a long one now and then.
ASCENDKIT_UNCHECKED constexpr void Trip(uint64_t& trips, bool mayPoll) {
    ++trips;
    if (__builtin_is_constant_evaluated()) return;
    if (trips % (trips < 256 ? 16 : 128) == 0 || trips > loopLimit) Lap(trips, mayPoll);
}

// Stands in a cast to an on-core pointer, where a number is an address within that memory.
template <int space>
struct In {
    Word address;

    template <class T>
    In(T value) {
        if constexpr (std::is_null_pointer_v<T>) {
            address = 0;
        } else if constexpr (std::is_pointer_v<T>) {
            address = reinterpret_cast<Word>(value);
        } else {
            address = OnCoreAddress(space, static_cast<Word>(value));
        }
    }
    template <class T>
    operator T*() const {
        return reinterpret_cast<T*>(address);
    }
};

template <class Pointer, int space>
Pointer CastIn(In<space> value) {
    return reinterpret_cast<Pointer>(value.address);
}

// An array that is declared in on-core memory. It is placed once for each core.
template <class Array, int space, class Declaration>
Array& Declare(const char* name, Declaration) {
    static void* placed = Call<void*>("array", name, space, sizeof(Array));
    return *static_cast<Array*>(placed);
}

}  // namespace ascendkit
