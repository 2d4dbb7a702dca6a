"""Builds sources for the host and for each kind of core that their kernels run on.

Each source is preprocessed on every run. All that follows is cached under the resulting text.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path

from ascendkit.cpp import kernels, rewriting, tokens
from ascendkit.cpp.cache import cached, existing
from ascendkit.cpp.compiler import Compiler, CompilerError, find_compiler, side_by_side
from ascendkit.cpp.debug_info import DWARF_VERSION, Module
from ascendkit.cpp.diagnostics import explained
from ascendkit.cpp.headers import INCLUDE, generated_headers
from ascendkit.cpp.kernels import Kernel, kinds_of
from ascendkit.cpp.tiling_structs import tiling_header
from ascendkit.hardware.architectures import ARCHITECTURES
from ascendkit.isa.kernel_types import KernelType
from ascendkit.machine.findings import Site

HOST = "host"
EXPORTS = "ascendkit_exports"
_RUNTIME = Path(__file__).with_name("runtime") / "runtime.cpp"
_LANGUAGE = INCLUDE / "ascendkit" / "language.h"
_STANDARD = INCLUDE / "ascendkit" / "host" / "standard.h"
_EPILOGUE = INCLUDE / "ascendkit" / "epilogue.h"
_DWARF = f"-gdwarf-{DWARF_VERSION}"
_UNITS = {"AIC": "CUBE", "AIV": "VEC"}
_GENERATIONS = {"2201": ("220", "C220"), "3510": ("310", "C310")}
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\(.*\))?", re.ASCII)


@dataclass(frozen=True)
class Recipe:
    """What to build."""

    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    tiling_key: int | None = None
    is_program: bool = False

    def __post_init__(self) -> None:
        for name, value in self.defines.items():
            if not _MACRO_NAME.fullmatch(name) or "\n" in value:
                raise ValueError(f"cannot define {name!r} as {value!r}")


@dataclass(frozen=True)
class Build:
    architecture: str
    modules: dict[str, Module]
    """By the name of a kind of core, or `HOST`."""
    kernels: list[Kernel]
    files: list[str]
    """The user's sources and headers."""


class Unit:
    """One source, preprocessed for the host or for one kind of core."""

    def __init__(self, recipe: Recipe, source: Path, architecture: str, kind: str) -> None:
        self._compiler, self.kind, self._key = find_compiler(), kind, recipe.tiling_key
        self._generated = generated_headers(architecture)
        macros = {**_macros(architecture, kind, recipe.tiling_key), **recipe.defines}

        standard = _standard_headers() if recipe.is_program else ()

        def preprocessed(*files: Path) -> bytes:
            return _compile(
                self._compiler,
                *standard,
                *(f"-D{name}={value}" for name, value in macros.items()),
                *(f"-I{folder}" for folder in (*recipe.include_dirs, INCLUDE, self._generated)),
                *(word for file in (_LANGUAGE, *files) for word in ("-include", file)),
                *("-E", "-x", "c++", _EPILOGUE),
            )

        self._text = preprocessed(source)
        if header := tiling_header(source, recipe.include_dirs, self._text.decode("latin-1")):
            self._text = preprocessed(_written(header), source)
        self._contents_key = [_rewriter(), self._text, self._key]

    @property
    def is_new(self) -> bool:
        return not existing("contents", self._contents_key)

    @cached_property
    def _tokens(self) -> tokens.Tokens:
        ours = f"{INCLUDE}{os.sep}", f"{self._generated}{os.sep}"
        return tokens.Tokens(self._text.decode("latin-1"), lambda file: file.startswith(ours))

    @cached_property
    def contents(self) -> tuple[list[Kernel], list[str]]:
        """Its kernels, and the user's files."""

        def write(folder: Path) -> None:
            found = kernels.find_kernels(self._tokens, self._key)
            rows = [(name, site, kind.name, *rest) for name, site, kind, *rest in found]
            files = list(map(os.path.normpath, self._tokens.files))
            (folder / "contents.json").write_text(json.dumps([rows, files]))

        entry = cached("contents", self._contents_key, write)
        rows, files = json.loads((entry / "contents.json").read_bytes())
        found = [
            Kernel(
                name, Site(os.path.normpath(file), line), KernelType[kind], tuple(names), generic
            )
            for name, (file, line), kind, names, generic in rows
        ]
        return found, files

    def compiled(self, addition: str = "", *, describe_types: bool = False) -> Path:
        """Its object file, with `addition` after the source."""
        compiler, for_core = self._compiler, self.kind != HOST
        flags = [
            "-O0",
            _DWARF,
            *(compiler.type_flags if describe_types else compiler.line_flags),
        ]
        flags += compiler.hook_flags if for_core else ()

        def write(folder: Path) -> None:
            text = rewriting.rewrite(self._tokens, for_core=for_core).encode("latin-1")
            source = folder / "unit.ii"
            source.write_bytes(text + addition.encode())
            _compile(compiler, *flags, "-c", source, "-o", folder / "unit.o", scratch=folder)
            source.unlink()

        key = [compiler, compiler.flags, flags, _rewriter(), self._text, addition]
        return cached("object", key, write) / "unit.o"


