// The element types, and the model's name for each.
#pragma once

#include <cstdint>
#include <type_traits>

// For our own busy functions, which touch no device memory.
#define ASCENDKIT_UNCHECKED __attribute__((no_sanitize("thread")))

using half = _Float16;

// Storage only, as on the device: arithmetic goes through float.
struct bfloat16_t {
    uint16_t bits;

    bfloat16_t() = default;
    template <class T>
        requires std::is_arithmetic_v<T> || std::is_same_v<T, half>
    constexpr bfloat16_t(T value) : bits(Rounded(static_cast<float>(value))) {}
    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

private:
    static constexpr uint16_t Rounded(float value) {
        uint32_t wide = __builtin_bit_cast(uint32_t, value);
        return value != value ? wide >> 16 | 0x40 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
    }
};

namespace ascendkit {

template <class T>
struct Element {};

template <class T>
    requires std::is_integral_v<T>
struct Element<T> {
    static constexpr const char* names[2][4] = {{"uint8", "uint16", "uint32", "uint64"},
                                                {"int8", "int16", "int32", "int64"}};
    static constexpr const char* name =
        names[std::is_signed_v<T> || std::is_same_v<T, bool>][__builtin_ctz(sizeof(T))];
    static constexpr int bits = 8 * sizeof(T);
};

template <class T>
concept IsElement = requires { Element<T>::bits; };

template <class T>
constexpr const char* ElementName() {
    if constexpr (std::is_void_v<T>) {
        return "void";
    } else {
        static_assert(IsElement<T>, "this element type is not modelled");
        return Element<T>::name;
    }
}

// A tensor's type may be a trait that wraps its element type.
template <class T>
struct Primitive {
    using Type = T;
};

template <class T>
using PrimitiveOf = typename Primitive<T>::Type;

}  // namespace ascendkit

#define ASCENDKIT_ELEMENT(type, model_name, bit_count)  \
    template <>                                         \
    struct ascendkit::Element<type> {                   \
        static constexpr const char* name = model_name; \
        static constexpr int bits = bit_count;          \
    };

ASCENDKIT_ELEMENT(half, "float16", 16)
ASCENDKIT_ELEMENT(bfloat16_t, "bfloat16", 16)
ASCENDKIT_ELEMENT(float, "float32", 32)
ASCENDKIT_ELEMENT(double, "float64", 64)
