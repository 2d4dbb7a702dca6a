"""Running the examples of one page."""

import contextlib
import doctest
import io
import linecache
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from doclint.examples.capture import captured
from doclint.examples.cell import Cells
from doclint.examples.excerpt import syntax_error
from doclint.examples.find import PYTHON, Example, language_of
from doclint.examples.output import matches
from doclint.markdown import snippets
from doclint.markdown.fences import CodeFence

_COMMAND_SECONDS = 120
_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z][\w-]*)\}")


class ExampleError(Exception):
    """An example did not do what its page says. The message is the whole report."""


def _shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    # Unbuffered, a Python command's two streams come in the order that a terminal would show.
    plain = {"NO_COLOR": "1", "COLUMNS": "100", "PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env={**os.environ, "PATH": path, **plain},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=_COMMAND_SECONDS,
    )


def _with_value(printed: str, value: object, shown: CodeFence | None) -> str:
    """A notebook shows the last expression's value and a script does not. A page may do either."""
    if value is None or shown is None or matches(shown.code, printed):
        return printed
    echoed = f"{printed}{value!r}\n"
    return echoed if not printed or matches(shown.code, echoed) else printed


class Runner:
    """Runs examples in a scratch folder, each as `__main__` under the page's name."""

    def __init__(
        self,
        name: str,
        snippet_folders: Sequence[Path],
        links: Sequence[Path],
        commands: Mapping[str, str],
    ) -> None:
        self._name = name
        self._snippet_folders = snippet_folders
        self._links = links
        self._commands = commands
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._folder = Path()
        self._cells = Cells(name)
        self._last: Example | None = None

    def run(self, example: Example) -> str:
        """Run an example, after those it continues, and return what it printed."""
        if example.kind == "excerpt":
            self._check_excerpt(example)
            return ""
        if "continue" in example.fence.classes and not example.previous:
            raise self._error(example.fence, "no earlier example of this page to continue")
        if not example.previous or example.previous is not self._last:
            self._start()
            for earlier in example.chain()[:-1]:
                self._step(earlier)
        return self._step(example)

    def close(self) -> None:
        self._cells.close()
        if self._scratch:
            self._scratch.cleanup()
        self._scratch = self._last = None
        self._cells = Cells(self._name)

    def _error(self, fence: CodeFence, message: str, offset: int = 0) -> ExampleError:
        return ExampleError(f"{self._name}:{fence.line + offset}: {message}")

    def _start(self) -> None:
        self.close()
        self._scratch = tempfile.TemporaryDirectory(prefix="example-", ignore_cleanup_errors=True)
        self._folder = Path(self._scratch.name).resolve()
        for path in self._links:
            (self._folder / path.name).symlink_to(path, target_is_directory=path.is_dir())

    def _step(self, example: Example) -> str:
        self._last = None
        for file in example.files:
            self._write(file, file.options.get("title", ""))
        if example.kind == "console":
            printed = self._console(example.fence)
        elif example.kind == "command":
            printed = self._command(example.fence)
        else:
            printed = self._session(example) if example.kind == "session" else self._python(example)
        self._last = example
        return printed

    def _write(self, fence: CodeFence, name: str) -> None:
        path = (self._folder / name).resolve()
        if self._folder not in path.parents:
            raise self._error(fence, 'a .file fence needs title="NAME", inside the working folder')
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(part.text for part in self._parts(fence)), encoding="utf-8")

    def _parts(self, fence: CodeFence) -> Iterator[snippets.Snippet]:
        """A fence's code, cut at its includes, each piece with the place it comes from."""
        lines = [line + "\n" for line in fence.code.split("\n")[:-1]]
        start = 0
        for number, spec in [*snippets.includes(fence.code), (len(lines), "")]:
            own = "".join(
                "\n" if line.strip() == "--8<--" else line for line in lines[start:number]
            )
            yield snippets.Snippet(Path(self._name), fence.line + 1 + start, own)
            start = number + 1
            try:
                if spec:
                    yield snippets.resolve(spec, self._snippet_folders)
            except snippets.SnippetError as error:
                raise self._error(fence, str(error), start) from None

    def _check_excerpt(self, example: Example) -> None:
        fence = example.fence
        parts = list(self._parts(fence))
        if example.output:
            raise self._error(fence, "an excerpt is not run, so its output can't be checked")
        if not any(part.text.strip() for part in parts):
            raise self._error(fence, "the excerpt is empty")
        if fence.language in PYTHON and len(parts) == 1 and (error := syntax_error(fence.code)):
            raise self._error(fence, f"not Python: {error.msg}", error.lineno or 0)

    def _publish_source(self, example: Example) -> None:
        """Let `inspect` and tracebacks see the page as its code alone, each line in its place."""
        lines: list[str] = []
        for link in example.chain():
            for part in self._parts(link.fence) if link.kind == "python" else ():
                if part.path == Path(self._name):
                    lines += ["\n"] * (part.line - 1 - len(lines))
                    lines += [line + "\n" for line in part.text.split("\n")[:-1]]
        # With no modification time, linecache.checkcache keeps the entry.
        linecache.cache[self._name] = (sum(map(len, lines)), None, lines, self._name)

    @contextlib.contextmanager
    def _as_script(self, printed: io.StringIO) -> Iterator[None]:
        saved = sys.modules["__main__"], sys.argv, sys.path[:]
        sys.modules["__main__"], sys.argv = self._cells.module, [self._name]
        sys.path.insert(0, str(self._folder))
        try:
            with contextlib.chdir(self._folder), captured(printed):
                yield
        finally:
            sys.modules["__main__"], sys.argv, sys.path[:] = saved
            # Another page may write a module of the same name.
            for path in self._folder.glob("*.py"):
                if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
                    del sys.modules[path.stem]

    def _python(self, example: Example) -> str:
        fence = example.fence
        expected = fence.options.get("raises")
        parts = list(self._parts(fence))
        self._publish_source(example)
        printed, value = io.StringIO(), None
        try:
            with self._as_script(printed):
                for path, line, code in parts:
                    name = self._name if path == Path(self._name) else str(path)
                    value = self._cells.run(code, name, line)
        except (Exception, SystemExit) as error:
            if expected in [kind.__name__ for kind in type(error).__mro__]:
                return f"{printed.getvalue()}{type(error).__name__}: {error}\n"
            if not (isinstance(error, SystemExit) and not error.code):
                frames = error.__traceback__
                while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
                    frames = frames.tb_next
                trace = "".join(traceback.format_exception(type(error), error, frames))
                raise self._error(fence, f"raised\n{printed.getvalue()}{trace}") from None
        if expected:
            raise self._error(fence, f"did not raise {expected}")
        return _with_value(printed.getvalue(), value, example.output)

    def _session(self, example: Example) -> str:
        """Run what follows each `>>>` and compare its output, as doctest does."""
        fence, report = example.fence, io.StringIO()
        try:
            test = doctest.DocTestParser().get_doctest(
                fence.code, {}, "the session", self._name, fence.line
            )
        except ValueError as error:
            raise self._error(fence, str(error)) from None
        test.globs = vars(self._cells.module)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        with self._as_script(io.StringIO()):
            result = runner.run(test, out=report.write, clear_globs=False)
        if result.failed:
            raise self._error(fence, f"the session differs\n{report.getvalue()}")
        return ""

    def _in_shell(self, command: str, fence: CodeFence) -> subprocess.CompletedProcess[str]:
        try:
            return _shell(command, self._folder)
        except subprocess.TimeoutExpired:
            raise self._error(fence, f"'{command}' took over {_COMMAND_SECONDS} s") from None

    def _command(self, fence: CodeFence) -> str:
        """Save the code as a file, and hand that to the command of its language."""
        language = language_of(fence.language)
        if language not in self._commands:
            raise self._error(fence, f"doc_examples_commands has no command for '{language}'")
        name = fence.options.get("title", f"example.{language}")
        self._write(fence, name)
        values = {**fence.options, "file": name}

        def filled(placeholder: re.Match[str]) -> str:
            value = values.get(placeholder[1], "")
            return shlex.join([value] if placeholder[1] == "file" else value.split())

        command = _PLACEHOLDER.sub(filled, self._commands[language])
        result = self._in_shell(command, fence)
        if bool(result.returncode) != ("fails" in fence.classes):
            outcome = f"exit status {result.returncode}" if result.returncode else "did not fail"
            place = f"line 1 of {name} is line {fence.line + 1} of the page"
            raise self._error(fence, f"{outcome} ({place})\n$ {command}\n{result.stdout}")
        return result.stdout

    def _console(self, fence: CodeFence) -> str:
        """Run each `$ ` line in a shell and return the session as a terminal would show it."""
        commands: list[str] = []
        continued = False
        for line in fence.code.splitlines():
            if continued:
                commands[-1] += "\n" + line
            elif line.startswith("$ "):
                commands.append(line[2:])
            continued = (continued or line.startswith("$ ")) and line.endswith("\\")
        if not commands:
            raise self._error(fence, "no line starts with '$ '")
        session, failed = "", False
        for command in commands:
            result = self._in_shell(command, fence)
            session += f"$ {command}\n{result.stdout}"
            failed |= result.returncode != 0
            if failed and "fails" not in fence.classes:
                raise self._error(fence, f"exit status {result.returncode}\n{session}")
        if "fails" in fence.classes and not failed:
            raise self._error(fence, f"no command failed\n{session}")
        return session
