"""Running Python as a notebook runs a cell: with `await`, magics and a last value."""

import __future__

import ast
import asyncio
import inspect
import re
from pathlib import Path
from types import ModuleType
from typing import Any

_MAGIC = re.compile(r"^[ \t]*(?:\w+ *= *)?[%!]", re.MULTILINE)
_FUTURE = __future__.annotations.compiler_flag


class Cells:
    """The names, the event loop and the compiler's flags that a chain of examples shares."""

    def __init__(self, name: str) -> None:
        self.module = ModuleType("__main__")
        self.module.__file__ = name
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._loop = asyncio.Runner()
        self._shell: Any = None

    def close(self) -> None:
        self._loop.close()
        if self._shell:
            self._shell.cleanup()

    def run(self, code: str, file: str, line: int) -> object:
        """Run code that starts on this line of this file; return its last expression's value."""
        try:
            tree = ast.parse("\n" * (line - 1) + code, file)
        except SyntaxError as error:
            if not _MAGIC.search(code):
                raise
            blank = len(code) - len(code.lstrip("\n"))  # IPython drops these lines.
            tree = ast.parse("\n" * (line - 1 + blank) + self._as_python(code, error), file)
        match tree.body:
            # A first string is the module's docstring.
            case [*before, ast.Expr(value)] if before or not isinstance(value, ast.Constant):
                self._evaluate(ast.Module(before, []), file, "exec")
                return self._evaluate(ast.Expression(value), file, "eval")
        return self._evaluate(tree, file, "exec")

    def _evaluate(self, tree: ast.Module | ast.Expression, file: str, mode: str) -> object:
        code = compile(tree, file, mode, self._flags, dont_inherit=True)
        self._flags |= code.co_flags & _FUTURE
        value = eval(code, vars(self.module))
        return self._loop.run(value) if code.co_flags & inspect.CO_COROUTINE else value

    def _as_python(self, code: str, error: SyntaxError) -> str:
        """The code with calls of IPython in place of its `%magic` and `!command` lines."""
        if self._shell is None:
            try:
                from IPython.core.interactiveshell import InteractiveShell
                from traitlets.config import Config
            except ImportError:
                error.add_note("Lines that start with % or ! need IPython: pip install ipython")
                raise error from None
            self._shell = InteractiveShell(  # type: ignore[no-untyped-call, unused-ignore]
                user_module=self.module,
                ipython_dir=str(Path(".ipython").absolute()),
                config=Config(HistoryManager={"enabled": False}),
            )
        return str(self._shell.transform_cell(code))
