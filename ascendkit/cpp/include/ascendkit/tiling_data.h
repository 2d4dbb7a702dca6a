// Tiling data and tiling keys, as an operator project's build provides them.
// `tiling_structs.py` finds the struct behind `ASCENDKIT_TILING`, and `load` defines the key.
#pragma once

namespace ascendkit {

// One read of GM, which the model checks.
template <class T>
void ReadTiling(T& value, const void* source) {
    struct Bytes {
        char all[sizeof(T)];
    };
    reinterpret_cast<Bytes&>(value) = *static_cast<const Bytes*>(source);
}

constexpr bool IsAmong(uint64_t key, auto... keys) { return ((key == keys) || ...); }

}  // namespace ascendkit

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::ascendkit::IsAmong(TILING_KEY_VAR, __VA_ARGS__))

#define REGISTER_TILING_DEFAULT(...) \
    static_assert(true,              \
                  "ascendkit tiling" \
                  "1" #__VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) \
    static_assert(true, "ascendkit tiling" condition #__VA_ARGS__)
#define REGISTER_NONE_TILING
#define ENABLE_DETERMINISTIC()

#define GET_TILING_DATA_WITH_STRUCT(type, name, source) \
    type name;                                          \
    ::ascendkit::ReadTiling(name, source);
#define GET_TILING_DATA(name, source) GET_TILING_DATA_WITH_STRUCT(ASCENDKIT_TILING, name, source)
#define GET_TILING_DATA_MEMBER(type, member, name, source) \
    decltype(type::member) name;                           \
    ::ascendkit::ReadTiling(name, &reinterpret_cast<const type*>(source)->member);
#define GET_TILING_DATA_MEMBER_ADDR(type, member, name, source) \
    uint8_t* name = (uint8_t*)&reinterpret_cast<const type*>(source)->member;

#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, source) \
    const type* name = (const type*)(source);
#define COPY_TILING_WITH_STRUCT(type, source, name)       \
    GET_TILING_DATA_WITH_STRUCT(type, name##Copy, source) \
    const type* name = &name##Copy;
#define COPY_TILING_WITH_ARRAY(type, count, source, name) \
    type name##Copy[count];                               \
    ::ascendkit::ReadTiling(name##Copy, source);          \
    const type(*name)[count] = &name##Copy;

// These list a template kernel's instances for the framework. Here the caller names one.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
