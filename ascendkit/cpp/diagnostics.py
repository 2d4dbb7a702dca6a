"""Adds to a compiler's message what only we know: that a name is one which the model lacks."""

import re
from functools import cache
from pathlib import Path

from ascendkit.cpp.compiler import CompilerError
from ascendkit.cpp.headers import generated_headers
from ascendkit.hardware.parts import PARTS

_NAMESPACE = r"(?P<namespace>(?:AscendC|matmul\w*|platform_ascendc|optiling|ge)(?:::\w+)*)"
_MISSING_MEMBERS = [
    re.compile(pattern)
    for pattern in (
        rf"'(?P<name>\w+)' is not a member of '{_NAMESPACE}",
        rf"'(?P<name>\w+)' in namespace '{_NAMESPACE}' does not name",
        rf"'{_NAMESPACE}::(?P<name>\w+)' has not been declared",
        rf"'(?:const )?(?:class|struct) {_NAMESPACE}.*' has no member named '(?P<name>\w+)'",
        rf"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'{_NAMESPACE}",
    )
]
_UNDECLARED = re.compile(r"'(\w+)' (?:was not declared|does not name)|(?:identifier|name) '(\w+)'")
_MISSING_HEADER = re.compile(r"fatal error: '?([^\s':]+)(?:: No such file|' file not found)")
_OUR_INCLUSION = re.compile(r"(?m)^(?:In file included| +) from (?:<[\w -]+>|.*/epilogue\.h).*\n")
"""A source is brought in from the command line, which would only puzzle its author."""
_LAST_INCLUSION = re.compile(r"(?m)^((?:In file included| +) from .*),$(?!\n +from )")
_FAMILIES = {
    r"c_api/|asc_(?!vf_call)[a-z]": "the C API",
    r"tensor_api/": "the Tensor API",
    r"simt_api/|__simt_|threadIdx|blockIdx|dim3|Simt": "SIMT",
    r"complex(?:32|64)$": "complex arithmetic",
    r"catlass/|Catlass": "CATLASS",
    r".*[hH]ccl|.*shmem": "communication between devices",
    r"register/|graph/|exe_graph/|gert|aclnn": "the framework's host side of an operator",
    r"acl(?:rt|mdl|prof|[A-Z])": "this part of the ACL runtime",
}
_ADVICE = {
    "TILING_KEY_VAR": "the kernel tests its tiling key: pass `tiling_key`, or -D TILING_KEY_VAR=N",
    "ASCENDKIT_TILING": "GET_TILING_DATA has no struct: name it with REGISTER_TILING_DEFAULT, or "
    "keep its REGISTER_TILING_DATA_CLASS in op_host/ or in one of the include folders",
}


@cache
def _names_in(headers: Path) -> frozenset[str]:
    texts = (path.read_text("utf-8") for path in headers.rglob("*.h"))
    return frozenset(re.findall(r"\w+", "\n".join(texts)))


def _elsewhere(name: str) -> str:
    """A note for a name that is missing only because of the part that the build is for."""
    headers = {part: generated_headers(part.architecture.name) for part in PARTS}
    having = [part for part in PARTS if name in _names_in(headers[part])]
    if len(having) in (0, len(PARTS)):
        return ""
    parts = ", ".join(part.name for part in having)
    architecture = having[0].architecture.name
    return f"{name} is only on architecture {architecture}, so build for one of {parts}"


def explained(error: CompilerError) -> CompilerError:
    message = _LAST_INCLUSION.sub(r"\1:", _OUR_INCLUSION.sub("", str(error)))
    if "error: redefinition of" in message:  # Any name that is missing after that is not ours.
        return CompilerError(message)
    members = [match for pattern in _MISSING_MEMBERS for match in pattern.finditer(message)]
    notes = [
        _elsewhere(match["name"])
        or f"{match['namespace']}::{match['name']} is not modelled, or is misspelt"
        for match in members
    ]
    names = ["".join(groups) for groups in _UNDECLARED.findall(message)]
    for name in (*names, *_MISSING_HEADER.findall(message)):
        families = (family for pattern, family in _FAMILIES.items() if re.match(pattern, name))
        if family := next(families, ""):
            notes.append(f"{name} belongs to {family}, which is not modelled")
        elif "." in name:
            notes.append(f"if {name} is yours, name its folder with -I; else it is not modelled")
        elif name.startswith(("DTYPE_", "ORIG_DTYPE_")):
            notes.append(f"an operator's build defines {name}: define it with -D or `defines`")
        elif name in _ADVICE:
            notes.append(_ADVICE[name])
        elif name[0].isupper():
            notes.append(_elsewhere(name) or f"if {name} is part of Ascend C, it is not modelled")
    return CompilerError("\n".join([message, *(f"note: {note}" for note in dict.fromkeys(notes))]))
