"""The C++ template and the host's classes, with what only they offer."""

import ml_dtypes
import numpy as np
import pytest

import ascendkit
from tests.cpp.support import PRELUDE, kernels, run_program
from tests.matmul.harness import integers, product, to_nz
from tests.support import BOTH_ARCHITECTURES

COMMON = r"""
#include "lib/matmul_intf.h"
constexpr TPosition GM = TPosition::GM;
template <class T, bool transposed = false>
using Rows = MatmulType<GM, CubeFormat::ND, T, transposed>;
template <class T> GlobalTensor<T> At(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
TCubeTiling Tiling(int m, int n, int k) {
    return {.M = m, .N = n, .Ka = k, .Kb = k, .singleCoreM = m, .singleCoreN = n, .singleCoreK = k,
            .baseM = 64, .baseN = 64, .baseK = 64, .depthA1 = 4, .depthB1 = 4, .stepM = 1,
            .stepN = 1, .isBias = 1, .stepKa = 2, .stepKb = 2, .mxTypePara = 0x01010102};
}
#define ARGUMENTS GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR x, GM_ADDR y, int m, int n, int k
"""
CUBE = kernels(
    r"""
template <class Mm, class Prepare> void Whole(ARGUMENTS, Prepare prepare) {
    TPipe pipe;
    Mm mm;
    TCubeTiling tiling = Tiling(m, n, k);
    REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &tiling);
    mm.SetTensorA(At<typename Mm::AType::T>(a), Mm::AType::isTrans);
    mm.SetTensorB(At<typename Mm::BType::T>(b), Mm::BType::isTrans);
    prepare(mm);
    mm.IterateAll(At<typename Mm::CType::T>(c));
    mm.End();
}
#define WHOLE(name, prepare, ...) __global__ __cube__ void name(ARGUMENTS) { \
    Whole<Matmul<__VA_ARGS__>>(a, b, c, x, y, m, n, k, [&](auto& mm) { prepare; }); }

constexpr auto FIXED = GetMatmulApiTiling<Rows<half>, Rows<half>, Rows<float>, Rows<float>>(
    GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{999, 999, 999, 32, 48, 16}));
WHOLE(fixed, (mm.SetOrgShape(m, n, k), mm.SetTail(m, n, k), mm.SetBias(At<float>(x))),
      Rows<half>, Rows<half>, Rows<float>, Rows<float>, FIXED)

void EveryOtherRow(const LocalTensor<int8_t>& block, const __gm__ void* gm, int row, int col,
                   int height, int width, uint64_t pitch, uint64_t) {
    Nd2NzParams how(1, height, width, 0, 2 * pitch, (height + 15) / 16 * 16, 1, 0);
    auto corner = At<half>((GM_ADDR)gm)[row * 128 * pitch + col * 64];
    DataCopy(block.ReinterpretCast<half>(), corner, how);
}
void Rectified(const __gm__ void* gm, const LocalTensor<int8_t>& tile, const void* given, uint64_t,
               uint64_t relu) {
    auto& params = *static_cast<const DataCopyOutParams*>(given);
    uint16_t rows = params.burstLen / 2;
    FixpipeParamsV220 how(params.oriNSize, rows, (rows + 15) / 16 * 16, params.dstStride, relu);
    Fixpipe(At<float>((GM_ADDR)gm), tile.ReinterpretCast<float>(), how);
}
WHOLE(called_back, (mm.SetUserDefInfo(k), mm.SetSelfDefineData(1)), Rows<half>, Rows<half>,
      Rows<float>, Rows<float>, CFG_NORM, MatmulCallBackFunc<Rectified, EveryOtherRow, nullptr>)

#if ASCENDKIT_ARCH == 2201
WHOLE(nibbles, mm.SetBias(At<int32_t>(x)), Rows<int4b_t>, Rows<int4b_t>, Rows<int32_t>)
WHOLE(nibbles_transposed, mm.SetBias(At<int32_t>(x)), Rows<int4b_t>, Rows<int4b_t, true>,
      Rows<int32_t>)
WHOLE(sparse, (mm.SetSparseIndex(At<uint8_t>(x)), mm.SetBias(At<int32_t>(y))), Rows<int8_t>,
      SparseMatmulType<GM, GM, CubeFormat::ND, int8_t, true>, Rows<int32_t>, Rows<int32_t>, CFG_MDL)
#else
WHOLE(fp8, , Rows<fp8_e4m3fn_t>, Rows<fp8_e5m2_t>, Rows<float>)
template <class T, bool transposed>
using Scaled = MatmulTypeWithScale<GM, GM, CubeFormat::ND, T, transposed>;
#define SCALED(name, T, transposed) WHOLE(name, \
    (mm.SetTensorScaleA(At<fp8_e8m0_t>(x), transposed), \
     mm.SetTensorScaleB(At<fp8_e8m0_t>(y), transposed)), \
    Scaled<T, transposed>, Scaled<T, transposed>, Rows<float>, Rows<float>, CFG_MDL, \
    MatmulCallBackFunc<>, Impl::Detail::MatmulWithScalePolicy)
SCALED(mx8, fp8_e5m2_t, false)
SCALED(mx8_transposed, fp8_e5m2_t, true)
SCALED(mx4, fp4x2_e2m1_t, false)
SCALED(mx4_transposed, fp4x2_e2m1_t, true)
#endif
""",
    prelude=f"#define ASCENDC_CUBE_ONLY\n{PRELUDE}{COMMON}",
)
M, N, K = 70, 100, 270


