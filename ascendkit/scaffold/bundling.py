"""Gives a copy its own package of the kernel code that the sample takes from the kit."""

import ast
import inspect
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType

_BLOCKS = "ascendkit.blocks"
_COPIED = re.compile(r"ascendkit\.(blocks|examples)\.")
_PUBLIC = ("ascendkit", "ascendkit.tiling", "ascendkit.sparse")
# A function that the host's planner shares with the kernel.
_SHARED_FUNCTION = re.compile(r"^\w+ = asc\.jit\((\w+)\.(\w+)\)$", re.MULTILINE)


def bundled(sources: Mapping[str, str], package: str) -> dict[str, str]:
    """The Python `sources` importing from `package`, followed by the files of that package."""
    modules = modules_used(sources)
    if not modules:
        return dict(sources)
    files = {file: _detached(text, package) for file, text in sources.items()}
    files[f"{package}/__init__.py"] = _package_file(modules, package)
    for module in modules:
        files[f"{package}/{file_of(module).name}"] = _detached(_source_of(module), package)
    return files


def modules_used(sources: Mapping[str, str]) -> list[str]:
    """The blocks and other samples that these Python sources need, directly or not."""
    found: set[str] = set()
    unread = list(sources.values())
    while unread:
        new = _modules_named_in(unread.pop()) - found
        found |= new
        unread += map(_source_of, new)
    return sorted(found)


def file_of(module: str) -> Path:
    return Path(inspect.getfile(import_module(module)))


def _source_of(module: str) -> str:
    return file_of(module).read_text("utf-8")


def _imports(source: str) -> list[tuple[str, ast.ImportFrom]]:
    nodes = (node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
    return [(node.module or "", node) for node in nodes]


def _block_homes() -> dict[str, str]:
    """The module that defines each name of `ascendkit.blocks`."""
    imports = _imports(_source_of(_BLOCKS))
    return {alias.name: module for module, node in imports for alias in node.names}


def _modules_named_in(source: str) -> set[str]:
    modules, names = set(), set(re.findall(r"\bblocks\.(\w+)", source))
    for module, node in _imports(source):
        if module == _BLOCKS:
            names.update(alias.name for alias in node.names)
        elif _COPIED.match(module):
            modules.add(module)
    return modules | {home for name, home in _block_homes().items() if name in names}


def _package_file(modules: list[str], package: str) -> str:
    homes = {name: home for name, home in _block_homes().items() if home in modules}
    lines = ['"""The building blocks of this operator. They are its own copies, to edit."""', ""]
    lines += (f"from {package}.{file_of(home).stem} import {name}" for name, home in homes.items())
    lines += ["", "__all__ = [", *(f'    "{name}",' for name in sorted(homes)), "]", ""]
    return "\n".join(lines)


def _detached(source: str, package: str) -> str:
    """The source with the kit's kernel code imported from `package` or written out in place."""
    imports = [(m, node) for m, node in _imports(source) if m.partition(".")[0] == "ascendkit"]
    if not imports:
        return source
    imported = {
        alias.asname or alias.name: getattr(import_module(module), alias.name)
        for module, node in imports
        for alias in node.names
    }
    lines = source.splitlines(keepends=True)
    end = imports[-1][1].end_lineno
    body, constants = _with_shared_functions("".join(lines[end:]), imported)

    head = lines[:end]
    own: list[str] = []
    for module, node in reversed(imports):
        span = slice(node.lineno - 1, node.end_lineno)
        statement, kept = "".join(head[span]), []
        if module == _BLOCKS or _COPIED.match(module):
            target = package if module == _BLOCKS else f"{package}.{module.rpartition('.')[2]}"
            own.insert(0, statement.replace(module, target, 1))
            head[span] = []
            continue
        for alias in node.names:
            name = alias.asname or alias.name
            value = imported[name]
            if value is import_module(_BLOCKS):
                own.insert(0, f"import {package} as {name}\n")
            elif module not in _PUBLIC and type(value) is int:
                constants[name] = value  # A later version of the kit may move it.
            elif not isinstance(value, ModuleType) or re.search(rf"\b{name}\.\w", body):
                kept.append(ast.unparse(alias))
        if len(kept) < len(node.names):
            head[span] = [f"from {module} import {', '.join(kept)}\n"] if kept else []
    head += own
    if constants:
        head += ["\n", *(f"{name} = {value!r}\n" for name, value in constants.items())]
    return "".join(head) + body


def _with_shared_functions(body: str, imported: Mapping[str, object]) -> tuple[str, dict[str, int]]:
    """Write out each function that is made a helper by `asc.jit(f)`. Return its constants too."""
    constants: dict[str, int] = {}

    def written_out(match: re.Match[str]) -> str:
        function = getattr(imported[match[1]], match[2])
        named = inspect.getclosurevars(function).globals
        constants.update({name: named[name] for name in sorted(named.keys() - imported.keys())})
        return f"\n\n@asc.jit\n{inspect.getsource(function)}\n"

    return _SHARED_FUNCTION.sub(written_out, body), constants
