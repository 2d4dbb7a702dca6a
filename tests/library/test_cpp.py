"""The C++ forms: template arguments, overloads, and tilings that a host function has filled."""

import ast
import builtins

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import ascendkit
from ascendkit.cpp import notation, registry
from ascendkit.isa.signatures import FUNCTIONS
from tests.cpp.support import kernels, run_program
from tests.library.harness import both, matrix

lib = kernels("""
// Runs `body` on an input, an output and scratch space, which each hold 512 floats.
template <class Body>
__aicore__ inline void InUb(GM_ADDR x, GM_ADDR y, Body body) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[3];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 2048);
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x);
    to.SetGlobalBuffer((__gm__ float*)y);
    auto in = buffers[0].Get<float>(), out = buffers[1].Get<float>();
    DataCopy(in, from, 512);
    Duplicate(out, 0.0f, 512);
    PipeBarrier<PIPE_ALL>();
    body(in, out, buffers[2].Get<uint8_t>());
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, out, 512);
}
#define KERNEL(name, ...)                                                    \\
    extern "C" __global__ __vector__ void name(GM_ADDR x, GM_ADDR y) {       \\
        InUb(x, y, [](auto in, auto out, auto tmp) { __VA_ARGS__; });        \\
    }

KERNEL(activations,
    Sigmoid(out, in, tmp, 75);
    Gelu(out[80], in, 75);
    SwiGLU(out[160], in, in[80], 1.5f, 75);
    Exp<float, 10>(out[240], in, tmp, 75);
    Power(out[320], 2.0f, in, 75);
    Arange(out[400], min(3, 4) * 1.0f, sqrt(max(0.25f, -1)), 80))

constexpr SinConfig PRECISE = {SinAlgo::RADIAN_REDUCTION};
KERNEL(sines,
    tmp.SetSize(32);
    Sin(out, in, tmp, 64);
    Sin<float, false, PRECISE>(out, in, tmp, 64))

constexpr SoftmaxConfig PACKED = {true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
KERNEL(softmaxes,
    SoftMaxShapeInfo shape{3, 48, 3, 45};
    SoftMaxTiling none;
    SoftMax<float>(out, in, none, shape);
    SoftmaxFlashV2<float, false, false, false, false, PACKED>(
        out[144], out[288], out[296], in, out[304], out[288], out[296], none, shape))

KERNEL(reductions,
    uint32_t shape[] = {5, 37}, column[] = {8, 1}, wide[] = {8, 11};
    ReduceSum<float, Pattern::Reduce::AR>(out, in, tmp, shape, true);
    ReduceMax<float, Pattern::Reduce::RA>(out[8], in, tmp, shape, true);
    Broadcast<float, 2, 1>(out[48], in, wide, column))

KERNEL(sorts,
    auto indices = out[256].template ReinterpretCast<int32_t>();
    auto records = out[384], scores = in;
    ArithProgression(indices, 0, 1, 64);
    Concat(scores, in, records, 2);
    auto numbers = indices.template ReinterpretCast<uint32_t>();
    Sort<float, true>(records, scores, numbers, tmp.template ReinterpretCast<float>(), 2);
    Extract(out, numbers, records, 2))
""")


def launched(kernel, part):
    x, y = matrix(1, 512).ravel(), np.zeros(512, np.float32)
    with ascendkit.Device(part) as device:
        kernel[1](x, y)
    assert not device.launches[0].findings
    return x, y


def test_activations_and_the_compilers_scalar_functions():
    x, y = launched(lib.activations, "910B3")
    x, gate = x[:75].astype(float), x[80:155]
    gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    swiglu = x * gate * special.expit(1.5 * gate)
    expected = special.expit(x), gelu, swiglu, np.exp(x), 2**x, 3 + np.arange(75) / 2
    assert_allclose(y[:480].reshape(6, 80)[:, :75], expected, 2e-6)


def test_on_3510_only_the_precise_sine_needs_scratch():
    with ascendkit.Device("950PR", check="warn") as device:
        lib.sines[1](*matrix(2, 512))
    (finding,) = device.launches[0].findings
    assert (finding.code, finding.count) == ("capacity", 1)


@both
def test_softmaxes(part):
    x, y = launched(lib.softmaxes, part)
    x, (shares, powers) = x[:144].reshape(3, 48)[:, :45], y[:288].reshape(2, 3, 48)[..., :45]
    assert_allclose([shares, powers / y[288:291, None]], [special.softmax(x, axis=1)] * 2, 2e-6)
    assert_array_equal(y[296:299], x.max(axis=1))


def test_reductions_and_broadcast():
    x, y = launched(lib.reductions, "910B3")
    rows = x[:200].reshape(5, 40)[:, :37]
    assert_allclose(y[:5], rows.sum(axis=1), atol=1e-5)
    assert_array_equal(y[8:45], rows.max(axis=0))
    assert_array_equal(y[48:136], x[:8].repeat(11))


def test_a_whole_sort():
    x, y = launched(lib.sorts, "910B3")
    assert_array_equal(y[:64], -np.sort(-x[:64]))
    assert_array_equal(y[256:320].view(np.int32), np.argsort(-x[:64]))


def test_the_host_answers_with_the_vendors_sizes_and_rounds():
    result = run_program("""
    #include "tiling/tiling_api.h"
    using namespace AscendC;
    int main() {
        uint32_t most, least;
        GetErfMaxMinTmpSize(ge::Shape({333}), 2, false, most, least);
        printf("%u %u\\n", least, most);
        optiling::SoftMaxTiling softmax;
        SoftMaxTilingFunc(ge::Shape({21, 80}), 4, 6000, softmax);
        printf("%u %u %u\\n", softmax.get_splitM(), softmax.get_rangeM(), softmax.get_tailM());
        RmsNormTiling rms;
        ge::Shape shape({1, 5, 64});
        printf("%d ", GetRmsNormTilingInfo(shape, shape, 256, 4, rms));
        printf("%d ", GetRmsNormTilingInfo(shape, shape, 600, 4, rms));
        printf("%u %u %u\\n", rms.mainBsLength, rms.loopRound, rms.tailBsLength);
    }""")
    assert result.stdout.splitlines() == ["2048 5328", "8 2 5", "0 1 2 2 1"], result.stderr


def test_every_overload_names_only_what_it_is_given():
    """Most overloads are never called by a test, and Python would find a slip only then."""
    registry.import_all("ascendkit.library")
    ours = [each for each in FUNCTIONS if each.module.startswith("ascendkit.library")]
    for declared in (each for each in ours if "matmul" not in each.module):
        for signature in notation.signatures(declared):
            tree = ast.parse(signature.expression.strip())
            used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            known = {"target", *declared.names, *dict(signature.sent), *vars(builtins)}
            assert used <= known, signature.name
