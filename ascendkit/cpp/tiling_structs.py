"""Gives a kernel the tiling structs that its operator's build would generate for it.

An operator defines them with macros in `op_host/`, among host code that needs the framework. So
only the definitions are lifted out, with the constants that size their arrays.
"""

import re
from collections.abc import Iterable
from pathlib import Path

_COMMENT = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
_DEFINITION = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\).*?\bEND_TILING_DATA_DEF", re.S)
_CLASS = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*(\w+)\s*,\s*([\w:]+)\s*\)")
_CONSTANT = re.compile(
    r"(?m)^[ \t]*(?:(?:static |inline )*const(?:expr)? [\w: ]+ (\w+)\s*=([^;{]+);"
    r"|#define (\w+) (.+))"
)
_FIELD_NAME = re.compile(r",\s*\w+\s*\)")
_NESTED = re.compile(r"TILING_DATA_FIELD_DEF_STRUCT\s*\(\s*(\w+)")
_REGISTERED = re.compile(r'"ascendkit tiling"\s*"([^"]*)"\s*"([^"]*)"')
_INCLUDED_CLASS = re.compile(r'"ascendkit class"\s*"(\w+)"\s*"([\w:]+)"')
_DEFINED = re.compile(r"\b(?:struct|class|using)\s+(?:alignas\(\d+\)\s*)?(\w+)\s*[{:=]")
_MARK = "ASCENDKIT_TILING"
_SUFFIXES = (".h", ".hpp", ".cpp", ".cc")


def tiling_header(source: Path, include_dirs: Iterable[Path], preprocessed: str) -> str:
    """What must come before `source`, or "" if it needs nothing."""
    host = _host_text(source, include_dirs)
    if not host and _MARK not in preprocessed:
        return ""
    classes = dict(_CLASS.findall(host) + _INCLUDED_CLASS.findall(preprocessed))
    definitions = {match[1]: match[0] for match in _DEFINITION.finditer(host)}
    choices = _choices(source, preprocessed, classes) if _MARK in preprocessed else []
    names = set(re.findall(r"\w+", preprocessed)) | {name for _, name in choices}
    own = set(_DEFINED.findall(preprocessed))
    wanted = [name for name in definitions if name in names and name not in own]
    lines = _lifted(wanted, definitions, host) if wanted else []
    for condition, name in choices:
        is_included = name in own and name in classes.values() and "optiling" in names
        scope = "optiling::" if is_included else ""
        lines += [f"#if !defined({_MARK}) && ({condition})", f"#define {_MARK} {scope}{name}"]
        lines.append("#endif")
    return "\n".join([*lines, ""]) if lines else ""


def _host_text(source: Path, include_dirs: Iterable[Path]) -> str:
    hosts = [folder / "op_host" for folder in source.parents[:3] if (folder / "op_host").is_dir()]
    paths = [path for folder in hosts[:1] for path in sorted(folder.rglob("*"))]
    paths += [path for folder in include_dirs for path in sorted(folder.glob("*.h"))]
    texts = (path.read_text("latin-1") for path in paths if path.suffix in _SUFFIXES)
    return _COMMENT.sub(r"\1", "\n".join(text for text in texts if "TILING_DATA_" in text))


def _choices(source: Path, preprocessed: str, classes: dict[str, str]) -> list[tuple[str, str]]:
    """What `GET_TILING_DATA` may mean, each after its condition. The first that holds wins."""
    if registered := _REGISTERED.findall(preprocessed):
        return sorted(registered, key=lambda choice: choice[0] == "1")
    plain = [op for op in classes if not re.search(r"_\d+$", op)]
    stem = source.stem.replace("_", "").lower()
    named = [op for op in plain if stem.startswith(op.lower())]
    # A struct that is only nested in another is registered under its own name, with "Op" after it.
    outer = [op for op in plain if op != f"{classes[op]}Op"]
    for op in sorted(named, key=len, reverse=True) or outer[:1] * (len(outer) == 1):
        keys = [(re.fullmatch(rf"{op}_(\d+)", each), name) for each, name in classes.items()]
        by_key = [(f"TILING_KEY_VAR == {key[1]}", name) for key, name in keys if key]
        return [*by_key, ("1", classes[op])]
    return []


def _lifted(wanted: list[str], definitions: dict[str, str], host: str) -> list[str]:
    constants = {m[1] or m[3]: m[2] or m[4] for m in _CONSTANT.finditer(host)}
    placed: dict[str, str] = {}

    def place(name: str, inside: frozenset[str]) -> None:
        if name not in placed and name not in inside and (name in definitions or name in constants):
            text = definitions.get(name) or f"constexpr auto {name} = {constants[name]};"
            for word in re.findall(r"\w+", _FIELD_NAME.sub("", text)):
                place(word, inside | {name})
            placed[name] = text

    for name in wanted:
        place(name, frozenset())
    body = "\n".join(placed.values())
    from_library = any(name not in definitions for name in _NESTED.findall(body))
    return [
        '#include "register/tilingdata_base.h"',
        '#include "kernel_tiling/kernel_tiling.h"' * from_library,
        f"namespace ascendkit::lifted {{\n{body}\n}}",
        *(f"using ascendkit::lifted::{name};" for name in wanted),
    ]
