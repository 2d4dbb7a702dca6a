// Vector calls that are other calls in disguise: operators on whole tensors, limits, and a merge.
#pragma once

namespace ascendkit {

// What `a + b` gives. Nothing runs until a tensor is assigned from it.
template <class T, char operation>
struct TensorArithmetic {
    AscendC::LocalTensor<T> src0, src1;

    void AssignTo(const AscendC::LocalTensor<T>& dst) const {
        const int32_t count = dst.GetSize();
        if constexpr (operation == '+')
            AscendC::Add(dst, src0, src1, count);
        else if constexpr (operation == '-')
            AscendC::Sub(dst, src0, src1, count);
        else if constexpr (operation == '*')
            AscendC::Mul(dst, src0, src1, count);
        else if constexpr (operation == '/')
            AscendC::Div(dst, src0, src1, count);
        else if constexpr (sizeof(T) == 4 && ASCENDKIT_ARCH == 2201) {
            using Halves = TensorArithmetic<uint16_t, operation>;
            Halves{AsHalves(src0), AsHalves(src1)}.AssignTo(AsHalves(dst));
        } else if constexpr (operation == '&')
            AscendC::And(dst, src0, src1, count);
        else
            AscendC::Or(dst, src0, src1, count);
    }

private:
    static auto AsHalves(const AscendC::LocalTensor<T>& tensor) {
        return tensor.template ReinterpretCast<uint16_t>();
    }
};

template <class T>
struct TensorComparison {
    AscendC::LocalTensor<T> src0, src1;
    AscendC::CMPMODE mode;

    template <class U>
    void AssignTo(const AscendC::LocalTensor<U>& dst) const {
        AscendC::Compare(dst, src0, src1, mode, src0.GetSize());
    }
};

}  // namespace ascendkit

namespace AscendC {

#define ASCENDKIT_ARITHMETIC(sign)                                               \
    template <class T>                                                           \
    auto operator sign(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
        return ::ascendkit::TensorArithmetic<T, #sign[0]>{src0, src1};           \
    }
#define ASCENDKIT_COMPARISON(sign, mode)                                         \
    template <class T>                                                           \
    auto operator sign(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
        return ::ascendkit::TensorComparison<T>{src0, src1, CMPMODE::mode};      \
    }
ASCENDKIT_ARITHMETIC(+)
ASCENDKIT_ARITHMETIC(-)
ASCENDKIT_ARITHMETIC(*)
ASCENDKIT_ARITHMETIC(/)
ASCENDKIT_ARITHMETIC(&)
ASCENDKIT_ARITHMETIC(|)
ASCENDKIT_COMPARISON(<, LT)
ASCENDKIT_COMPARISON(>, GT)
ASCENDKIT_COMPARISON(<=, LE)
ASCENDKIT_COMPARISON(>=, GE)
ASCENDKIT_COMPARISON(==, EQ)
ASCENDKIT_COMPARISON(!=, NE)
#undef ASCENDKIT_ARITHMETIC
#undef ASCENDKIT_COMPARISON

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
             const uint16_t elementCountList[4], uint32_t sortedNum[4], uint16_t validBit,
             int32_t repeatTime) {
    MrgSort(dst, sortList,
            MrgSort4Info(elementCountList, isExhaustedSuspension, validBit, repeatTime));
    if constexpr (isExhaustedSuspension) {
        uint16_t taken[4] = {};
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        for (int list = 0; list < 4; ++list) sortedNum[list] = taken[list];
    }
}

// Each limit as a value, or as a call that fills a tensor with it.
template <class T>
class NumericLimits {
    using Bits = std::conditional_t<sizeof(T) == 1, uint8_t,
                                    std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;
    static constexpr bool INTEGRAL = std::is_integral_v<T>;
    static constexpr Bits SIGN = Bits{1} << (8 * sizeof(T) - 1);
    static constexpr Bits SMALLEST_NORMAL = sizeof(T) == 4            ? 1 << 23
                                            : std::is_same_v<T, half> ? 1 << 10
                                                                      : 1 << 7;
    static constexpr Bits INFINITE = SIGN - SMALLEST_NORMAL;
    static constexpr Bits LOWEST_INTEGER = std::is_signed_v<T> ? SIGN : 0;

    static constexpr T From(uint32_t bits) {
        return __builtin_bit_cast(T, static_cast<Bits>(bits));
    }

public:
#define ASCENDKIT_LIMIT(Name, applies, bits)                    \
    static constexpr T Name()                                   \
        requires(applies)                                       \
    {                                                           \
        return From(bits);                                      \
    }                                                           \
    static void Name(const LocalTensor<T>& dst, uint32_t count) \
        requires(applies)                                       \
    {                                                           \
        Duplicate(dst, Name(), count);                          \
    }
    ASCENDKIT_LIMIT(Max, true, INTEGRAL ? ~LOWEST_INTEGER : INFINITE - 1)
    ASCENDKIT_LIMIT(Lowest, true, INTEGRAL ? LOWEST_INTEGER : SIGN | (INFINITE - 1))
    ASCENDKIT_LIMIT(Min, true, INTEGRAL ? LOWEST_INTEGER : SMALLEST_NORMAL)
    ASCENDKIT_LIMIT(Infinity, !INTEGRAL, INFINITE)
    ASCENDKIT_LIMIT(NegativeInfinity, !INTEGRAL, SIGN | INFINITE)
    ASCENDKIT_LIMIT(QuietNaN, !INTEGRAL, INFINITE | SMALLEST_NORMAL >> 1)
    ASCENDKIT_LIMIT(SignalingNaN, !INTEGRAL, INFINITE | SMALLEST_NORMAL >> 2)
    ASCENDKIT_LIMIT(DeNormMin, !INTEGRAL, 1)
#undef ASCENDKIT_LIMIT
};

}  // namespace AscendC
