// The Matmul class template, and its registration.
#pragma once

#include "ascendkit/matmul/config.h"

namespace ascendkit {

#if ENABLE_CV_COMM_VIA_SSBUF != 0
constexpr bool VIA_SSBUF = true;
#else
constexpr bool VIA_SSBUF = false;
#endif

template <class Matrix>
constexpr MatrixInfo InfoOf() {
    MatrixInfo info{Matrix::pos, Matrix::format, Matrix::isTrans, Matrix::layout, Matrix::ibShare};
    info.isSparse = requires { Matrix::indexPosition; };
    if constexpr (requires { Matrix::scalePosition; }) {
        info.isScaled = true;
        info.scalePosition = Matrix::scalePosition;
        info.scaleFormat = Matrix::scaleFormat;
        info.isScaleTrans = Matrix::isScaleTrans;
    }
    return info;
}

constexpr MatmulApiStaticTiling Static(const MatmulConfig& config) { return {.cfg = config}; }
constexpr MatmulApiStaticTiling Static(const MatmulApiStaticTiling& tiling) { return tiling; }

using CopyOutFunction = void (*)(const void* gm, const LocalTensor<int8_t>& co1Local,
                                 const void* dataCopyOutParams, uint64_t tilingPtr,
                                 uint64_t dataPtr);
using CopyInFunction = void (*)(const LocalTensor<int8_t>& matrix, const void* gm, int row, int col,
                                int height, int width, uint64_t tilingPtr, uint64_t dataPtr);

// The model sends the parameters by value, where the callback wants their address.
template <CopyOutFunction callback>
void CopyOutThrough(const void* gm, const LocalTensor<int8_t>& tile, DataCopyOutParams params,
                    uint64_t tilingPtr, uint64_t dataPtr) {
    callback(gm, tile, &params, tilingPtr, dataPtr);
}

template <MatmulPolicyKind value>
struct PolicyOf {
    static constexpr MatmulPolicyKind kind = value;
};

}  // namespace ascendkit

namespace AscendC {

template <::ascendkit::CopyOutFunction DataCopyOut = nullptr,
          ::ascendkit::CopyInFunction CopyA1 = nullptr,
          ::ascendkit::CopyInFunction CopyB1 = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = DataCopyOut;
    static constexpr auto CopyA1Ptr = CopyA1;
    static constexpr auto CopyB1Ptr = CopyB1;
};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

namespace Impl {

constexpr int32_t QUEUE_DEPTH = 1;

namespace Detail {
#define ASCENDKIT_POLICY(name, kind) \
    template <const auto&, class...> \
    struct name : ::ascendkit::PolicyOf<::ascendkit::MatmulPolicyKind::kind> {};
ASCENDKIT_POLICY(MatmulPolicy, WHOLE)
ASCENDKIT_POLICY(TrianUpperMatmulPolicy, UPPER_TRIANGLE)
ASCENDKIT_POLICY(TrianLowerMatmulPolicy, LOWER_TRIANGLE)
ASCENDKIT_POLICY(NBuffer33MatmulPolicy, THREE_BY_THREE)
ASCENDKIT_POLICY(MatmulWithScalePolicy, SCALED)
ASCENDKIT_POLICY(SplitMMatmulPolicy, SPLIT_M)
ASCENDKIT_POLICY(SplitNMatmulPolicy, SPLIT_N)
#undef ASCENDKIT_POLICY
}  // namespace Detail

}  // namespace Impl

template <bool cubeOnly, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE,
          const auto& MM_CFG, class MM_CB, template <const auto&, class...> class POLICY>
class MatmulObject {
    using SrcAT = typename A_TYPE::T;
    using SrcBT = typename B_TYPE::T;
    using DstT = typename C_TYPE::T;
    using BiasT = typename BIAS_TYPE::T;

    static constexpr auto CopyOut() {
        if constexpr (std::is_same_v<
                          MM_CB, MatmulCallBackFunc<nullptr, MM_CB::CopyA1Ptr, MM_CB::CopyB1Ptr>>) {
            return nullptr;
        } else {
            return &::ascendkit::CopyOutThrough<MM_CB::DataCopyOutPtr>;
        }
    }

public:
    using AType = A_TYPE;
    using BType = B_TYPE;
    using CType = C_TYPE;
    using BiasType = BIAS_TYPE;
    using CallBack = MM_CB;