def _macros(architecture: str, kind: str, tiling_key: int | None) -> dict[str, object]:
    macros: dict[str, object] = {"ASCENDKIT_ARCH": architecture, "__CCE__": 1}
    if tiling_key is not None:
        macros["TILING_KEY_VAR"] = f"{tiling_key}UL"
    if kind == HOST:
        return {**macros, "__NPU_HOST__": 1}
    version, family = _GENERATIONS[architecture]
    flags = ("NPU_DEVICE", f"DAV_{_UNITS[kind]}", f"DAV_{family}_{_UNITS[kind]}")
    macros |= {"__NPU_ARCH__": architecture, "__CCE_AICORE__": version}
    return macros | {f"__{flag}__": 1 for flag in flags}


def _compile(compiler: Compiler, *arguments: str | Path, scratch: Path | None = None) -> bytes:
    try:
        return compiler.run(*compiler.flags, *arguments, scratch=scratch)
    except CompilerError as error:
        raise explained(error) from None


@cache
def _rewriter() -> bytes:
    """Its own source, since what it makes is cached."""
    return b"".join(Path(str(each.__file__)).read_bytes() for each in (tokens, kernels, rewriting))


def _runtime_key() -> list[object]:
    compiler = find_compiler()
    headers = (_LANGUAGE.with_name(name) for name in ("wire.h", "elements.h"))
    sources = [_RUNTIME, _RUNTIME.with_name("sanitizer_hooks.h"), _LANGUAGE, *headers]
    return [compiler, compiler.flags, *map(Path.read_bytes, sources)]


def _runtime() -> Path:
    def write(folder: Path) -> None:
        flags = "-O1", "-g0", "-fno-exceptions", f"-I{INCLUDE}", "-c"
        _compile(find_compiler(), *flags, _RUNTIME, "-o", folder / "runtime.o", scratch=folder)

    return cached("runtime", _runtime_key(), write) / "runtime.o"


def _standard_key() -> list[object]:
    compiler = find_compiler()
    return [compiler, compiler.flags, _STANDARD.read_bytes()]


def _standard_headers() -> tuple[str | Path, ...]:
    """The flags that put them first. Unless they are precompiled, they take half of each build."""
    flags = "-O0", _DWARF, *find_compiler().line_flags
    if entry := existing("standard", _standard_key()):
        return *flags, "-fpch-preprocess", "-include", entry / _STANDARD.name
    return *flags, "-include", _STANDARD


def _precompile() -> bool:
    """Whether there was anything to do. Only g++ can name the result in preprocessed text."""
    compiler = find_compiler()
    if compiler.is_clang or existing("standard", _standard_key()):
        return False

    def write(folder: Path) -> None:
        output = f"{shutil.copy(_STANDARD, folder)}.gch"
        flags = "-O0", _DWARF, *compiler.line_flags, "-x", "c++-header"
        _compile(compiler, *flags, _STANDARD, "-o", output, scratch=folder)

    cached("standard", _standard_key(), write)
    return True


