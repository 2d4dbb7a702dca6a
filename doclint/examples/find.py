"""Which fences of a page are examples, and what each one needs."""

from dataclasses import dataclass
from typing import Literal

from doclint.examples.excerpt import is_session
from doclint.markdown.fences import CodeFence, code_fences
from doclint.markdown.snippets import includes

PYTHON = frozenset({"python", "py", "python3", "py3", "pycon"})
Kind = Literal["python", "session", "console", "excerpt"]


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


def _kind(fence: CodeFence) -> Kind | None:
    has_includes = any(includes(fence.code))
    if fence.language in PYTHON:
        not_run = has_includes or fence.classes & {"excerpt", "file"}
        if not_run and "run" not in fence.classes:
            return "excerpt"
        return "session" if is_session(fence.code) else "python"
    if fence.language == "console" and "run" in fence.classes:
        return "console"
    return "excerpt" if has_includes else None


def find_examples(text: str) -> list[Example]:
    """The examples of a page, in order."""
    fences = code_fences(text)
    examples = []
    files: list[CodeFence] = []
    last_run: Example | None = None
    for fence, following in zip(fences, [*fences[1:], None], strict=False):
        if "file" in fence.classes:
            files.append(fence)
        kind = _kind(fence)
        if kind is None:
            continue
        output = fence if kind == "console" else None
        if (
            fence.language in PYTHON
            and kind != "session"
            and following
            and following.follows_fence
            and following.language == "text"
            and "file" not in following.classes
        ):
            output = following
        previous = last_run if "continue" in fence.classes else None
        new_files = [file for file in files if not previous or file.line > previous.fence.line]
        example = Example(kind, fence, output, tuple(new_files), previous)
        examples.append(example)
        if kind != "excerpt":
            last_run = example
    return examples
