"""Short ways to declare the C++ forms of the high-level APIs, their tilings and host functions."""

import re
from collections.abc import Callable
from enum import IntEnum
from itertools import product
from types import SimpleNamespace
from typing import Any

from ascendkit.isa.signatures import Out, cpp, cpp_enum, cpp_headers, cpp_struct, cpp_text
from ascendkit.library.scratch import Need

_HOST = "library_host"
_OPTIONAL = {
    "TMP?": ("Local<uint8_t> sharedTmpBuffer", "sharedTmpBuffer"),
    "COUNT?": ("uint32_t calCount", "calCount"),
}
_SHORT_FORMS = {
    "REUSE": "bool isReuseSource = false",
    "PLATFORM": "const platform_ascendc::PlatformAscendC& ascendcPlatform",
    "LIMITS": "Out<uint32_t> maxValue, Out<uint32_t> minValue",
}


class Fields(SimpleNamespace):
    """A C++ struct. A field that a host function does not set is zero."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return 0


class TensorDataType(IntEnum):
    """The host's names for element types."""

    DT_FLOAT = 0
    DT_FLOAT16 = 1
    DT_INT8 = 2
    DT_INT32 = 3
    DT_UINT8 = 4
    DT_INT16 = 6
    DT_UINT16 = 7
    DT_UINT32 = 8
    DT_INT64 = 9
    DT_UINT64 = 10
    DT_DOUBLE = 11
    DT_BOOL = 12
    DT_BF16 = 27
    DT_UNDEFINED = 28
    DT_INT4 = 29

    @property
    def itemsize(self) -> int:
        bits = re.search(r"\d+$", self.name)
        return -(-int(bits[0]) // 8) if bits else {"DT_FLOAT": 4, "DT_DOUBLE": 8}.get(self.name, 1)


def _expanded(text: str) -> str:
    return re.sub(rf"\b({'|'.join(_SHORT_FORMS)})\b", lambda found: _SHORT_FORMS[found[1]], text)


def overloads(api: Callable[..., object], text: str, /, **names: Any) -> None:
    """Like `cpp`, with an overload with and without each `TMP?` and `COUNT?`.

    After `=>` they are `sharedTmpBuffer` and `calCount`, or None where they are left out.
    """
    forms = []
    for declaration in filter(str.strip, _expanded(text).split(";")):
        marks = [mark for mark in _OPTIONAL if mark in declaration]
        for present in product((True, False), repeat=len(marks)):
            head, arrow, call = declaration.partition("=>")
            for mark, kept in zip(marks, present, strict=True):
                parameter, name = _OPTIONAL[mark]
                pattern = rf",\s*{re.escape(mark)}"
                head = re.sub(pattern, f", {parameter}" if kept else "", head)
                call = call if kept else call.replace(name, "None")
            forms.append(f"{head}{arrow}{call};")
    cpp(api, "".join(forms), **names)


def _answer(need: Need | None, most: Out[int], least: Out[int]) -> bool:
    if need is not None:
        most.value, least.value = max(need), need.least
    return need is not None


def _fill(tiling: Out[Fields], fields: Fields | None) -> bool:
    if fields is not None:
        tiling.value = fields
    return fields is not None


def host(rule: Callable[..., object], text: str, /, **names: Any) -> None:
    """Declare host functions. A `Shape` arrives as a list, and `rule` is their `target`.

    `=> LIMITS(need)` stores a `Need`, and `=> fill(tiling, fields)` a tiling. Both give False for
    None, which stands for arguments that the vendor's function refuses.
    """
    forms = []
    for declaration in filter(str.strip, text.split(";")):
        head, _, call = declaration.partition("=>")
        for shape in re.findall(r"\bShape (\w+)", head):
            call = re.sub(rf"\b{shape}\b", f"`{shape}.GetDims()`", call)
        call = re.sub(r"LIMITS\((.*)\)", r"answer(\1, maxValue, minValue)", call, flags=re.DOTALL)
        head = re.sub(r"\bShape ", "const ge::Shape& ", _expanded(head))
        forms.append(f"{head}=>{call};")
    cpp(rule, "".join(forms), header=_HOST, answer=_answer, fill=_fill, **names)


def struct(*texts: str) -> None:
    for text in texts:
        cpp_struct(Fields, text)


def config(name: str, fields: str, default: str = "", values: str = "") -> None:
    """A struct that is a template argument, with the constant that is its default."""
    struct(f"struct {name} {{ {fields} }}")
    if default:
        cpp_text(f"constexpr {name} {default} = {{{values}}};")


def choices(name: str, members: str, base: str = "") -> Any:
    """An `enum class` that only C++ has."""
    enumeration: Any = IntEnum(name, members, start=0)  # type: ignore[misc]
    cpp_enum(enumeration, f"enum class {name}{base and f' : {base}'}")
    return enumeration


def tiling_struct(name: str, fields: str) -> None:
    """A tiling, and its twin with accessors for the host. A field is `name` or `type:name`."""
    typed = [
        (kind or "uint32_t", field)
        for kind, _, field in (f.rpartition(":") for f in fields.split())
    ]
    members = " ".join(f"{kind} {field} = 0;" for kind, field in typed)
    cpp_struct(Fields, f"struct {name} {{ {members} }}", namespace="AscendC::tiling")
    for namespace in ("", "AscendC"):
        cpp_text(f"using ::AscendC::tiling::{name};", namespace=namespace)
    accessors = " ".join(f"ASCENDKIT_TILING_FIELD({field})" for _, field in typed)
    twin = f"struct {name} : ::ascendkit::HostTiling<::AscendC::tiling::{name}> {{ {accessors} }};"
    cpp_text(twin, namespace="optiling", header=_HOST)


def includes(folder: str, names: str) -> None:
    """The vendor's include names for these APIs, and for their host functions."""
    for root in ("lib", "adv_api"):
        stems = [f"{root}/{folder}/{name}" for name in names.split()]
        cpp_headers(*(f"{stem}.h" for stem in stems))
        cpp_headers(*(f"{stem}_tiling.h" for stem in stems), include="ascendkit/host/library.h")


cpp_enum(TensorDataType, "enum DataType", namespace="ge", header=_HOST)
cpp_text("using TensorShape = ge::Shape; using TensorDataType = ge::DataType;", header=_HOST)
cpp_headers(
    *("tiling/tiling_api.h", "lib/tiling_api.h", "adv_api/tiling_api.h", "graph/tensor.h"),
    include="ascendkit/host/library.h",
)
