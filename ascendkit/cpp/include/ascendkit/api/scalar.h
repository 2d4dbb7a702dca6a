// The library's sizes, and its helpers for the scalar unit.
#pragma once

// The device's compiler has these built in. A pack lets any overload of the program's own win.
template <class... T>
    requires(sizeof...(T) == 2)
constexpr auto min(T... pair) {
    return AscendC::Std::min<std::common_type_t<T...>>(pair...);
}
template <class... T>
    requires(sizeof...(T) == 2)
constexpr auto max(T... pair) {
    return AscendC::Std::max<std::common_type_t<T...>>(pair...);
}
template <class... T>
    requires(sizeof...(T) == 1 && (std::is_same_v<T, float> && ...))
constexpr float sqrt(T... value) {
    return __builtin_sqrtf(value...);
}

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = 32, ONE_BLOCK_SIZE = 32;
constexpr int32_t DEFAULT_C0_SIZE = 32, BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, K_MAX_DIM = 8,
                  PAD_SIZE = 4;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
// Only 3510 answers these three.
constexpr uint32_t GetUBSizeInBytes() { return ASCENDKIT_ARCH == 3510 ? TOTAL_UB_SIZE : 0; }
constexpr uint32_t GetRuntimeUBSize() { return GetUBSizeInBytes(); }
constexpr uint32_t GetVecLen() { return ASCENDKIT_ARCH == 3510 ? 256 : 0; }

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

template <class T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}
constexpr bfloat16_t ToBfloat16(const float& value) { return value; }
constexpr bfloat16_t Cast(const float& value) { return value; }
template <class T, class U = float>
    requires(!std::is_arithmetic_v<T> && ::ascendkit::IsElement<T>)
constexpr U Cast(T value) {
    return ToFloat(value);
}

template <int count = 1>
void Nop() {
    if constexpr (ASCENDKIT_ARCH == 3510 && count > 0) PipeBarrier<PIPE_ALL>();
}

// Undocumented, but production kernels call it.
struct AscendCUtils {
    static void SetOverflow(uint64_t ctrlValue) { ::ascendkit::SetOverflow(ctrlValue); }
    template <class T, bool isSetMask = true>
    static void SetMask(uint64_t maskHigh, uint64_t maskLow) {
        if constexpr (isSetMask) SetVectorMask<T>(maskHigh, maskLow);
    }
    template <class T, bool isSetMask = true>
    static void SetMask(int32_t len) {
        if constexpr (isSetMask) SetVectorMask<T>(len);
    }
};

enum class EngineType : int32_t { AIC = 1, AIV = 2 };

template <EngineType engine, auto function, class... Arguments>
void Async(Arguments... arguments) {
    if constexpr (g_coreType == static_cast<int32_t>(engine)) function(arguments...);
}

}  // namespace AscendC
