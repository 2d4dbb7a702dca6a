"""The model computes a function's lines in batches. The result must be that of program order."""

import numpy as np
import pytest

import ascendkit
from tests.cpp.support import kernels
from tests.support import codes

REGISTERS, WORDS, STEPS = 4, 512, 96
LOAD, STORE, ADD, MERGE, MASK, COMPARE, INTERLEAVE, SUM, SPREAD, GATHER, MOVE, COPY = range(12)
LIBRARY = kernels(f"""
using namespace AscendC::Reg;
struct Program {{ uint16_t steps[{STEPS}][4]; uint16_t barriers; }};

__simd_vf__ void Run(__ubuf__ uint32_t* ub, const Program* program) {{
    RegTensor<uint32_t> r[{REGISTERS}], index;
    MaskReg all = CreateMask<uint32_t>(), m = all;
    for (int i = 0; i < {REGISTERS}; ++i) Duplicate(r[i], i);
    for (auto [op, d, s, n] : program->steps) {{
        auto& other = r[n % {REGISTERS}];
        uint32_t count = n % 70;
        switch (op) {{
        case {LOAD}: LoadAlign(r[d], ub + 8 * n); break;
        case {STORE}: StoreAlign(ub + 8 * n, r[s], m); break;
        case {ADD}: Add(r[d], r[s], other, m); break;
        case {MERGE}: Max<uint32_t, MaskMergeMode::MERGING>(r[d], r[s], other, m); break;
        case {MASK}: m = UpdateMask<uint32_t>(count); break;
        case {COMPARE}: Compare<uint32_t, CMPMODE::LE>(m, r[s], other, all); break;
        case {INTERLEAVE}: Interleave(r[d], r[(d + 1) % {REGISTERS}], r[s], other); break;
        case {SUM}: Reduce(r[d], r[s], m); break;
        case {SPREAD}: Duplicate(r[d], r[s], m); break;
        case {GATHER}: ShiftRights(index, r[s], short(23), all); Gather(r[d], ub, index, m); break;
        case {MOVE}: Move(r[d], r[s], m); break;
        case {COPY}: r[d] = r[s]; break;
        }}
        if (program->barriers) LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
    }}
}}

__global__ __vector__ void twice(__gm__ uint32_t* x, Program program) {{
    GlobalTensor<uint32_t> gm;
    gm.SetGlobalBuffer(x);
    LocalTensor<uint32_t> ub(TPosition::VECCALC, 0, {WORDS});
    DataCopy(ub, gm, {WORDS});
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 2; ++i) asc_vf_call<Run>((__ubuf__ uint32_t*)ub.GetPhyAddr(), &program);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm, ub, {WORDS});
}}
""")


def interpret(ub, steps):
    r, lane = [np.full(64, i, np.uint32) for i in range(REGISTERS)], np.arange(64)
    m = lane >= 0
    for op, d, s, n in steps.tolist():
        source, other, window = r[s], r[n % REGISTERS], ub[8 * n :][:64]
        if op == STORE:
            window[m] = source[m]
        elif op in (MASK, COMPARE):
            m = lane < n % 70 if op == MASK else source <= other
        elif op == INTERLEAVE:
            r[d], r[(d + 1) % REGISTERS] = np.stack([source, other], 1).reshape(2, 64)
        else:
            r[d] = {
                LOAD: window.copy(),
                ADD: (source + other) * m,
                MERGE: np.where(m, np.maximum(source, other), r[d]),
                SUM: source[m].sum(dtype=np.uint32) * (lane == 0),
                SPREAD: source[0] * m,
                GATHER: ub[source >> 23] * m,
                MOVE: np.where(m, source, r[d]),
                COPY: source,
            }[op]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_function_computes_what_it_says(seed):
    random = np.random.default_rng(seed)
    barriers, plain = seed % 2, seed % 4 < 2
    # Masks and indices from data end a batch early, so half the programs have none.
    ops = [op for op in range(12) if not (plain and op in (COMPARE, GATHER))] + 3 * [LOAD, STORE]
    period = random.choice([6, 12, STEPS])
    steps = np.c_[
        np.resize(random.choice(ops, period), STEPS),
        np.resize(random.integers(0, REGISTERS, (period, 2)), (STEPS, 2)),
        (np.resize(random.integers(0, 57, period), STEPS) + np.arange(STEPS) // period * seed) % 57,
    ]
    program = np.array((steps, barriers), LIBRARY.dtype("Program"))
    x = random.integers(0, 1 << 32, WORDS, np.uint32)
    expected = x.copy()
    for _ in range(2):
        interpret(expected, steps)
    with ascendkit.Device("950PR", check="warn") as device:
        LIBRARY.twice[1](x, program)
    np.testing.assert_array_equal(x, expected)
    assert set(codes(device.launches[0])) <= (set() if barriers else {"race"})
