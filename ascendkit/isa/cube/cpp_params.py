"""The C++ forms of the Cube's parameter structs, with the device's field widths."""

from types import SimpleNamespace
from typing import Any

from ascendkit.isa.cube import params
from ascendkit.isa.enums import QuantModes
from ascendkit.isa.signatures import cpp_enum, cpp_struct, cpp_text


def _image_block(pad_list: list[int], **fields: Any) -> params.LoadData3DParamsV2:
    return params.LoadData3DParamsV2(tuple(pad_list), **fields)


cpp_struct(
    params.Nd2NzParams,
    """struct Nd2NzParams {
    uint16_t ndNum = 0, nValue = 0;
    [[2201]] uint16_t dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    [[3510]] uint32_t dValue = 0;
    [[3510]] uint64_t srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0 => dst_nz_c0_stride;
    uint16_t dstNzNStride = 0;
    [[2201]] uint16_t dstNzMatrixStride = 0;
    [[3510]] uint32_t dstNzMatrixStride = 0;
    Nd2NzParams(ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride,
        dstNzMatrixStride);
}""",
)
cpp_struct(
    params.Dn2NzParams,
    """struct Dn2NzParams {
    uint16_t dnNum = 0 => nd_num;
    uint16_t nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0 => src_nd_matrix_stride;
    uint64_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0 => dst_nz_c0_stride;
    uint16_t dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
    Dn2NzParams(dnNum, nValue, dValue, srcDnMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride,
        dstNzMatrixStride);
}""",
)
cpp_struct(
    params.InitConstValueParams,
    """<T> struct InitConstValueParams {
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue;
    InitConstValueParams(repeatTimes, blockNum, dstGap, initValue);
    InitConstValueParams(repeatTimes, initValue);
}""",
)
cpp_struct(
    params.LoadData2DParams,
    """struct LoadData2DParams {
    uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
    LoadData2DParams(startIndex, repeatTimes, srcStride, sid, dstGap, ifTranspose, addrMode);
}""",
)
cpp_struct(
    params.LoadData2DParamsV2,
    """struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
    LoadData2DParamsV2(mStartPosition, kStartPosition, mStep, kStep, srcStride, dstStride,
        ifTranspose, sid);
}""",
)
cpp_struct(
    params.LoadData2DMxParams,
    """struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
    LoadData2DMxParams(xStartPosition, yStartPosition, xStep, yStep, srcStride, dstStride);
}""",
)
cpp_struct(
    params.LoadData2dTransposeParams,
    """struct LoadData2dTransposeParams {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
    LoadData2dTransposeParams(startIndex, repeatTimes, srcStride, dstGap, dstFracGap, addrMode = 0);
}""",
)
cpp_struct(
    params.LoadData2dTransposeParamsV2,
    """struct LoadData2dTransposeParamsV2 {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
    uint8_t addrMode = 0;
    LoadData2dTransposeParamsV2(startIndex, repeatTimes, srcStride, dstGap, dstFracGap, srcFracGap,
        addrMode = 0);
}""",
)
cpp_struct(
    _image_block,
    """<T> struct LoadData3DParamsV2 {
    uint8_t padList[4] = {0, 0, 0, 0};
    uint16_t l1H = 0 => l1_h;
    uint16_t l1W = 0 => l1_w;
    uint16_t channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1;
    uint8_t dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false => _;
    T padValue;
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    LoadData3DParamsV2(padList, l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt,
        strideW, strideH, filterW, filterH, dilationFilterW, dilationFilterH, enTranspose, enSmallK,
        padValue, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false);
}""",
)
cpp_struct(
    params.LoadData3DParamsV2Pro,
    """struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false;
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x10101010101;
    LoadData3DParamsV2Pro(channelSize, enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl,
        extConfig, filterConfig);
}""",
)
cpp_struct(
    params.LoadDataRepeatParam,
    """struct LoadDataRepeatParam {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
    uint8_t reserved = 0 => _;
    LoadDataRepeatParam(repeatStride, repeatTime, repeatMode);
}""",
)
cpp_struct(
    SimpleNamespace,
    """struct LoadDataRepeatParamWithStride {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
    uint16_t dstStride = 0;
    LoadDataRepeatParamWithStride(repeatStride, repeatTime, repeatMode, dstStride);
}""",
)
cpp_struct(
    SimpleNamespace,
    """struct IsResetLoad3dConfig {
    bool isSetFMatrix = true => image;
    bool isSetPadding = true => padding;
    IsResetLoad3dConfig(isSetFMatrix, isSetPadding);
}""",
)
cpp_struct(
    params.MmadParams,
    """struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false;
    int32_t fmOffset = 0 => _;
    bool enSsparse = false => _;
    bool enWinogradA = false => _;
    bool enWinogradB = false => _;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
    [[3510]] bool disableGemv = false;
    MmadParams(m, n, k, isBias, fmOffset, enSsparse, enWinogradA, enWinogradB);
    MmadParams(m, n, k, unitFlag, cmatrixSource, cmatrixInitVal);
}""",
)
cpp_text("""
using LoadData2dParams = LoadData2DParams;
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};""")

