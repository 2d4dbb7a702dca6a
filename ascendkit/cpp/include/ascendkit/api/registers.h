// Registers, and the calls that are more than a declaration. A register is only a number here.
#pragma once

namespace ascendkit {

// The body of a vector function, or a `__VEC_SCOPE__` block. One within another is part of it.
struct VectorScope {
    static inline uint32_t depth = 0;
    static inline uint64_t numbered = 0;

    VectorScope();
    VectorScope(const VectorScope&) = delete;
    ~VectorScope();
};

struct Register {
    uint64_t id = ++VectorScope::numbered;

    ASCENDKIT_UNCHECKED Register() = default;
    Register(const Register& other) : Register() { *this = other; }
    Register(Register&& other) : Register() { id = other.id; }
    Register& operator=(const Register& other);
    ASCENDKIT_UNCHECKED Register& operator=(Register&& other) {
        id = other.id;
        return *this;
    }
};

inline uint64_t VariableOf(const Register& variable) {
    return reinterpret_cast<uint64_t>(&variable);
}

template <class T, class Scalar>
ASCENDKIT_UNCHECKED uint64_t BitsAs(Scalar scalar) {
    T value = static_cast<T>(scalar);
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

// The address of an access that either moves its pointer on afterwards, or lies that far from it.
template <AscendC::Reg::PostLiteral mode, class T>
ASCENDKIT_UNCHECKED T* Step(T*& pointer, int64_t bytes) {
    T* here = pointer;
    T* further = reinterpret_cast<T*>(reinterpret_cast<uint64_t>(pointer) + bytes);
    if constexpr (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return further;
    pointer = further;
    return here;
}

// A mode is either a MaskMergeMode or the address of a struct such as DivSpecificMode.
template <class Mode>
constexpr AscendC::Reg::MaskMergeMode MergeModeOf(Mode mode) {
    if constexpr (std::is_pointer_v<Mode>) {
        return mode->mrgMode;
    } else {
        return mode;
    }
}

template <class Algorithm, class Mode>
constexpr Algorithm AlgorithmOf(Mode mode) {
    if constexpr (std::is_pointer_v<Mode>) {
        return mode->algo;
    } else {
        return Algorithm::INTRINSIC;
    }
}

template <class Mode>
constexpr bool IsPrecise(Mode mode) {
    if constexpr (requires { mode->precisionMode; }) {
        return mode->precisionMode;
    } else {
        return false;
    }
}

}  // namespace ascendkit

namespace AscendC {
namespace Reg {

using ReduceType = AscendC::ReduceType;

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor : ::ascendkit::Register {
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
};

struct MaskReg : ::ascendkit::Register {};
struct UnalignReg : ::ascendkit::Register {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    int64_t bytes = 0;
};

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait{};

template <class Algorithm>
struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algorithm algo = Algorithm::INTRINSIC;
};

template <class Algorithm>
struct PreciseMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algorithm algo = Algorithm::INTRINSIC;
};

using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using Log2SpecificMode = SpecificMode<Log2Algo>;
using Log10SpecificMode = SpecificMode<Log10Algo>;
using DivSpecificMode = PreciseMode<DivAlgo>;
using SqrtSpecificMode = PreciseMode<SqrtAlgo>;

}  // namespace Reg

namespace MicroAPI = Reg;

// The two traits of the vendor's library that its samples use.
inline constexpr Reg::CastTrait layoutZMrgZ{.layoutMode = Reg::RegLayout::ZERO,
                                            .mrgMode = Reg::MaskMergeMode::ZEROING};
inline constexpr Reg::CastTrait LayoutZMrgZRndRSatNS{
    Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

}  // namespace AscendC

#include "ascendkit/generated/registers.h"

namespace ascendkit {

inline VectorScope::VectorScope() {
    if (depth++ == 0) BeginFunction();
}

inline VectorScope::~VectorScope() {
    if (--depth == 0) EndFunction();
}

constexpr void VectorLoop() {
    if (!__builtin_is_constant_evaluated() && VectorScope::depth > 0) BeginLoop();
}

inline Register& Register::operator=(const Register& other) {
    Assign(id, other.id);
    return *this;
}

template <class T, const AscendC::Reg::RegTrait& trait>
inline constexpr int lanesOf = 256 * trait.REG_NUM / sizeof(T);

}  // namespace ascendkit

namespace AscendC::Reg {

template <class T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
MaskReg CreateMask() {
    MaskReg mask;
    ::ascendkit::CreateMask(mask.id, ::ascendkit::lanesOf<T, regTrait>, mode);
    return mask;
}

template <class T, const RegTrait& regTrait = RegTraitNumOne>
ASCENDKIT_UNCHECKED MaskReg UpdateMask(uint32_t& scalarValue) {
    constexpr uint32_t lanes = ::ascendkit::lanesOf<T, regTrait>;
    MaskReg mask;
    ::ascendkit::UpdateMask(mask.id, lanes, scalarValue);
    scalarValue = scalarValue < lanes ? 0 : scalarValue - lanes;
    return mask;
}

template <class T>
MaskReg MoveMask() {
    MaskReg mask;
    ::ascendkit::MoveMask<T>(mask.id);
    return mask;
}

template <class T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                      uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0,
                      uint32_t stride3 = 0) {
    uint32_t elements = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {static_cast<int32_t>(elements * sizeof(T))};
}

}  // namespace AscendC::Reg

#define __VEC_SCOPE__ if (::ascendkit::VectorScope ascendkitScope; true)

template <auto funcPtr, class... Args>
void asc_vf_call(Args&&... args) {
#ifndef __DAV_CUBE__
    __VEC_SCOPE__ { funcPtr(args...); }
#endif
}

namespace AscendC {
using ::asc_vf_call;

template <auto funcPtr, class... Args>
void VF_CALL(Args&&... args) {
    asc_vf_call<funcPtr>(args...);
}
}  // namespace AscendC
