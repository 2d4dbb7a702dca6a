"""Renames a sample in its code and prose, leaving the languages' own names alone."""

import ast
import builtins
import io
import keyword
import re
import sys
import tokenize
from collections.abc import Iterator, Mapping

# Stands for the new name until the end, so that one like `add_two` is not renamed a second time.
_PLACEHOLDER = "\0"


class Renaming:
    """Gives a new name to a sample's files, and to the functions that are named after it."""

    def __init__(self, old: str, new: str, sources: Mapping[str, str]) -> None:
        if not (new.isidentifier() and new.isascii()) or keyword.iskeyword(new):
            raise ValueError(f"{new!r} is not a Python name")
        self._old, self._new = old, new
        python = {file: text for file, text in sources.items() if file.endswith(".py")}
        cpp = {file: text for file, text in sources.items() if file not in python}
        self._modules = {file.removesuffix(".py") for file in python}
        self._names = self._python_names(python)
        self._in_prose = rf"(?<![\w.])(?:{'|'.join(self._names)})(?=\.py\b|\(|`)"
        self._cpp_names = self._cpp_patterns(cpp)

    def prose(self, text: str) -> str:
        """Rename what is marked as code, called, or a file. The bare word may be English."""
        return self._finished(self._marked(self._in_prose, text))

    def code(self, file: str, source: str) -> str:
        if not file.endswith(".py"):
            return self._finished(source)
        lines = source.splitlines(keepends=True)
        for (row, column), name in reversed(list(self._free_names(source))):
            if name in self._names:
                line = lines[row - 1]
                lines[row - 1] = line[:column] + self._with_placeholder(line[column:])
        quoted = rf"(?<=`)(?:{'|'.join(self._names)})(?=`)"
        return self._finished(self._marked(quoted, "".join(lines)))

    def _with_placeholder(self, text: str) -> str:
        return text.replace(self._old, _PLACEHOLDER, 1)

    def _marked(self, pattern: str, text: str) -> str:
        return re.sub(pattern, lambda match: self._with_placeholder(match[0]), text)

    def _finished(self, text: str) -> str:
        for pattern in self._cpp_names:
            text = self._marked(pattern, text)
        return text.replace(_PLACEHOLDER, self._new)

    def _renamed(self, names: set[str]) -> set[str]:
        return {name.replace(self._old, self._new, 1) for name in names}

    def _python_names(self, sources: Mapping[str, str]) -> set[str]:
        old, defined = self._old, set(self._modules)
        for source in sources.values():
            defined.update(n.name for n in ast.parse(source).body if isinstance(n, ast.FunctionDef))
        own = defined & {old, f"test_{old}", f"{old}_kernel"}
        own.update(module for module in self._modules if old in module)
        used = {name for source in sources.values() for _, name in self._free_names(source)}
        taken = {*used, *sys.stdlib_module_names, *vars(builtins)} - own
        if self._new.startswith("test_") or not taken.isdisjoint(self._renamed(own)):
            raise ValueError(f"{self._new!r} already means something in the sample or in Python")
        return own

    def _cpp_patterns(self, sources: Mapping[str, str]) -> list[str]:
        """The C++ files and kernels to rename, which a driver and a page also name."""
        code = re.sub(r"//.*", "", "\n".join(sources.values()))
        kernels = set(re.findall(rf"\bvoid ({self._old}(?:_kernel)?)\(", code))
        if not (set(re.findall(r"\w+", code)) - kernels).isdisjoint(self._renamed(kernels)):
            raise ValueError(f"{self._new!r} already means something in the sample's C++")
        files = (file.rpartition("/")[2] for file in sources)
        return [
            *(rf"\b{re.escape(file)}\b" for file in files if file.startswith(self._old)),
            *(rf"\b{kernel}\b(?!\.)" for kernel in kernels),
        ]

    def _free_names(self, source: str) -> Iterator[tuple[tuple[int, int], str]]:
        """Each name and its place, but for the attributes of anything but the sample's modules."""
        before, last, is_free = "", "", False
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.NAME:
                is_free = last != "." or (is_free and before in self._modules)
                if is_free:
                    yield token.start, token.string
            before, last = last, token.string
