// The macros that define a tiling struct. It has the same fields on the host and in a kernel.
#pragma once

#include <cstdint>
#include <cstring>

#define BEGIN_TILING_DATA_DEF(name)                                             \
    struct alignas(8) name {                                                    \
        size_t GetDataSize() const { return sizeof(*this); }                    \
        void SaveToBuffer(void* buffer, size_t capacity) const {                \
            if (capacity >= sizeof(*this)) memcpy(buffer, this, sizeof(*this)); \
        }

#define TILING_DATA_FIELD_DEF(type, name)         \
    type name{};                                  \
    void set_##name(type value) { name = value; } \
    type get_##name() const { return name; }

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                            \
    type name[count]{};                                                         \
    void set_##name(const type* values) { memcpy(name, values, sizeof(name)); } \
    type* get_##name() { return name; }

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) alignas(8) type name{};

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(op, name) static_assert(true, "ascendkit class" #op #name);
