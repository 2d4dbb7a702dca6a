"""Turns the words of a call into Python values, and a result into words.

`wire.h` is the other end. The shape of each call is sent once, and is compiled here into a
function that reads just its words.
"""

import struct
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from ascendkit.cpp import notation, registry
from ascendkit.cpp.errors import ChannelError
from ascendkit.isa import narrow
from ascendkit.isa.dtypes import NARROW, DataType
from ascendkit.isa.memory.tensors import GlobalTensor, LocalTensor
from ascendkit.isa.scalar.values import Scalar, Unknown, convert
from ascendkit.isa.signatures import STRUCTS, Out

WORD_MASK = (1 << 64) - 1
Take = Callable[[], int]
_DEEPEST_SHAPE = 16
_PROMISED = ("local", "object")


class Shape(NamedTuple):
    name: str
    parts: tuple["Shape", ...] = ()


class Context(Protocol):
    """The host or the core that makes a call."""

    objects: dict[int, Any]

    def running(self) -> "Context": ...
    def keep(self, value: Any) -> int: ...
    def pointer(self, address: int, dtype: DataType) -> Any: ...
    def address(self, pointer: Any) -> int: ...
    def call_back(self, thunk: int, function: int, arguments: list[int]) -> Any: ...


Decoder = Callable[[Take, Any], list[int] | None]


