"""Run the examples in Markdown pages as tests. Enable with `-p doclint.pytest_plugin`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from doclint.examples import output
from doclint.examples.find import Example, find_examples, language_of, out_of_reach
from doclint.examples.run import ExampleError, Runner
from doclint.fs.textfile import read_text, with_lf
from doclint.markdown.fences import CodeFence

__all__: list[str] = []

_STALE = pytest.StashKey[dict[Path, list[tuple[CodeFence, str]]]]()
_NOTES = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("doclint").addoption(
        "--update-examples",
        action="store_true",
        help="rewrite the output shown under a Markdown example when it differs",
    )
    for name, meaning in [
        ("doc_examples", "pages and folders whose examples are tests (default: all)"),
        ("doc_examples_snippets", "where --8<-- includes are looked up (default: rootdir)"),
        ("doc_examples_links", "files and folders to link into each example's working folder"),
    ]:
        parser.addini(name, meaning, type="paths")
    parser.addini(
        "doc_examples_commands",
        "lines such as `cpp = COMMAND {file}`, each of which runs the fences of a language",
        type="linelist",
    )


def _commands(config: pytest.Config) -> dict[str, str]:
    commands = {}
    for line in config.getini("doc_examples_commands"):
        language, _, command = map(str.strip, line.partition("="))
        if not language or " " in language or "{file}" not in command:
            raise pytest.UsageError(
                f"doc_examples_commands: expected 'LANGUAGE = COMMAND {{file}}', not '{line}'"
            )
        commands[language_of(language.lower())] = command
    return commands


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "doc_example: an example in a Markdown page")
    config.stash[_STALE] = {}
    _commands(config)
    if config.getoption("update_examples") and getattr(config.option, "numprocesses", None):
        raise pytest.UsageError("--update-examples rewrites pages, so it can't run with -n")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".md":
        return None
    wanted = parent.config.getini("doc_examples")
    named = parent.session.isinitpath(file_path)
    if wanted and not named and not any(file_path.is_relative_to(path) for path in wanted):
        return None
    return MarkdownPage.from_parent(parent, path=file_path)


def pytest_sessionfinish(session: pytest.Session) -> None:
    for page, outputs in session.config.stash[_STALE].items():
        try:
            output.rewrite_outputs(page, outputs)
            note = f"updated {len(outputs)} output(s) in {page}"
        except OSError as error:
            note = f"could not update {page}: {error.strerror}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        session.config.stash.setdefault(_NOTES, []).append(note)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    for note in config.stash.get(_NOTES, []):
        terminalreporter.line(note)


class MarkdownPage(pytest.File):
    runner: Runner

    def collect(self) -> Iterator[pytest.Item]:
        root = self.config.rootpath
        name = (self.path.relative_to(root) if root in self.path.parents else self.path).as_posix()
        folders = self.config.getini("doc_examples_snippets") or [root]
        commands = _commands(self.config)
        self.runner = Runner(name, folders, self.config.getini("doc_examples_links"), commands)
        try:
            text, _ = read_text(self.path)
        except UnicodeDecodeError as error:
            raise self.CollectError(f"{name} is not UTF-8 or UTF-16: {error}") from None
        for example in find_examples(with_lf(text), commands):
            yield ExampleItem.from_parent(self, name=f"line-{example.fence.line}", example=example)
        for line in out_of_reach(with_lf(text)):
            yield UnrunItem.from_parent(self, name=f"line-{line}")

    def teardown(self) -> None:
        self.runner.close()


class UnrunItem(pytest.Item):
    def runtest(self) -> None:
        pytest.skip(f"{self.nodeid}: only examples in a fence of backticks or tildes are run")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, int(self.name.removeprefix("line-")) - 1, self.name


class ExampleItem(pytest.Item):
    def __init__(self, *, example: Example, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.example = example
        self.add_marker("doc_example")

    def runtest(self) -> None:
        assert isinstance(self.parent, MarkdownPage)
        printed = self.parent.runner.run(self.example)
        shown = self.example.output
        if shown is None or output.matches(shown.code, printed):
            self.add_report_section("call", "stdout", printed)
        elif not printed.strip():
            raise ExampleError(f"{self.parent.nodeid}:{shown.line}: the example prints nothing")
        elif self.config.getoption("update_examples"):
            self.config.stash[_STALE].setdefault(self.path, []).append((shown, printed))
        else:
            raise ExampleError(
                f"{self.parent.nodeid}:{shown.line}: the example prints something else "
                f"(--update-examples rewrites the page)\n{output.difference(shown.code, printed)}"
            )

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, ExampleError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.example.fence.line - 1, f"{self.path.name}:{self.example.fence.line}"