    ASCENDKIT_OBJECT(::ascendkit::NewMatmul<SrcAT, SrcBT, DstT, BiasT>(
        ::ascendkit::InfoOf<A_TYPE>(), ::ascendkit::InfoOf<B_TYPE>(), ::ascendkit::InfoOf<C_TYPE>(),
        ::ascendkit::InfoOf<BIAS_TYPE>(), ::ascendkit::Static(MM_CFG),
        POLICY<MM_CFG, MatmulObject, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>::kind, cubeOnly,
        ::ascendkit::VIA_SSBUF, CopyOut(), MM_CB::CopyA1Ptr, MM_CB::CopyB1Ptr))
    ASCENDKIT_METHODS_Matmul

    void Init(const TCubeTiling* cubeTiling, TPipe* = nullptr) {
        cubeTiling ? InitWith(TCubeTiling(*cubeTiling)) : InitWith();
    }

    // The model stages what comes from UB in the system's workspace, so it needs none here.
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
    void SetSubBlockIdx(uint8_t subBlockIdx) { subBlock = subBlockIdx; }
    uint8_t GetSubBlockIdx() const { return subBlock; }
    template <class T>
        requires std::is_class_v<T>
    void SetSelfDefineData(const T&) {
        ::ascendkit::RefuseInMatmul("SetSelfDefineData of a struct");
    }
    template <bool sync, bool doPad>
    void GetTensorC(const LocalTensor<DstT>& c, uint8_t enAtomic = 0,
                    bool enSequentialWrite = false, uint32_t = 0, uint32_t = 0, uint32_t = 0,
                    uint32_t = 0) {
        if (doPad) ::ascendkit::RefuseInMatmul("GetTensorC with doPad");
        GetTensorC<sync>(c, enAtomic, enSequentialWrite);
    }
    void SetAntiQuantScalar(SrcAT, SrcAT) { ::ascendkit::RefuseInMatmul("SetAntiQuantScalar"); }
    void SetAntiQuantVector(const LocalTensor<SrcAT>&, const LocalTensor<SrcAT>&) {
        ::ascendkit::RefuseInMatmul("SetAntiQuantVector");
    }

private:
    uint8_t subBlock = 0;
};

#define ASCENDKIT_MATMUL(name, cubeOnly)                                                  \
    template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE,         \
              const auto& MM_CFG = CFG_NORM, class MM_CB = MatmulCallBackFunc<>,          \
              template <const auto&, class...> class POLICY = Impl::Detail::MatmulPolicy> \
    using name = MatmulObject<cubeOnly, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, POLICY>;
ASCENDKIT_MATMUL(MatmulImpl, true)
#ifdef ASCENDC_CUBE_ONLY
ASCENDKIT_MATMUL(Matmul, true)
#else
ASCENDKIT_MATMUL(Matmul, false)
#endif
#undef ASCENDKIT_MATMUL

}  // namespace AscendC

namespace matmul = AscendC;

namespace ascendkit {

inline void EnrolMatmuls() {}

template <class Matmul>
void EnrolMatmuls(Matmul& matmul) {
    EnrolMatmul(matmul.AsObject());
}

template <class Matmul, class... More>
void EnrolMatmuls(Matmul& matmul, const ::TCubeTiling* tiling, More&&... more) {
    tiling ? EnrolMatmul(matmul.AsObject(), ::TCubeTiling(*tiling))
           : EnrolMatmul(matmul.AsObject());
    EnrolMatmuls(more...);
}

}  // namespace ascendkit

// As with the vendor's macro, a core that has no more to do leaves the function that this is in.
#define REGIST_MATMUL_OBJ(tpipe, workspace, ...)                      \
    do {                                                              \
        (void)(tpipe);                                                \
        ::ascendkit::EnrolMatmuls(__VA_ARGS__);                       \
        if (!::ascendkit::ServeMatmuls((GM_ADDR)(workspace))) return; \
    } while (false)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