def run(name, a, b, x=None, y=None, part="910B3", result_type=np.float32, k=K):
    c = np.zeros((M, N), result_type)
    with ascendkit.Device(part) as device:
        getattr(CUBE, name)[1](a, b, c, x, y, M, N, k)
    assert device.launches[0].findings == []
    return c


def packed(codes):
    codes = np.ascontiguousarray(codes).astype(np.uint8) & 15
    return codes[:, ::2] | codes[:, 1::2] << 4


@pytest.mark.parametrize("part", BOTH_ARCHITECTURES)
def test_a_constant_tiling(part):
    a, b, bias = integers((M, K)), integers((K, N)), integers((N,), np.float32)
    np.testing.assert_array_equal(run("fixed", a, b, bias, part=part), product(a, b) + bias)


def test_callbacks_replace_the_copies():
    a, b = integers((2 * M, K)), integers((K, N))
    np.testing.assert_array_equal(run("called_back", a, b), np.maximum(product(a[::2], b), 0))


@pytest.mark.parametrize("name", ["nibbles", "nibbles_transposed"])
def test_int4(name):
    a, b, bias = integers((M, K), np.int8), integers((K, N), np.int8), integers((N,), np.int32)
    stored = packed(b.T if "transposed" in name else b)
    c = run(name, packed(a), stored, bias, result_type=np.int32)
    np.testing.assert_array_equal(c, product(a, b) + bias)


