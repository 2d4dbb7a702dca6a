"""The parts of the language that are this kit's own, and unknown to pyasc."""

from collections.abc import Iterable, Iterator

from ascendkit.asc.portability.values import Constant, Value
from ascendkit.isa.declarations import APIS
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalAddress

_PYASC_FLOATS = frozenset({"float16", "float32", "float64"})


def extensions_called(callee: Value, method: str, keywords: Iterable[str]) -> Iterator[str]:
    """The extensions in one call, as a kernel spells them. `method` is its last attribute."""
    if isinstance(callee, Constant):
        apis = [api for api in APIS.values() if api.target is callee.value]
    else:
        apis = [api for name, api in APIS.items() if name.endswith(f".{method}")]
    if apis and all(api.extension for api in apis):
        yield f"asc.{apis[0].name}"
    for keyword in keywords:
        yield from (
            f"{keyword}= of asc.{api.name}" for api in apis if keyword in api.extension_parameters
        )


def extension_types(values: Iterable[Value]) -> Iterator[str]:
    """The element types among `values` that pyasc lacks."""
    for value in values:
        match value:
            case Constant(GlobalAddress(dtype=dtype) | (DataType() as dtype)):
                if ("float" in str(dtype) and str(dtype) not in _PYASC_FLOATS) or str(
                    dtype
                ) == "int4":
                    yield str(dtype)
