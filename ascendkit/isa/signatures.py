"""How an API's C++ form is declared, beside the API itself.

These functions only keep the text. The C++ front end reads it, to write its headers and to decode
the calls that come from them. `docs/reference/declaring_cpp.md` gives the notation.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(slots=True)
class Out(Generic[T]):
    """An argument that C++ passes by reference, and reads again after the call."""

    value: T


@dataclass(frozen=True, eq=False)
class Declared:
    """C++ text, and where it goes."""

    text: str
    namespace: str
    header: str
    module: str
    line: int
    target: Any = None
    """The `Api` or callable, the struct's builder, or the enumeration."""
    names: Mapping[str, Any] = field(default_factory=dict)
    """What a function's expressions may use, or the C++ names of an enumeration's members."""


FUNCTIONS: list[Declared] = []
STRUCTS: list[Declared] = []
ENUMS: list[Declared] = []
EARLY_TEXTS: list[Declared] = []
TEXTS: list[Declared] = []
HEADERS: dict[str, set[str]] = {}
"""The headers of ours that stand for each of the vendor's include names."""


def _declared(
    text: str, namespace: str, header: str, target: Any, names: Mapping[str, Any]
) -> Declared:
    """Noted against the module being imported, even if a family's function declares it."""
    frame = sys._getframe(2)
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        frame = frame.f_back
    module = frame.f_globals["__name__"]
    return Declared(text, namespace, header, module, frame.f_lineno, target, names)


def cpp(
    api: Callable[..., Any],
    text: str,
    /,
    *,
    namespace: str = "AscendC",
    header: str = "basic",
    **names: Any,
) -> None:
    """Declare C++ functions or methods that pass their calls on to `api`."""
    FUNCTIONS.append(_declared(text, namespace, header, api, names))


def cpp_struct(
    build: Callable[..., Any], text: str, /, *, namespace: str = "AscendC", header: str = "basic"
) -> None:
    """Declare a C++ struct that arrives as `build(**fields)`."""
    STRUCTS.append(_declared(text, namespace, header, build, {}))


def cpp_enum(
    members: type[Enum],
    text: str,
    /,
    *,
    namespace: str = "AscendC",
    header: str = "basic",
    rename: Mapping[str, str] | None = None,
) -> None:
    """Declare an enumeration under a head such as `enum class Mode : uint8_t`."""
    ENUMS.append(_declared(text, namespace, header, members, rename or {}))


def cpp_text(
    text: str, /, *, namespace: str = "AscendC", header: str = "basic", early: bool = False
) -> None:
    """Add constants or aliases to a header: after its structs, or before them if `early`."""
    (EARLY_TEXTS if early else TEXTS).append(_declared(text, namespace, header, None, {}))


def cpp_headers(*names: str, include: str = "kernel_operator.h") -> None:
    """Make each of the vendor's include `names` bring in our header `include`."""
    for name in names:
        HEADERS.setdefault(name, set()).add(include)
