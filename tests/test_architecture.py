"""The rules of docs/reference/architecture.md, checked on the source."""

import ast
import re
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

from ascendkit.hardware.architectures import ARCHITECTURES
from ascendkit.hardware.parts import PARTS

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/reference/architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", PAGE)
PUBLIC = ("ascendkit", *(f"ascendkit.{name}" for name in ("asc", "blocks", "sparse", "tiling")))
_NAMES = "|".join(each.name for each in (*ARCHITECTURES, *PARTS))
IDENTITY = re.compile(rf"\bARCH_\d+|(architecture|part)\.name|'({_NAMES})'")


@cache
def sources(folder):
    """The syntax tree of each file, by its path from the root."""
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    return {path.relative_to(ROOT): ast.parse(path.read_bytes()) for path in paths}


def imports(tree):
    """The dotted name of all that a file imports, even inside a function."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)


def layer_of(path):
    return path.parts[1].removesuffix(".py")


def test_the_page_lists_every_folder():
    assert {layer_of(path) for path in sources("ascendkit")} == {*LAYERS, "__init__", "__main__"}


def test_each_folder_imports_only_those_above_it():
    wrong = []
    for path, tree in sources("ascendkit").items():
        if layer_of(path) in LAYERS:
            above = LAYERS[: LAYERS.index(layer_of(path)) + 1]
            for name in imports(tree):
                package, inner, *_ = f"{name}.".split(".")
                if not package or (package == "ascendkit" and inner not in above):
                    wrong.append(f"{path}: {name}")
    assert wrong == []


@pytest.mark.parametrize(("package", "other"), [("ascendkit", "doclint"), ("doclint", "ascendkit")])
def test_the_two_packages_are_independent(package, other):
    assert [
        f"{path}: {name}"
        for path, tree in sources(package).items()
        for name in imports(tree)
        if name.partition(".")[0] == other
    ] == []


def is_open_to_samples(name):
    module, _, member = name.rpartition(".")
    if name.partition(".")[0] != "ascendkit":
        return name.partition(".")[0] in {"numpy", *sys.stdlib_module_names}
    if name in PUBLIC or name.startswith("ascendkit.examples."):
        return True
    return module in PUBLIC and member in import_module(module).__all__


def test_samples_use_only_numpy_and_the_public_api():
    wrong = []
    for path, tree in sources("examples").items():
        if not path.stem.startswith(("test_", "conftest")):
            members = [
                f"ascendkit.{node.value.id}.{node.attr}"
                for node in ast.walk(tree)
                if isinstance(node, ast.Attribute)
                and getattr(node.value, "id", "") in ("asc", "blocks", "sparse")
            ]
            names = (*imports(tree), *members)
            wrong += [f"{path}: {name}" for name in names if not is_open_to_samples(name)]
    assert wrong == []


def test_only_hardware_asks_which_architecture_it_is_on():
    assert [
        f"{path}:{node.lineno}"
        for path, tree in sources("ascendkit").items()
        if layer_of(path) not in ("hardware", "cli")  # `ascendkit devices` marks the default part.
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and IDENTITY.search(ast.unparse(node))
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports for the type checker and inside functions count too."""
    trees = {
        ".".join(path.with_suffix("").parts): tree
        for path, tree in sources("ascendkit").items()
        if path.stem != "__init__"
    }
    graph = {
        module: {home for name in imports(tree) for home in (name, name.rpartition(".")[0])}
        & trees.keys()
        for module, tree in trees.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(trees)
