"""Finds the parts of the language that are this kit's own, and unknown to pyasc."""

import ast
from collections.abc import Iterator

from ascendkit.asc.catalog import APIS


def extensions_in(function: ast.AST) -> Iterator[str]:
    """The extensions that a function calls, spelt as a kernel would spell them."""
    apis = {name.rpartition(".")[2]: api for name, api in APIS.items()}
    for node in ast.walk(function):
        match node:
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in apis:
                api = apis[name]
                if api.extension:
                    yield f"asc.{api.name}"
                for keyword in node.keywords:
                    if keyword.arg in api.extension_parameters:
                        yield f"{keyword.arg}= of asc.{api.name}"
