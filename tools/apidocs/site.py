"""Every generated file: the pages, their indexes, the compatibility page and the nav."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from ascendkit.asc.unmodelled import GAPS
from tools.apidocs import compatibility
from tools.apidocs.markdown import NOTICE, code, finish, sentence, table
from tools.apidocs.pages import blocks_of, summary_of, title_of
from tools.apidocs.prose import ROOT, SITE, ContentError, Page, load_pages
from tools.apidocs.surface import Entry, place, public_names

Placed = Mapping[str, Sequence[Entry]]
_NAV_SECTION = re.compile(r"(?m)^(  - API Reference:\n)(?:    .*\n)*")


def _groups(pages: Sequence[Page]) -> list[tuple[str, list[Page]]]:
    return [(title, list(group)) for title, group in groupby(pages, key=lambda page: page.group)]


def _link_targets(placed: Placed) -> dict[str, str]:
    """The page behind each spelling that can only mean one API: `DataCopy` or `asc.add`."""
    entries = [(path, entry) for path, entries in placed.items() for entry in entries]
    spellings = Counter(name for _, entry in entries for name in entry.cpp_names)
    targets = {
        name: f"/api/{path}.md"
        for path, entry in entries
        for name in entry.cpp_names
        if spellings[name] == 1
    }
    entries = [(path, entry) for path, entry in entries if entry.in_python]
    uses = Counter(entry.short for _, entry in entries)
    for path, entry in entries:
        targets[entry.name] = f"/api/{path}.md"
        is_ordinary_word = entry.short.isalnum() and entry.short.islower()
        is_clear = uses[entry.short] == 1 or entry.name == f"asc.{entry.short}"
        if is_clear and (not is_ordinary_word or entry.short in SITE["jargon"]):
            targets[entry.short] = f"/api/{path}.md"
    return targets


def _index(pages: Sequence[Page], placed: Placed) -> Iterator[str]:
    yield from ("# API Reference", SITE["index"]["opening"])
    for title, group in _groups(pages):
        rows = (
            (
                f"[{title_of(page, placed[page.path])}](/api/{page.path}.md)",
                re.split(r"(?<=\.)\s", summary_of(page, placed[page.path]))[0],
            )
            for page in group
        )
        yield from (f"## {title}", table(["Page", "What it is for"], rows))
    yield from ("## Not modelled", SITE["index"]["not_modelled"])
    gaps = ((gap.feature, code(gap.names.split()), sentence(gap.advice)) for gap in GAPS)
    yield table(["Feature", "Names below `asc`", "Instead"], gaps)


def _names(placed: Placed) -> Iterator[str]:
    yield from ("# All names", SITE["index"]["names"])
    homes = {
        (name, path)
        for path, entries in placed.items()
        for entry in entries
        for name in [*entry.names, *(form.qualified for form in entry.cpp)]
        if re.fullmatch(r"[\w.:]+", name)
    }
    ordered = sorted(
        (re.split(r"\.|::", name)[-1].lower().strip("_"), name, path) for name, path in homes
    )
    for letter, run in groupby(ordered, key=lambda row: row[0][0].upper()):
        yield f"## {letter}"
        yield "\n".join(f"- [`{name}`](/api/{path}.md)" for _, name, path in run)


def _with_nav(config: str, pages: Sequence[Page]) -> str:
    lines = ["      - api/index.md\n", "      - api/names.md\n"]
    for title, group in _groups(pages):
        lines += [f"      - {title}:\n", *(f"          - api/{page.path}.md\n" for page in group)]
    return _NAV_SECTION.sub(lambda match: match[1] + "".join(lines), config)


def generate(only: str = "") -> Iterator[tuple[str, str]]:
    """Each file's path in the repository, and its text. Or `only` the pages that match a pattern.

    The pages that are in order all come before any error, so that their examples need not rerun.
    """
    pages = load_pages()
    placed = place(pages, public_names(), complete=not only)
    targets = _link_targets(placed)
    problems: list[str] = []
    for page in (page for page in pages if re.search(only, page.path)):
        path = f"api/{page.path}.md"
        others = {name: link for name, link in targets.items() if link != f"/{path}"}
        try:
            yield f"docs/{path}", finish(path, blocks_of(page, placed), others)
        except ContentError as error:
            problems += error.args
    if problems:
        raise ContentError(*problems)
    if not only:
        yield "docs/api/index.md", finish("api/index.md", _index(pages, placed), {})
        yield "docs/api/names.md", finish("api/names.md", _names(placed), {})
        path = "migration/api_compatibility.md"
        yield f"docs/{path}", finish(path, compatibility.blocks_of(pages, placed), targets)
        yield "mkdocs.yml", _with_nav((ROOT / "mkdocs.yml").read_text(encoding="utf-8"), pages)


def leftovers(files: Iterable[str]) -> list[str]:
    """The pages that an earlier run wrote and this one does not."""
    found = (
        path for path in (ROOT / "docs/api").rglob("*.md") if NOTICE in path.read_text("utf-8")
    )
    return sorted({path.relative_to(ROOT).as_posix() for path in found} - set(files))
