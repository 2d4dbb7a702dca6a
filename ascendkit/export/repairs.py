"""Makes pyasc's text a file that builds by itself."""

import re

_KERNEL_HEAD = re.compile(r"^.*\b__global__ .*\{$", re.MULTILINE)
_INCLUDES = re.compile(r"(?:^#.*\n)+", re.MULTILINE)
_IMAGE_PARAMS = "AscendC::LoadData3DParamsV2 "
_IMAGE_LOAD = """
// pyasc writes LoadData3DParamsV2 in a form that does not compile, so this struct stands for it.
struct ImageBlock {
  uint8_t padList[4];
  uint16_t l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt, strideW, strideH,
      filterW, filterH, dilationW, dilationH, enTranspose, padValue, filterSizeW, filterSizeH,
      fMatrixCtrl;
};
namespace AscendC {
template <typename T>
__aicore__ inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const ImageBlock& b) {
  LoadData(dst, src, LoadData3DParamsV2<T>(
      b.padList, b.l1H, b.l1W, b.channelSize, b.kExtension, b.mExtension, b.kStartPt, b.mStartPt,
      b.strideW, b.strideH, b.filterW, b.filterH, b.dilationW, b.dilationH, b.enTranspose, false,
      static_cast<T>(b.padValue), b.filterSizeW, b.filterSizeH, b.fMatrixCtrl));
}
}

"""


def repaired(source: str, kernel_type: str) -> str:
    # pyasc tells only its compiler which cores the kernel needs.
    stated = f"\n  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{kernel_type});"
    source = _KERNEL_HEAD.sub(lambda head: head[0] + stated, source)
    if _IMAGE_PARAMS not in source:
        return source
    source = source.replace(_IMAGE_PARAMS, "ImageBlock ")
    return _INCLUDES.sub(lambda includes: includes[0] + _IMAGE_LOAD, source, count=1)
