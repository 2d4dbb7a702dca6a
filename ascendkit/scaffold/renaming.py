"""Renames a sample in its code and prose, leaving the language's own names alone."""

import ast
import builtins
import io
import keyword
import re
import sys
import tokenize
from collections.abc import Iterator, Mapping


class Renaming:
    """Gives a new name to a sample's module, and to the functions that are named after it."""

    def __init__(self, old: str, new: str, sources: Mapping[str, str]) -> None:
        if not (new.isidentifier() and new.isascii()) or keyword.iskeyword(new):
            raise ValueError(f"{new!r} is not a Python name")
        defined = {file.removesuffix(".py") for file in sources}
        self._modules = set(defined)
        for source in sources.values():
            defined.update(n.name for n in ast.parse(source).body if isinstance(n, ast.FunctionDef))
        own = (old, f"test_{old}", f"{old}_kernel", *(m for m in self._modules if old in m))
        self._names = {name: name.replace(old, new, 1) for name in own if name in defined}
        used = {name for source in sources.values() for _, name in self._free_names(source)}
        taken = {*used, *sys.stdlib_module_names, *vars(builtins)} - self._names.keys()
        if new.startswith("test_") or not taken.isdisjoint(self._names.values()):
            raise ValueError(f"{new!r} already means something in the sample or in Python")
        alternatives = "|".join(self._names)
        self._mention = re.compile(rf"(?<![\w.])({alternatives})(?=\.py\b|\(|`)")

    def prose(self, text: str) -> str:
        """Rename what is marked as code, called, or a file. The bare word may be English."""
        return self._mention.sub(lambda match: self._names[match[1]], text)

    def code(self, source: str) -> str:
        lines = source.splitlines(keepends=True)
        for (row, column), name in reversed(list(self._free_names(source))):
            line = lines[row - 1]
            lines[row - 1] = (
                line[:column] + self._names.get(name, name) + line[column + len(name) :]
            )
        return re.sub(r"`\w+`", lambda quoted: self.prose(quoted[0]), "".join(lines))

    def _free_names(self, source: str) -> Iterator[tuple[tuple[int, int], str]]:
        """Each name and its place, but for the attributes of anything but the sample's modules."""
        before, last, is_free = "", "", False
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.NAME:
                is_free = last != "." or (is_free and before in self._modules)
                if is_free:
                    yield token.start, token.string
            before, last = last, token.string
