"""Which code blocks are snippets of a program, and what they show."""

import re

from doclint.config.schema import Config
from doclint.markdown.page import Fence, Page
from doclint.markdown.terms import terms

TEACHING = ("tutorial", "guide", "practice")
"""The documents that teach with snippets."""

_CPP = frozenset({"c", "cpp", "c++", "cc", "cxx", "cuda", "asc", "ascendc"})
_LANGUAGES = _CPP | {"python", "py", "python3"}
_COMMENT = re.compile(r"(?://|# ).*")
_STATEMENT = re.compile(
    r"(?:[\w)\]>];|\) *\{)[ \t]*(?://.*)?$|^[ \t]*(?:def|import) \w", re.MULTILINE
)


def is_snippet(fence: Fence) -> bool:
    """Commands, output and settings are not. A block with no language is judged by its look."""
    return fence.language in _LANGUAGES if fence.language else bool(_STATEMENT.search(fence.code))


def is_cpp(fence: Fence) -> bool:
    return fence.language in _CPP or (not fence.language and ";" in fence.code)


def without_comments(code: str) -> str:
    """The code with spaces in place of its line comments, so that offsets still hold."""
    return _COMMENT.sub(lambda comment: " " * len(comment[0]), code)


def snippets(page: Page) -> list[Fence]:
    return list(filter(is_snippet, page.fences))


def kernel_snippets(page: Page, config: Config) -> list[Fence]:
    """Those that define a kernel. A bare declaration only shows syntax."""
    marks = terms(config.words.kernel)
    with_body = (fence for fence in snippets(page) if "{" in fence.code or "def " in fence.code)
    return [fence for fence in with_body if marks.any_in(without_comments(fence.code))]
