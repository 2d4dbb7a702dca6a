"""Seeded damage to sources and to a child's messages. `ASCENDKIT_FUZZ=N` runs N times as much."""

import random
import re
from collections import Counter

import numpy as np
import pytest

import ascendkit
from ascendkit.cpp import library
from ascendkit.cpp.errors import ChannelError
from ascendkit.cpp.kernels import find_kernels
from ascendkit.cpp.rewriting import rewrite
from ascendkit.cpp.tokens import Tokens
from tests.cpp.support import FUZZ_SCALE, HELPERS, kernels

SOURCE = r"""
namespace outer { namespace inner {
template <class T, int n = (1 > 0)> struct Box {
    __aicore__ inline Box(T v) : value{v}, other(v) { do { ++value; } while (value < 3); }
    __aicore__ inline T operator()(int i) const { return memcpy(&i, &value, 1), value; }
    T value, other;
};
template <class T, class... Rest>
__global__ __mix__(1, 2) void mixed(__kfc_workspace__ uint8_t* w, Box<T, 2>, Rest... rest) {
    __ubuf__ T table[8], spare[2][4];
    auto raw = (__ubuf__ T*)64 + 1'000, cast = reinterpret_cast<__cbuf__ T*>(raw);
#pragma unroll
    for (int i = 0; i < 8; ++i) while (table[i]) if (i) goto out; else std::printf("%d", i);
out:;
}
} }
extern "C" __global__ __aicore__ void plain(int a[], float = 1.0f) {
    TaskType(true, KERNEL_TYPE_AIC_ONLY);
}
__simd_vf__ void lanes() { for (;;) {} }
int main() {
    outer::inner::mixed<half><<<n >> 1, nullptr,
        streams[0]>>>(w, {1}, 2);
    plain<<<1>>>(nullptr);
}
"""
DISGUISED = ['"k<<<1>>>(); __global__ for(;;){"', "'{'", "'\"'", 'R"x(__aicore__ )" \n }<<<)x"']
PIECES = re.findall(r"<<<|\w+|\s+|.", SOURCE)
STRAYS = [*PIECES, *DISGUISED, '"', "'", 'R"(', "\\", "\0", "\xe4\xb8", '\n# 7 "b.h" 3\n', "\n#"]


def read(text):
    return Tokens(f'# 1 "a.asc"\n{text}', lambda _: False)


def test_damaged_sources_keep_their_lines_and_raise_nothing():
    for seed in range(150 * FUZZ_SCALE):
        rng, pieces = random.Random(seed), list(PIECES)
        for _ in range(rng.choice([1, 2, 5, 30])):
            at = rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.choice([0, 1, 1, 9, 400])] = rng.choices(
                STRAYS, k=rng.randrange(3)
            )
        tokens = read("".join(pieces))
        find_kernels(tokens)
        for for_core in (False, True):
            text = rewrite(tokens, for_core=for_core)
            assert text.count("\n") == tokens.source.count("\n"), f"seed {seed}"


@pytest.mark.parametrize("for_core", [False, True])
def test_layout_and_literals_do_not_change_the_result(for_core):
    def words(text):
        return [word for word in read(text).texts if word not in DISGUISED]

    intact = read(SOURCE.replace("#pragma unroll", ""))
    expected = words(rewrite(intact, for_core=for_core))
    assert not {"<<<", "__global__", "__aicore__", "__ubuf__"} & set(expected)
    for seed in range(20 * FUZZ_SCALE):
        rng = random.Random(seed)
        parts = [
            f"{word} {rng.choice(DISGUISED)}" if word in ("return", "=") else word
            for word in intact.texts
        ]
        text = "".join(part + rng.choice([" ", " ", "\n", "\t\n "]) for part in parts)
        assert words(rewrite(read(text), for_core=for_core)) == expected, f"seed {seed}"


LIB = kernels(
    HELPERS
    + r"""
KERNEL busy(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    auto tile = queue.AllocTensor<float>();
    DataCopyPad(tile, Gm(x), {1, 256, 0, 0, 0}, DataCopyPadExtParams<float>());
    queue.EnQue(tile);
    tile = queue.DeQue<float>();
    uint64_t mask[] = {0xFF, 0};
    Muls(tile, tile, 2.0f, mask, 1, UnaryRepeatParams());
    Cast(Ub<half>(512, 64), tile, RoundMode::CAST_RINT, 64);
    for (int i = 0; i < 20; ++i) {}
    printf("%f %s", tile.GetValue(1), "text");
    __ubuf__ int table[8];
    table[0] = *(__gm__ int*)x;
    SetFlag<HardEvent::V_MTE3>(0);
    WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(Gm(y), tile, 64);
    queue.FreeTensor(tile);
}
"""
)
ODD_WORDS = (0, 1, -1, 2, 7, 255, 1 << 16, 1 << 31, 1 << 44, (1 << 63) - 1, -(1 << 63))


def damage(rng, messages):
    messages = [tuple(map(list, message)) for message in messages]
    for _ in range(rng.choice([1, 1, 3])):
        definitions, calls = rng.choice(messages)
        words = definitions if rng.random() < 0.3 else calls
        at = rng.randrange(len(words) + 1)
        near = words[at - 1] if words else 0
        new = rng.choice([*ODD_WORDS, near, near ^ 1 << rng.randrange(63)])
        words[at : at + rng.choice([0, 1, 1, 1, 99])] = [new] * (rng.random() < 0.9)
    return messages


def test_damaged_messages_end_in_a_report(monkeypatch):
    """As when a kernel writes over its own stack. A real child's messages are played back."""
    server = library._Server(LIB._library._build(""), auto_sync=True)
    session, recorded = server.session, []
    kernel, receive = LIB._library._find("busy", ""), session.child.receive
    known = len(session.sites.decoders)

    def run():
        session.sites.clear()
        del session.sites.decoders[known:], session.sites._frames[known:]
        session.child.memory._next = 1 << 44  # The arrays get the recorded addresses.
        with ascendkit.Device(check="warn") as device:
            server.launch("busy", kernel, 1, (np.ones(64, np.float32), np.ones(64, np.float32)))
        (report,) = device.launches
        assert report.completed or report.findings
        return report.findings[-1].code if report.findings else "clean"

    def play_back():
        if not waiting:
            raise ChannelError("exited with status 0")
        return waiting.pop(0)

    monkeypatch.setattr(
        session.child, "receive", lambda: recorded.append(receive()) or recorded[-1]
    )
    assert run() == "clean"
    monkeypatch.setattr(session.child, "receive", play_back)
    monkeypatch.setattr(session.child, "send", lambda _: None)
    waiting = list(recorded)
    assert run() == "clean"
    seen = Counter()
    for seed in range(200 * FUZZ_SCALE):
        waiting = damage(random.Random(seed), recorded)
        try:
            seen[run()] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    server.close()
    assert {"crash", "constraint", "out-of-bounds"} <= seen.keys()