def link(kind: str, objects: Sequence[Path], files: Iterable[str]) -> Module:
    compiler = find_compiler()
    # Dropping what no kernel uses keeps the host's variables out of each core's copy of them.
    flags = ["-rdynamic", "-pthread", "-ldl", _runtime()] if kind == HOST else ["-shared"]

    def write(folder: Path) -> None:
        output = "-Wl,--gc-sections", "-o", folder / kind
        _compile(compiler, *objects, *flags, *output, scratch=folder)

    return Module(cached("module", [compiler, objects, flags], write) / kind, list(files))


def build_program(recipe: Recipe, architecture: str) -> Build:
    recipe = replace(recipe, is_program=True)
    generated_headers(architecture)

    def units_for(*kinds: str) -> list[Unit]:
        pairs = product(kinds, recipe.sources)
        return side_by_side(partial(Unit, recipe, path, architecture, kind) for kind, path in pairs)

    units = units_for(HOST, "AIV")
    # Precompiling costs more than a whole build, so it waits for a second one.
    if units[-1].is_new and existing("runtime", _runtime_key()) and _precompile():
        units = units_for(HOST, "AIV")
    found = [kernel for unit in units if unit.kind != HOST for kernel in unit.contents[0]]
    kinds = [HOST, *sorted({kind for kernel in found for kind in kinds_of(kernel.kernel_type)})]
    units = [unit for unit in units if unit.kind in kinds] + units_for(*{"AIC"} & {*kinds})
    files = _files(units)
    objects = side_by_side([*(unit.compiled for unit in units), _runtime])
    by_kind = [
        [o for unit, o in zip(units, objects, strict=False) if unit.kind == k] for k in kinds
    ]
    modules = side_by_side(partial(link, *pair, files) for pair in zip(kinds, by_kind, strict=True))
    return Build(architecture, dict(zip(kinds, modules, strict=True)), found, files)


def build_library(recipe: Recipe, architecture: str, instance: str = "") -> Build:
    """A source's kernels with no program round them: the plain ones, or one template's instance."""
    (source,) = recipe.sources
    units = {"AIV": Unit(recipe, source, architecture, "AIV")}
    found = units["AIV"].contents[0]
    if instance:
        name = instance.partition("<")[0].strip()
        exported = dict(zip([instance], (k for k in found if k.name == name), strict=False))
    else:
        names = [kernel.name for kernel in found]
        exported = {k.name: k for k in found if not k.is_template and names.count(k.name) == 1}
    kinds = {kind for kernel in exported.values() for kind in kinds_of(kernel.kernel_type)}
    if "AIC" in kinds:
        units["AIC"] = Unit(recipe, source, architecture, "AIC")
    files = _files(units.values())
    modules = {HOST: link(HOST, [], [])}
    for kind in sorted(kinds):
        calls = "".join(
            f"::ascendkit::Export({json.dumps(name)}, &{name});"
            for name, kernel in exported.items()
            if kind in kinds_of(kernel.kernel_type)
        )
        addition = f'\nextern "C" __attribute__((used, retain)) void {EXPORTS}(void*) {{{calls}}}\n'
        modules[kind] = link(kind, [units[kind].compiled(addition)], files)
    return Build(architecture, modules, found, files)


def _files(units: Iterable[Unit]) -> list[str]:
    return list(dict.fromkeys(file for unit in units for file in unit.contents[1]))


def check_headers() -> None:
    """Compile every header that a source may include, for each architecture."""
    for architecture in (each.name for each in ARCHITECTURES):
        generated = generated_headers(architecture)
        names = [str(path.relative_to(generated)) for path in sorted(generated.rglob("*.h"))]
        names = ["kernel_operator.h", "acl/acl.h", *(n for n in names if "/generated/" not in n)]
        text = "".join(f'#include "{name}"\n' for name in names)
        source = _written(text)
        Unit(Recipe((source,)), source, architecture, "AIV").compiled()


def _written(text: str) -> Path:
    def write(folder: Path) -> None:
        (folder / "generated.h").write_text(text, encoding="latin-1")

    return cached("source", [text], write) / "generated.h"
