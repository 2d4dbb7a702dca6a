"""doclint's folders follow its stages, and each imports only those before it."""

import ast
from pathlib import Path

import doclint

PACKAGE = Path(doclint.__file__).parent
STAGES = [
    "errors",
    "fs",
    "markdown",
    "config",
    "source",
    "index",
    "analysis",
    "rules",
    "linting",
    "output",
    "examples",
    "pytest_plugin",
    "cli",
]
PARSERS = {"markdown_it": "markdown", "tree_sitter": "source"}
FILES = [path for path in PACKAGE.rglob("*.py") if not path.match("doclint/__*__.py")]


def stage_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    """The parts of each name that a file imports, even inside a function."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_every_file_is_in_a_stage():
    assert set(map(stage_of, FILES)) == set(STAGES)


def test_a_stage_imports_only_those_before_it():
    assert [
        f"{path}: {'.'.join(name)}"
        for path in FILES
        for name in imports(path)
        if name[0] == "doclint" and name[1] in STAGES[STAGES.index(stage_of(path)) + 1 :]
    ] == []


def test_only_its_own_stage_knows_a_parser():
    users = {(name[0], stage_of(path)) for path in FILES for name in imports(path)}
    assert {user for user in users if user[0] in PARSERS} == set(PARSERS.items())
