"""Kernel bodies over the run-time int `n` and float `x`. Each leaves its result in `r`.

The model's tests check their findings. The tests that have pyasc check the same claims against it:
it refuses the rejected ones, and its C++ agrees with the model on all but the mistranslated ones.
"""

import ast
import runpy
import textwrap

from ascendkit.asc.portability import traps

PRELUDE = """\
import math

import numpy as np

from ascendkit import asc

SCALAR_MODE = asc.SelMode.VSEL_TENSOR_SCALAR_MODE
LIMIT = 4
SIZES = (3, 5, 8)

@asc.jit
def scaled(a: int, factor: asc.ConstExpr[int]):
    return a * factor

@asc.jit
def both(a: int, b: int = 3):
    return a + b, a - b

@asc.jit
def typed(a: int, dtype: asc.DataType):
    return a

@asc.jit
def first(a: asc.LocalTensor):
    return a.get_value(0)

@asc.jit
def as_float(a: float):
    return a.cast(asc.float32)

@asc.jit
def outer(a: int):
    return scaled(a, 2)

def plain(a):
    return a + 1

@asc.jit
def kernel(out: asc.GlobalAddress, n: int, x: float, wide: asc.ConstExpr[bool]):
{body}
    result = asc.GlobalTensor()
    result.set_global_buffer(out)
    result.set_value(0, as_float(r))
"""


def load(body, folder):
    """The kernel with this body."""
    path = folder / "snippet.py"
    path.write_text(PRELUDE.format(body=textwrap.indent(body, "    ")))
    return runpy.run_path(str(path))["kernel"]


PORTABLE = [
    "r = n // -2",
    "r = (0 - n) // 2",
    "r = n / 2",
    "r = n % -3",
    "r = (0 - n) % 3",
    "r = 20 // n",
    "r = n.ceildiv(2)",
    "r = asc.ceildiv(n, 3)",
    "r = (n << 28) >> 29",
    "r = (n & 5) | (n ^ 9)",
    "r = -n",
    "r = x * n",
    "r = x // 2",
    "r = x / 3",
    "r = 1 - x",
    "r = x * 0.1 + 16777216",
    "r = x.cast(asc.int32)",
    "r = (0.0 - x).cast(asc.int32)",
    "r = n.cast(asc.float32) / 2",
    "r = (n * 40).cast(asc.int8).cast(asc.int32)",
    "r = (n.cast(asc.int64) * 2000000000 // 1000000).cast(asc.int32)",
    "r = 7 // -2 + n",
    "r = 1 if x < n else 2",
    "r = 1 if (n > 2) and (x < 3) else 2",
    "r = 1 if (n > 9) or (not n) else 2",
    "r = asc.number(0, asc.int32)\nfor i in range(n):\n    r = r + i * i",
    "r = asc.number(0, asc.int32)\nfor i in range(1, n, 2):\n    r += i",
    "r = n + 0\nfor i in range(3):\n    r = r + n",
    "r = n + 0\nif x > 2:\n    r = r * 2\nelif x > 0:\n    r = r + 1\nelse:\n    r = r - 1",
    "r = 0\nfor i in asc.static_range(len(SIZES)):\n    r = r + SIZES[i] * n",
    "r = 0\nif wide:\n    r = LIMIT\nr = r + n",
    "if wide:\n    r = n * 2\nelse:\n    r = max(n, 1)",
    "a, b = both(n)\nr = a * b",
    "r = scaled(n, 3) + scaled(n + 1, 3)",
    "r = scaled(n, 2) + outer(n)",
    "assert LIMIT == 4\nr = n",
]

REJECTED = [
    (traps.SYNTAX[ast.Break], "r = n\nfor i in range(n):\n    break"),
    (traps.SYNTAX[ast.Continue], "r = n\nfor i in range(n):\n    continue"),
    (traps.SYNTAX[ast.Lambda], "f = lambda a: a\nr = n"),
    (traps.SYNTAX[ast.FunctionDef], "def f():\n    pass\nr = n"),
    (traps.SYNTAX[ast.Dict], "d = {1: n}\nr = n"),
    (traps.SYNTAX[ast.Starred], "r = scaled(*(n, 2))"),
    (traps.SYNTAX[ast.ListComp], "items = [n for i in SIZES]\nr = n"),
    (traps.RETYPED_INDEX, "r = n\n_ = x * 2\nfor _ in range(n):\n    r = r + 1"),
    (traps.OTHER_SYNTAX, "items = {1, 2}\nr = n"),
    (traps.BUILTIN, "r = min(n, 3)"),
    (traps.BUILTIN, "r = abs(n)"),
    (traps.BUILTIN, "print(n)\nr = n"),
    (traps.CONVERSION, "r = int(x)"),
    (traps.POWER, "r = n**2"),
    (traps.INVERSION, "r = ~n"),
    (traps.NEGATED_FLOAT, "r = -x + 1"),
    (traps.CHAINED_COMPARISON, "r = 1 if 0 < n < 9 else 2"),
    (traps.MEMBERSHIP, "r = 1 if LIMIT in SIZES else 2"),
    (traps.LONG_LOGIC, "r = 1 if n > 0 and n < 9 and x > 0 else 2"),
    (traps.CONSTANT_LOGIC, "r = n\nif wide and LIMIT > 2:\n    r = n + 1"),
    (traps.CONSTANT_LOGIC, "r = n\nif not wide:\n    r = n + 1"),
    (traps.RUN_TIME_ASSERT, "assert n > 0\nr = n"),
    (traps.RUN_TIME_INDEX, "r = SIZES[n % 3]"),
    (traps.CONSTANT_METHOD, "r = n\nif n < 0:\n    r = n + LIMIT.ceildiv(3)"),
    (traps.CHOSEN_OBJECT, "t = asc.int32 if wide else asc.int16\nr = n"),
    (traps.OTHER_LOOP, "r = n\nfor size in SIZES:\n    r = r + size"),
    (traps.LOOP_ELSE, "r = n\nfor i in range(n):\n    pass\nelse:\n    pass"),
    (traps.MANY_TARGETS, "r = s = n"),
    (traps.EARLY_RETURN, "r = n\nif n < 0:\n    return"),
    (traps.LEAKED, "if n > 0:\n    r = n + 1"),
    (traps.LEAKED, "for i in range(n):\n    pass\nr = i"),
    (traps.CONSTANT_CHANGED, "r = 0\nfor i in range(n):\n    r = r + i"),
    (traps.CONSTANT_CHANGED, "r = 0\nif n > 2:\n    r = 1"),
    (traps.BECOMES_CONSTANT, "r = n\nif n > 2:\n    r = 1"),
    (traps.UNDECORATED, "r = plain(n)"),
    (traps.FORGOTTEN_HELPER, "r = outer(n) + scaled(n, 2)"),
    (traps.NOT_RUN_TIME, "r = typed(n, asc.int32)"),
]

