"""The parts of the language that are this kit's own, and unknown to pyasc."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum

from ascendkit.asc.portability.values import Constant, Value
from ascendkit.isa.declarations import APIS
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalAddress

_PYASC_FLOATS = frozenset({"float16", "float32", "float64"})
_OWN_MEMBERS = re.compile(
    r"DataFormat\.(NCDHW|NDC1HWC0|FRACTAL_Z_3D)"
    r"|QuantModes\.V?(QF322(FP8|HIF8|F16|BF16|F32)|QS322BF16)_PRE\w*"
    r"|RoundMode\.(CAST_HYBRID|UNKNOWN)"
    r"|TPosition\.(TSCM|C2PIPE2\w+)"
    r"|TransposeType\.TRANSPOSE_(ND2ND_(021|102|210)|ND2NZ_WITH_INTLV)"
    r"|(BatchOutMode|MatmulPolicy)\.\w+"
)
OWN_NAMES = frozenset({"bit", "bool_", "int1"})
"""The types that pyasc has, but not below `asc`."""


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


def extension_values(values: Iterable[Value]) -> Iterator[str]:
    """The element types and the members of enumerations among `values` that pyasc lacks."""
    for value in values:
        match value:
            case Constant(GlobalAddress(dtype=dtype) | (DataType() as dtype)):
                name = str(dtype)
                if name == "int4" or ("float" in name and name not in _PYASC_FLOATS):
                    yield name
            case Constant(Enum() as member):
                if _OWN_MEMBERS.fullmatch(name := f"{type(member).__name__}.{member.name}"):
                    yield f"asc.{name}"
