"""APIs that make a tensor's contents: a progression, a constant in GM, and random numbers."""

from collections.abc import Sequence

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import BLOCK_BYTES, REPEAT_BYTES, Pipe
from ascendkit.isa.copies.padded import DataCopyExtParams, data_copy_pad
from ascendkit.isa.declarations import Rule
from ascendkit.isa.dtypes import DataType, bfloat16, float32, int32, int64
from ascendkit.isa.enums import RoundMode
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.isa.signatures import cpp_text
from ascendkit.isa.vector import fills, rules
from ascendkit.isa.vector.rules import INT8S, INT16S, INT32S, INT64S, NUMBERS
from ascendkit.library import scratch
from ascendkit.library.bindings import host, includes, overloads, struct
from ascendkit.library.calls import Call, library_api, only_3510, require
from ascendkit.library.evaluation import elementwise
from ascendkit.library.expressions import Lanes, positions
from ascendkit.library.scratch import ROOM_FOR_ALL, ROOM_FOR_TEMPORARIES, STACK_HAS_PIPE, Need

WHOLE_COUNTERS = Rule(
    "`stride` and `column` must be multiples of 4, and `column` at most `stride`",
    consequence="Rows repeat one another's numbers",
)
KNOWN_ROUNDS = Rule("`Rounds` must be 7 or 10", consequence="The kernel does not compile")
_PAGE = "sequences"
_LONGEST_FILL = 255 * REPEAT_BYTES
_WORD = (1 << 32) - 1
_MULTIPLIERS, _KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
"""The constants of Philox 4x32."""


def _progression(dtype: DataType, first: float, difference: float) -> Lanes:
    return positions(dtype if dtype.integral else float32) * difference + first


@library_api(
    "arange",
    _PAGE,
    "index/arithprogression/arithprogression_common_impl.h",
    rules.types(NUMBERS, int64),
    (rules.COUNT,),
)
def arange(dst: LocalTensor, first: float, difference: float, count: int) -> None:
    """Store `first + i * difference`. Beyond one block, 2201 also fills the rest of the last."""
    call = Call(dst=dst)
    call.alike("dst")
    count, per_block = call.count(count, dst), BLOCK_BYTES // dst.dtype.itemsize
    if count > per_block and not scratch.in_registers():
        count = round_up(count, per_block)
    elementwise(call, _progression, dst, count, dst.dtype, first, difference)


@library_api(
    "fill",
    _PAGE,
    "utils/init_global_memory/init_global_memory_v220_impl.h",
    rules.types((*rules.FLOATS, *INT16S, *INT32S), *INT8S, bfloat16, *INT64S),
    (ROOM_FOR_TEMPORARIES, STACK_HAS_PIPE),
)
def fill(target: GlobalTensor, count: int, value: float) -> None:
    """Fill GM from the UB after the `TPipe`'s buffers. Order it before any other use of that UB."""
    call = Call()
    core, dtype = call.core, target.dtype
    require(core.api.accepts(core, dtype))
    stack = scratch.stack(core)
    if stack is None:
        STACK_HAS_PIPE.broken(core, "the kernel has no TPipe")
        stack = call.private.tensor(dtype, _LONGEST_FILL // dtype.itemsize)
    call.check(stack.size, ROOM_FOR_TEMPORARIES, "no UB is free")
    source, piece = stack.reinterpret_cast(dtype), min(stack.size, _LONGEST_FILL) // dtype.itemsize
    call.step(fills.duplicate, source, value, piece)
    core.order(Pipe.V, Pipe.MTE3, "library")
    for start in range(0, count, piece):
        size = min(piece, count - start) * dtype.itemsize
        data_copy_pad(target[start:], source, DataCopyExtParams(1, size))
    core.barrier(Pipe.MTE3)


def _philox(
    dtype: DataType, rounds: int, key: Sequence[int], start: Sequence[int], stride: int, column: int
) -> Lanes:
    """Each lane works out the four words of its counter, in 64 bits, and keeps its own."""
    index = positions(int64)
    carry = (index + index / index.filled(column) * (stride - column)) >> 2
    words = []
    for word in start:
        total = carry + word
        words.append(total & _WORD)
        carry = total >> 32
    for _ in range(rounds):
        low, high = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        mixed = (high >> 32) ^ words[1] ^ key[0], high, (low >> 32) ^ words[3] ^ key[1], low
        words = [each & _WORD for each in mixed]
        key = [(part + step) & _WORD for part, step in zip(key, _KEY_STEPS, strict=True)]
    odd, upper = index & 1, (index >> 1) & 1
    pairs = [first + odd * (second - first) for first, second in (words[:2], words[2:])]
    own = pairs[0] + upper * (pairs[1] - pairs[0])
    if dtype is float32:
        return (own & ((1 << 23) - 1)).to(float32) * 2**-23
    return ((own ^ (1 << 31)) - (1 << 31)).to(int32, RoundMode.CAST_NONE)


@library_api(
    "philox_random",
    _PAGE,
    "math/philox/philox_3510_impl.h",
    only_3510(float32, *INT32S),
    (WHOLE_COUNTERS, KNOWN_ROUNDS, STACK_HAS_PIPE, ROOM_FOR_ALL),
)
def philox_random(
    dst: LocalTensor,
    key: Sequence[int],
    counter: Sequence[int],
    rounds: int,
    rows: int,
    column: int,
    stride: int,
) -> None:
    """Store Philox 4x32 numbers: words, or floats from 0 to 1. Rows are `stride` numbers apart."""
    call = Call(dst=dst)
    call.alike("dst")
    whole = rows == 1 or (stride % 4 == column % 4 == 0 and column <= stride)
    call.check(whole, WHOLE_COUNTERS, f"stride is {stride} and column is {column}")
    call.check(rounds in (7, 10), KNOWN_ROUNDS, f"Rounds is {rounds}")
    if rows > 1 and column < stride and column <= 256:  # The counters of several rows are kept.
        call.expect_room(None, REPEAT_BYTES)
    target = dst if dst.dtype is float32 else dst.reinterpret_cast(int32)
    arguments = target.dtype, rounds, tuple(key), tuple(counter), stride, column
    elementwise(call, _philox, target, call.count(rows * column, dst), *arguments)


for _name in ("Arange", "ArithProgression"):
    overloads(arange, f"<T> void {_name}(Local<T> dst, T firstValue, T diffValue, int32_t count);")
    host(Need, f"void Get{_name}MaxMinTmpSize(LIMITS) => LIMITS(target());")
for _name in ("Fill", "InitGlobalMemory"):
    overloads(fill, f"<T> void {_name}(Global<T> dst, uint64_t size, T value);")
cpp_text("using PhiloxKey = uint32_t[2]; using PhiloxCounter = uint32_t[4];")
struct("struct PhiloxRandomParams { uint32_t stride, row, column; }")
_PHILOX = """<uint16_t Rounds = 7, T> void PhiloxRandom(Local<T> dst, const uint32_t (&key)[2],
    const uint32_t (&counter)[4]"""
overloads(
    philox_random,
    f"""
    {_PHILOX}, uint16_t count) => (dst, key, counter, Rounds, 1, count, count);
    {_PHILOX}, const PhiloxRandomParams& params)
        => (dst, key, counter, Rounds, params.row, params.column, params.stride);
    """,
)
includes("index", "arithprogression")
includes("math", "philox")
includes("utils", "init_global_memory")