def read_bytes(take: Take) -> bytes:
    size = take()
    words = [take() for _ in range(-(-size // 8))]
    return struct.pack(f"{len(words)}q", *words)[:size]


def read_text(take: Take) -> str:
    return read_bytes(take).decode(errors="replace")


def read_shape(take: Take, depth: int = 0) -> Shape:
    if depth > _DEEPEST_SHAPE:
        raise ChannelError("sent a value that is nested too deeply")
    return Shape(read_text(take), tuple([read_shape(take, depth + 1) for _ in range(take())]))


def bytes_as_words(data: bytes) -> list[int]:
    return [len(data), *memoryview(data + bytes(-len(data) % 8)).cast("Q")]


@cache
def decoder(call: Callable[..., Any], shape: Shape, architecture: str, bound: bool) -> Decoder:
    """What runs `call` on the next words, and returns those of its answer.

    If `bound`, it gets the context before its arguments.
    """
    compiler = _Compiler(architecture)
    result, *parameters = shape.parts
    arguments = ["context"] * bound
    outs = []
    for number, parameter in enumerate(parameters):
        expression = compiler.expression(parameter)
        if parameter.name == "out":
            outs.append(f"*{compiler.name(compiler.encoder(parameter.parts[0]))}")
            outs[-1] += f"(out{number}.value, context)"
            expression = f"(out{number} := {expression})"
        arguments.append(expression)
    running = f"{compiler.name(call)}({', '.join(arguments)})"
    if result.name in _PROMISED and not outs:
        body = f"context.objects[take()] = {running}"
    elif result.name == "void":
        body = f"{running}; return [{', '.join(outs)}]" if outs else running
    else:
        outs.append(f"*{compiler.name(compiler.encoder(result))}(result, context)")
        body = f"result = {running}; return [{', '.join(outs)}]"
    exec(f"def decode(take, context): {body}", compiler.scope)
    decode: Decoder = compiler.scope["decode"]
    return decode


_Encoder = Callable[[Any, Context], list[int]]


class _Compiler:
    """Nothing that the child sends becomes source text: it only selects among values."""

    def __init__(self, architecture: str) -> None:
        self.architecture = architecture
        self.scope: dict[str, Any] = {}

    def name(self, value: Any) -> str:
        name = f"given{len(self.scope)}"
        self.scope[name] = value
        return name

    def expression(self, shape: Shape, *, unset: bool = False) -> str:
        """Reads a value. If it may be `unset`, no word is refused."""
        kind, _, key = shape.name.partition(" ")
        name = self.name
        match kind:
            case "void":
                return "None"
            case "bool":
                return "take() != 0"
            case "type":
                return name(_element(shape))
            case "local" | "global":
                reader = name(_local if kind == "local" else _global)
                return f"{reader}(context.objects[take()], take(), {name(_element(shape))})"
            case "object":
                return "context.objects[take()]"
            case "pointer":
                return f"context.pointer(take(), {name(_element(shape))})"
            case "text":
                return f"{name(read_text)}(take)"
            case "list":
                (item,) = shape.parts
                if not _has_words(item):
                    raise ChannelError("sent a list of nothing")
                return f"[{self.expression(item, unset=unset)} for _ in range(take())]"
            case "enum":
                members = _members(key)
                return f"{name(members.get)}(take())" if unset else f"{name(members)}[take()]"
            case "struct":
                build, keywords = self._struct(key)
                values = [self.expression(part, unset=unset) for part in shape.parts]
                fields = (f"{k}={value}" for k, value in zip(keywords, values, strict=True))
                return f"{name(build)}({', '.join(fields)})"
            case "out":
                return f"{name(Out)}({self.expression(shape.parts[0], unset=True)})"
            case "function":
                encoders = name([self.encoder(part) for part in shape.parts])
                return f"{name(_callback)}(context, take(), take(), {encoders})"
        dtype = DataType(shape.name)
        if dtype in NARROW or not dtype.integral:
            return f"{name(_number)}(take(), {name(dtype)})"
        return f"take() & {WORD_MASK}" if dtype.high > WORD_MASK >> 1 else "take()"

    def encoder(self, shape: Shape) -> _Encoder:
        kind, _, key = shape.name.partition(" ")
        match kind:
            case "void" | "type":
                return lambda value, context: []
            case "bool":
                return lambda value, context: [int(bool(value))]
            case "enum":
                return lambda value, context: [int(getattr(value, "value", value or 0)) & WORD_MASK]
            case "local" | "object":
                return lambda value, context: [context.keep(value)]
            case "global":
                return lambda value, context: [context.keep(value), context.address(value)]
            case "pointer":
                return lambda value, context: [context.address(value)]
            case "text":
                return lambda value, context: bytes_as_words((value or "").encode())
            case "list":
                item = self.encoder(shape.parts[0])
                return lambda values, context: [
                    len(values),
                    *(word for value in values for word in item(value, context)),
                ]
            case "struct":
                fields = list(
                    zip(self._struct(key)[1], map(self.encoder, shape.parts), strict=True)
                )
                return lambda value, context: [
                    word for name, field in fields for word in field(getattr(value, name), context)
                ]
        dtype = DataType(shape.name)
        return lambda value, context: [bits_of(value, dtype)]

    def _struct(self, key: str) -> tuple[Callable[..., Any], list[str]]:
        declared = registry.find(STRUCTS, key)
        fields = notation.struct(declared).fields(self.architecture)
        return declared.target, [field.keyword for field in fields if field.keyword != "_"]


def _has_words(shape: Shape) -> bool:
    if shape.name.startswith(("struct", "out")):
        return any(map(_has_words, shape.parts))
    return shape.name not in ("void", "type")


def _element(shape: Shape) -> DataType:
    return DataType(shape.parts[0].name)


class _Members(dict[int, Any]):
    name: str

    def __missing__(self, value: int) -> Any:
        raise ValueError(f"{value} is not one of the modelled values of {self.name}")


@cache
def _members(key: str) -> _Members:
    enumeration = registry.find_enum(key)
    members = _Members((member.value, member) for member in enumeration)
    members.name = enumeration.__name__
    return members


def _reader(kind: type[LocalTensor | GlobalTensor]) -> Callable[[Any, int, DataType], Any]:
    def read(base: Any, skip: int, dtype: DataType) -> Any:
        if base is None:
            tensor = object.__new__(kind)
            tensor.dtype = dtype
            return tensor
        if not skip and base.dtype is dtype:
            return base
        tensor = base[0]
        tensor.dtype = dtype
        tensor.offset += skip
        tensor.size -= skip
        return tensor

    return read


_local, _global = _reader(LocalTensor), _reader(GlobalTensor)


@lru_cache(maxsize=1024)
def _number(bits: int, dtype: DataType) -> int | float:
    if dtype in NARROW:
        value: int | float = narrow.values_of(dtype)[bits % (1 << dtype.bitwidth)].item()
        return value
    return float(np.frombuffer(struct.pack("q", bits), dtype.numpy)[0])


def bits_of(value: Any, dtype: DataType) -> int:
    if isinstance(value, Scalar):
        value = int(value) if type(value) is Unknown else value.value
    if value is None:
        return 0
    if dtype in NARROW:
        return int(narrow.encode(np.array([value, 0]), dtype).view(np.uint8)[0])
    if dtype.integral:
        return int(convert(value, dtype)) & WORD_MASK
    return int.from_bytes(np.array(value, dtype.numpy).tobytes(), "little")


def _callback(
    context: Context, thunk: int, function: int, encoders: list[_Encoder]
) -> Callable[..., Any] | None:
    def call(*arguments: Any) -> Any:
        runner = context.running()
        pairs = zip(encoders, arguments, strict=True)
        words = [word for encode, value in pairs for word in encode(value, runner)]
        return runner.call_back(thunk, function, words)

    return call if function else None