cpp_enum(QuantModes, "enum QuantMode_t", namespace="")
cpp_struct(
    params.FixpipeConfig,
    """struct FixpipeConfig {
    CO2Layout format = CO2Layout::ROW_MAJOR => layout;
    bool isToUB = false => _;
    FixpipeConfig(format, isToUB = false);
}""",
)
cpp_struct(
    params.FixpipeParamsV220,
    """struct FixpipeParamsV220 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
    FixpipeParamsV220(nSize, mSize, srcStride, dstStride, reluEn);
    FixpipeParamsV220(nSize, mSize, srcStride, dstStride, reluEn, quantPre, deqScalar, ndNum,
        srcNdStride, dstNdStride, unitFlag, isChannelSplit = false);
}""",
)
cpp_struct(
    params.DataCopyCO12DstParams,
    """struct DataCopyCO12DstParams {
    uint8_t sid = 0 => _;
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0;
    uint8_t clipReluPre = 0 => _;
    uint8_t eltWiseOp = 0 => _;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false => nz2nd_en;
    DataCopyCO12DstParams(nSize, mSize, dstStride, srcStride, quantPre, reluPre, channelSplit,
        nz2ndEn);
}""",
)
# The type of one of the 3510 struct's members depends on its layout, so it is sent flattened.
cpp_struct(
    params.FixpipeParamsArch3510,
    """struct FixpipeFields {
    uint16_t nSize, mSize, srcStride;
    uint32_t dstStride;
    QuantMode_t quantPre;
    uint64_t deqScalar;
    bool reluEn;
    uint8_t unitFlag, dualDstCtl;
    bool subBlockId, isChannelSplit;
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    uint16_t srcNzC0Stride = 1 => src_nz_c0_stride;
}""",
    namespace="ascendkit",
)
cpp_text("""
using ::QuantMode_t;
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    bool subBlockId = false, isChannelSplit = false;
    std::conditional_t<format == CO2Layout::NZ, uint8_t,
        std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>> params{};

    constexpr FixpipeParamsArch3510() = default;
    constexpr FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t src, uint32_t dst)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst) {}

    ::ascendkit::FixpipeFields Fields() const {
        ::ascendkit::FixpipeFields all{nSize, mSize, srcStride, dstStride, quantPre, deqScalar,
            reluEn, unitFlag, dualDstCtl, subBlockId, isChannelSplit};
        if constexpr (format == CO2Layout::ROW_MAJOR) {
            all.ndNum = params.ndNum;
            all.srcNdStride = params.srcNdStride;
            all.dstNdStride = params.dstNdStride;
        } else if constexpr (format == CO2Layout::COLUMN_MAJOR) {
            all.ndNum = params.dnNum;
            all.srcNdStride = params.srcNzMatrixStride;
            all.dstNdStride = params.dstDnMatrixStride;
            all.srcNzC0Stride = params.srcNzC0Stride;
        }
        return all;
    }
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};""")
