"""Random kernels, written out in both languages with each statement on the same line.

Most steps are sound. Some leave their buffer, miss the grid or lack a flag, so that there are
findings to compare.
"""

import random
from typing import NamedTuple

LENGTH = 1024
"""Elements in each of the arguments x, y (float32) and h (float16)."""
_TILE = 256
_TILES = "abc"
_EVENTS = ("MTE2_V", "V_MTE3", "MTE3_MTE2", "V_MTE2", "MTE3_V", "V_S", "S_V")


class Line(NamedTuple):
    python: str
    cpp: str


def _camel(name):
    return name.title().replace("_", "")


def _call(name, *arguments):
    """Each argument is a `Line`, or is the same in both languages."""
    python, cpp = zip(
        *(a if isinstance(a, Line) else (str(a),) * 2 for a in arguments), strict=True
    )
    name = name if isinstance(name, Line) else Line(name, _camel(name))
    return Line(f"asc.{name.python}({', '.join(python)})", f"{name.cpp}({', '.join(cpp)});")


def _struct(name, *values):
    listed = ", ".join(map(str, values))
    return Line(f"asc.{name}({listed})", f"{name}({listed.lower()})")


def _from(tensor, start):
    return Line(f"{tensor}[{start}:]", f"{tensor}[{start}]")


def _flags(event, number=0):
    return [
        Line(
            f"asc.{verb}_flag(asc.HardEvent.{event}, {number})",
            f"{verb.title()}Flag<HardEvent::{event}>({number});",
        )
        for verb in ("set", "wait")
    ]


def _barrier(pipe):
    return Line(f"asc.pipe_barrier(asc.PipeID.PIPE_{pipe})", f"PipeBarrier<PIPE_{pipe}>();")


def _local(name, dtype, position, address, count):
    python = {"float": "float32", "half": "float16"}[dtype]
    return Line(
        f"{name} = asc.LocalTensor(asc.{python}, asc.TPosition.{position}, {address}, {count})",
        f"LocalTensor<{dtype}> {name}(TPosition::{position}, {address}, {count});",
    )


def _arguments():
    return [
        Line(
            f"{name}s = asc.GlobalTensor(); {name}s.set_global_buffer({name})",
            f"GlobalTensor<{dtype}> {name}s; {name}s.SetGlobalBuffer((__gm__ {dtype}*){name});",
        )
        for name, dtype in (("x", "float"), ("y", "float"), ("h", "half"))
    ]


