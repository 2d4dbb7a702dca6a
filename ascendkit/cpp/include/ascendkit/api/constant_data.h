// Tiling data that is compiled into a kernel.
#pragma once

// The vendor's compiler provides this, to read a struct from constant bytes at compile time.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
    struct {
        uint8_t items[sizeof(T)];
    } copy{};
    for (size_t i = 0; i < sizeof(T); ++i) copy.items[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}