def test_a_sparse_b():
    k, random = 320, np.random.default_rng(0)
    a, values, bias = (
        integers((M, k), np.int8),
        integers((N, k // 4, 2), np.int8),
        integers((N,), np.int32),
    )
    places = np.sort(random.random((N, k // 4, 4)).argsort()[..., :2])
    dense = np.zeros((N, k // 4, 4), np.int8)
    np.put_along_axis(dense, places, values, 2)
    index = ((places - [0, 1]).reshape(N, -1, 4) << [0, 2, 4, 6]).sum(2).astype(np.uint8)
    c = run("sparse", a, values, to_nz(index, 8), bias, result_type=np.int32, k=k)
    np.testing.assert_array_equal(c, product(a, dense.reshape(N, k).T) + bias)


def test_two_kinds_of_fp8():
    a, b = integers((M, K), ml_dtypes.float8_e4m3fn), integers((K, N), ml_dtypes.float8_e5m2)
    c = run("fp8", a.view(np.uint8), b.view(np.uint8), part="950PR")
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize("name", ["mx8", "mx8_transposed", "mx4", "mx4_transposed"])
def test_mx_scales(name):
    a, b, transposed = integers((M, K)), integers((K, N)), "transposed" in name
    random, groups = np.random.default_rng(0), -(-K // 64) * 2
    scale_a, scale_b = (random.integers(125, 130, (n, groups), np.uint8) for n in (M, N))

    def stored(matrix):
        matrix = np.ascontiguousarray(matrix.T if transposed else matrix)
        if "4" in name:
            return packed(matrix.astype(ml_dtypes.float4_e2m1fn).view(np.uint8))
        return matrix.astype(ml_dtypes.float8_e5m2).view(np.uint8)

    def in_pairs(scales):
        return scales.reshape(len(scales), -1, 2).transpose(1, 0, 2).copy()

    def factors(scales):
        return 2.0 ** (scales.astype(int) - 127).repeat(32, 1)[:, :K]

    scales = (in_pairs(scale_a), scale_b) if transposed else (scale_a, in_pairs(scale_b))
    c = run(name, stored(a), stored(b), *scales, part="950PR")
    np.testing.assert_array_equal(c, (a * factors(scale_a)) @ (b * factors(scale_b).T))


PROGRAM = r"""
#include <vector>
#include "acl/acl.h"
#include "tiling/tiling_api.h"
template <class T> struct Halves {
    using Shared = MatmulType<GM, CubeFormat::ND, T, false, LayoutMode::NONE, true>;
    Matmul<Rows<T>, Shared, Rows<float>, Rows<float>, CFG_IBSHARE_NORM> mm;
};
__global__ __aicore__ void tiles(GM_ADDR a, GM_ADDR c, __kfc_workspace__ GM_ADDR workspace,
                                 TCubeTiling tiling) {
    TPipe pipe;
    Halves<half> halves;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), halves.mm, &tiling);
    int top = GetBlockIdx() * tiling.singleCoreM, count = 0;
    halves.mm.SetTensorA(At<half>(a)[top * tiling.Ka]);
    halves.mm.SetTensorB(At<half>(a));
    for (; halves.mm.Iterate(); ++count) halves.mm.GetTensorC(At<float>(c)[top * tiling.N]);
    if (!top) AscendC::printf("%d tiles, then %d\n", count, halves.mm.Iterate());
    halves.mm.End();
}
int main() {
    namespace host = matmul_tiling;
    auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
    uint64_t ub = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
    ::printf("%u cores, %lu bytes\n", platform.GetCoreNumAic(), ub);
    host::MultiCoreMatmulTiling tiler({platform.GetSocVersion(), 65536, 2048, ub});
    tiler.SetAType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    tiler.SetOrgShape(64, 64, 64);
    tiler.SetShape(-1, -1, -1);
    tiler.SetDim(2);
    tiler.SetSingleShape(32, 64);
    ::printf("%d ", tiler.SetFixSplit(20, 32));
    optiling::TCubeTiling data;
    tiler.SetFixSplit(16, 32);
    ::printf("%ld\n", tiler.GetTiling(data));
    host::SysTilingTempBufSize sizes{.l1Size = 1 << 20};
    MultiCoreMatmulGetTmpBufSize(data, sizes);
    ::printf("L1 %d, L0C %d\n", sizes.l1Size, sizes.l0cSize);
    fflush(stdout);
    TCubeTiling tiling;
    data.SaveToBuffer(&tiling, data.GetDataSize());

    std::vector<half> a(4096);
    std::vector<float> c(4096);
    for (int i = 0; i < 4096; ++i) a[i] = half(i / 64 % 7);
    uint8_t *aDevice, *cDevice, *workspace;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc((void**)&aDevice, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&cDevice, 16384, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&workspace, platform.GetLibApiWorkSpaceSize(), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(aDevice, 8192, a.data(), 8192, ACL_MEMCPY_HOST_TO_DEVICE);
    tiles<<<data.get_usedCoreNum() / 2, nullptr, nullptr>>>(aDevice, cDevice, workspace, tiling);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(c.data(), 16384, cDevice, 16384, ACL_MEMCPY_DEVICE_TO_HOST);
    ::printf("%g %g\n", c[64 + 63], c[62 * 64]);
}
"""


def test_a_program_tiles_on_the_host_and_takes_tiles_in_a_loop():
    result = run_program(PRELUDE + COMMON + PROGRAM, "--device", "910B3")
    assert (result.returncode, result.findings) == (0, []), result.stderr
    column = sum(row % 7 for row in range(64))
    for line in ("20 cores, 196352 bytes", "-1 0", "4 tiles, then 0", f"{column} {6 * column}"):
        assert line in result.stdout
    assert "L1 1048576, L0C 2048" in result.stdout
    assert "SetFixSplit failed: base_m must be a multiple of 16" in result.stderr
