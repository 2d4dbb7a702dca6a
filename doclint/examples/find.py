"""Which fences of a page are examples, and what each one needs."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

from doclint.examples.excerpt import is_session
from doclint.markdown.fences import CodeFence, code_fences
from doclint.markdown.snippets import includes

PYTHON = frozenset({"python", "py", "python3", "py3", "pycon", "ipython", "ipython3", "doctest"})
Kind = Literal["python", "session", "console", "command", "excerpt"]

_SPELLINGS = {"c++": "cpp", "cc": "cpp", "cxx": "cpp"}
# A notebook's cells, and Sphinx's doctest blocks, see the names of those before them.
_CONTINUING = frozenset({"code-cell", "doctest", "testcode", "testsetup", "testcleanup"})
_OUT_OF_REACH = re.compile(
    r"^[ \t]*(?::{3,}\{|\.\. )(?:(?:code|code-block|sourcecode)(?:\}|::) *i?py\w*"
    r"|(?:code-cell|doctest|testcode)(?:\}|::))",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Example:
    kind: Kind
    fence: CodeFence
    output: CodeFence | None
    """The fence that shows what the example prints."""
    files: tuple[CodeFence, ...]
    """The `.file` fences since the previous example of its chain, or all before it."""
    previous: "Example | None"
    """The example that this one continues."""

    def chain(self) -> list["Example"]:
        """The examples that this one continues, first to last, and then itself."""
        return [*(self.previous.chain() if self.previous else []), self]


def language_of(name: str) -> str:
    return _SPELLINGS.get(name, name)


def _kind(fence: CodeFence, commands: Container[str]) -> Kind | None:
    has_includes = any(includes(fence.code))
    is_python = fence.language in PYTHON or (
        fence.language in ("", "text") and is_session(fence.code)
    )
    if fence.language == "console" and "run" in fence.classes:
        return "console"
    # A `.run` fence with no command is an example too, so that it fails and says so.
    if is_python or language_of(fence.language) in commands or "run" in fence.classes:
        not_run = has_includes or fence.classes & {"excerpt", "file"}
        if not_run and "run" not in fence.classes:
            return "excerpt"
        if not is_python:
            return "command"
        return "session" if is_session(fence.code) else "python"
    return "excerpt" if has_includes else None


def _shows_output(fence: CodeFence, following: CodeFence) -> bool:
    if following.directive == "testoutput":
        return True
    is_text = following.language == "text" and "file" not in following.classes
    return is_text and following.follows_fence and not is_session(fence.code)


def find_examples(text: str, commands: Container[str] = ()) -> list[Example]:
    """The examples of a page, in order. `commands` are the other languages that can be run."""
    fences = code_fences(text)
    examples: list[Example] = []
    files: list[CodeFence] = []
    last_run: Example | None = None
    for fence, following in zip(fences, [*fences[1:], None], strict=False):
        if "file" in fence.classes:
            files.append(fence)
        kind = _kind(fence, commands)
        if kind is None or (examples and examples[-1].output is fence):
            continue
        output = fence if kind == "console" else None
        may_print = kind in ("python", "command") or fence.language in PYTHON
        if may_print and following and _shows_output(fence, following):
            output = following
        continues = "continue" in fence.classes or fence.directive in _CONTINUING
        previous = last_run if continues else None
        new_files = [file for file in files if not previous or file.line > previous.fence.line]
        example = Example(kind, fence, output, tuple(new_files), previous)
        examples.append(example)
        if kind != "excerpt":
            last_run = example
    return examples


def out_of_reach(text: str) -> Iterator[int]:
    """The line of each example in reStructuredText or between colons, which is not run."""
    shown = {
        fence.line + 1 + number
        for fence in (code_fences(text) if _OUT_OF_REACH.search(text) else ())
        for number in range(fence.code.count("\n"))
        if not fence.directive
    }
    for match in _OUT_OF_REACH.finditer(text):
        if (line := text.count("\n", 0, match.start()) + 1) not in shown:
            yield line