class _Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.carelessness = self.rng.choice([0, 0, 0.05, 0.2])

    def slips(self):
        return self.rng.random() < self.carelessness

    def tile(self):
        start = self.rng.choice([3, 200] if self.slips() else [0, 0, 8, 64])
        return _from(self.rng.choice(_TILES), start)

    def gm(self, name):
        start = 1000 if self.slips() else self.rng.randrange(64)
        return _from(name, start if self.slips() else f"{start} + 256 * block")

    def count(self):
        return 8 * self.rng.randint(1, 16)

    def copy(self):
        rng = self.rng
        ends = rng.choice([(self.tile(), self.gm("xs")), (self.gm("ys"), self.tile())])
        strides = _struct("DataCopyParams", *(rng.randint(1, 3) for _ in range(4)))
        return [_call("data_copy", *ends, rng.choice([self.count(), strides]))]

    def padded_copy(self):
        params = _struct("DataCopyExtParams", 2, 4 * self.rng.randint(1, 30), 1, 4, 0)
        return [_call("data_copy_pad", self.gm("ys"), self.tile(), params)]

    def arithmetic(self):
        rng, number = self.rng, self.rng.randint(-40, 40) / 8
        name, *operands = rng.choice(
            [
                (rng.choice(["add", "sub", "mul", "max"]), self.tile(), self.tile()),
                (
                    rng.choice(["adds", "muls", "mins"]),
                    self.tile(),
                    Line(f"{number}", f"{number}f"),
                ),
                (rng.choice(["abs", "exp", "relu"]), self.tile()),
                ("duplicate", Line(f"{number}", f"{number}f")),
            ]
        )
        return [_call(name, self.tile(), *operands, rng.randint(1, 128))]

    def masked(self):
        strides = _struct("UnaryRepeatParams", 1, self.rng.randint(1, 2), 8, 8)
        mask, repeats = self.rng.randint(1, 64), self.rng.randint(1, 2)
        return [_call("abs", "a", "b", Line(f"{mask}", f"uint64_t({mask})"), repeats, strides)]

    def cast(self):
        mode = self.rng.choice(["CAST_RINT", "CAST_FLOOR", "CAST_CEIL"])
        rounding = Line(f"asc.RoundMode.{mode}", f"RoundMode::{mode}")
        return [
            _call("cast", "halves", self.tile(), rounding, 64),
            *_flags("V_MTE3"),
            _call("data_copy", self.gm("hs"), "halves", 64),
        ]

    def element(self):
        to, source = self.rng.sample(_TILES, 2)
        first, second = (self.rng.randrange(_TILE) for _ in range(2))
        return [
            Line(
                f"{to}.set_value({first}, {source}.get_value({second}) * 0.5)",
                f"{to}.SetValue({first}, {source}.GetValue({second}) * 0.5f);",
            )
        ]

    def signal(self):
        pair = _flags(self.rng.choice(_EVENTS), self.rng.randrange(2))
        return [self.rng.choice(pair)] if self.slips() else pair

    def queued(self):
        steps = [
            Line("t = queue.alloc_tensor(asc.float32)", "t = queue.AllocTensor<float>();"),
            _call("data_copy", "t", self.gm("xs"), 64),
            Line("queue.enque(t)", "queue.EnQue(t);"),
            Line("t = queue.deque(asc.float32)", "t = queue.DeQue<float>();"),
            _call("add", "a", "a", "t", 64),
            Line("queue.free_tensor(t)", "queue.FreeTensor(t);"),
        ]
        return steps[:1] + [step for step in steps[1:] if not self.slips()]

    def steps(self, count):
        kinds = [self.copy, self.arithmetic] * 2
        kinds += [self.padded_copy, self.masked, self.cast, self.element, self.signal, self.queued]
        for _ in range(count):
            yield from self.rng.choice(kinds)()
            yield _barrier("V" if self.slips() else "ALL")

    def loop(self):
        trips = self.rng.randint(2, 20)
        *body, last = (Line(f"    {each.python}", each.cpp) for each in self.steps(3))
        head = Line(f"for _ in range({trips}):", f"for (int i = 0; i < {trips}; ++i) {{")
        return [head, *body, Line(last.python, f"{last.cpp} }}")]

    def vector_kernel(self):
        lines = [
            Line("block = asc.get_block_idx()", "int64_t block = GetBlockIdx();"),
            Line("pipe = asc.TPipe()", "TPipe pipe; LocalTensor<float> t;"),
            Line("queue = asc.TQue(asc.TPosition.VECIN, 1)", "TQue<TPosition::VECIN, 1> queue;"),
            Line("pipe.init_buffer(queue, 2, 256)", "pipe.InitBuffer(queue, 2, 256);"),
            _local("halves", "half", "VECCALC", 1024, 64),
        ]
        for number, name in enumerate(_TILES, 2):
            lines.append(_local(name, "float", "VECCALC", 4 * _TILE * number, _TILE))
            lines += [] if self.slips() else [_call("data_copy", name, self.gm("xs"), _TILE)]
        lines += [_barrier("ALL"), *self.steps(5), *self.loop(), *self.steps(3)]
        return [*lines, _call("data_copy", _from("ys", "256 * block"), "a", _TILE)]

    def cube_kernel(self):
        m, n, k = (self.rng.randint(1, 2) for _ in range(3))
        lines, loads = [_local("product", "float", "CO1", 0, 1024)], []
        for side, address, blocks in (("A", 0, m * k), ("B", 2048, n * k)):
            near, far = f"near{side}", f"far{side}"
            lines += [
                _local(far, "half", f"{side}1", address, 1024),
                _local(near, "half", f"{side}2", 0, 1024),
                _call("data_copy", far, "hs", 256 * blocks),
            ]
            transposed = self.rng.random() < 0.5
            params = _struct("LoadData2DParams", 0, blocks, 1, 0, 0, transposed, 0)
            loads.append(_call("load_data", near, far, params))
        sizes = Line(
            f"asc.MmadParams(m={16 * m}, n={16 * n}, k={16 * k})",
            f"MmadParams({16 * m}, {16 * n}, {16 * k}, 0, false, true)",
        )
        result = Line(
            f"asc.FixpipeParamsV220(n_size={16 * n}, m_size={16 * m}, src_stride={16 * m}, "
            f"dst_stride={16 * n})",
            f"FixpipeParamsV220({16 * n}, {16 * m}, {16 * m}, {16 * n}, false)",
        )
        for event, steps in (
            ("MTE2_MTE1", loads),
            ("MTE1_M", [_call("mmad", "product", "nearA", "nearB", sizes)]),
            ("M_FIX", [_call("fixpipe", "ys", "product", result)]),
        ):
            lines += ([] if self.slips() else _flags(event)) + steps
        return lines


def sources(seeds):
    """A Python module and a C++ file, each with a kernel `twinSEED` for every seed."""
    lines = [
        Line("from ascendkit import asc", '#include "kernel_operator.h"'),
        Line("KernelType = asc.runtime.config.KernelType", "using namespace AscendC;"),
    ]
    for seed in seeds:
        writer, on_cube = _Writer(seed), seed % 5 == 0
        kind, mark = ("AIC_ONLY", "__cube__") if on_cube else ("AIV_ONLY", "__vector__")
        body = _arguments() + (writer.cube_kernel() if on_cube else writer.vector_kernel())
        lines += [
            Line(f"@asc.jit(kernel_type=KernelType.{kind})", f"__global__ {mark}"),
            Line(
                f"def twin{seed}(x, y, h):", f"void twin{seed}(GM_ADDR x, GM_ADDR y, GM_ADDR h) {{"
            ),
            *(Line(f"    {each.python}", each.cpp) for each in body),
            Line("", "}"),
        ]
    return ("\n".join(text) + "\n" for text in zip(*lines, strict=True))