TENSORS = """\
t = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 256)
bits = t[128:].reinterpret_cast(asc.uint8)
g = asc.GlobalTensor()
g.set_global_buffer(out + (n - 7))
asc.duplicate(t, 1.0, 256)
r = n
"""
ACCEPTED_CALLS = [
    TENSORS + "asc.select(t, bits, t, 0.0, SCALAR_MODE, 64)\n"
    "asc.select(t, bits, t, n, SCALAR_MODE, [1, 0], 1, asc.BinaryRepeatParams())\n"
    "asc.set_cmp_mask(t)\n"
    "asc.select(t, bits, t, 1, asc.BinaryRepeatParams())\n"
    "asc.copy(t[64:], t, [n, 0], 1, asc.CopyRepeatParams(1, 1, 8, 8))\n"
    "asc.reduce_max(t, t, t[64:], n, wide)\n"
    "asc.duplicate(t, -math.inf, n)\n"
    "r = -t.reinterpret_cast(asc.int32).get_value(0) * out.dtype.sizeof()"
]
REJECTED += [
    (trap, TENSORS + call)
    for trap, call in [
        (traps.INTEGER_SCALAR, "asc.select(t, bits, t, 0, SCALAR_MODE, 64)"),
        (traps.INTEGER_SCALAR, "asc.set_deq_scale(2)"),
        (traps.RUN_TIME_MASK, "asc.copy(t[64:], t, n, 1, asc.CopyRepeatParams(1, 1, 8, 8))"),
        (traps.RUN_TIME_ARGUMENT, "asc.reduce_max(t, t, t[64:], 64, n > 0)"),
        (traps.RUN_TIME_ARGUMENT, "asc.TQue(asc.TPosition.VECIN, n)"),
        (traps.RUN_TIME_ARGUMENT, "asc.abs(t, t, 8, 1, asc.UnaryRepeatParams(), n > 0)"),
        (traps.RUN_TIME_ARGUMENT, "for i in asc.static_range(n):\n    pass"),
        (
            traps.RUN_TIME_ARGUMENT,
            "asc.select(t, bits, t, 0.0, SCALAR_MODE, [n, 0], 1, asc.BinaryRepeatParams())",
        ),
        (traps.TUPLE_MASK, "asc.add(t, t, t, (1, 0), 1, asc.BinaryRepeatParams())"),
        (traps.NUMPY_SCALAR, "asc.muls(t, t, np.float32(2), 8)"),
        (traps.MISSING_TYPE, "asc.set_atomic_add()\nasc.set_atomic_none()"),
        (traps.SECOND_TYPE, "r = first(t) + first(t.reinterpret_cast(asc.int32))"),
        (traps.SECOND_TYPE, "r = as_float(x) + as_float(n)"),
        (traps.MIXED_SYNC_ALL, "if n < 0:\n    asc.sync_all(is_aiv_only=False)"),
        (traps.OPEN_SLICE, "asc.exp(t[:], t, 8)"),
        (traps.OWN_ATTRIBUTE, "r = n * out.dtype.itemsize"),
        (traps.UNDECORATED, "asc.muls(t, t, math.sqrt(LIMIT), 8)"),
        (traps.NEGATED_FLOAT, "asc.adds(t, t, -t[8:].get_value(0), 8)"),
        (traps.NEGATED_FLOAT, "asc.adds(t, t, -g.get_value(0), 8)"),
    ]
]

MISTRANSLATED = [
    (traps.WHILE_TEST, "r = asc.number(0, asc.int32)\nwhile r < n:\n    r = r + 2"),
    (traps.NEGATIVE_STEP, "r = n + 0\nfor i in range(n, 0, -1):\n    r = r + i"),
    (traps.SHARED_START, "r = n\nfor i in range(3):\n    r = r + n"),
    (traps.SECOND_CONSTANT, "r = scaled(n, 2) + scaled(n, 3)"),
    (traps.SHADOWED, "if n > 0:\n    wide = n + 1\nr = n + wide"),
]

SURPRISING = [
    (traps.TRUNCATED, "r = n * 0.5"),
    (traps.TRUNCATED, "r = 1 if n < 7.5 else 2"),
    *(
        (traps.STAYS_INTEGER, f"r = {value}")
        for value in (
            "1.0 / n",
            "1 / n",
            "n / 2.0",
            "n * 1.0 / 2",
            "n * x",
            "n + x",
            "1 if n < x else 2",
        )
    ),
]
"""The model and pyasc agree on these, and Python does not."""
