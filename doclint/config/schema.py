"""Every setting, with its type, default and meaning. The reference page is generated from this."""

# ruff: noqa: RUF009 - `setting` returns a dataclass field, which ruff does not see

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from doclint.config import vocabulary
from doclint.fs.patterns import nfc
from doclint.fs.tree import is_within
from doclint.markdown.page import PLAIN, Dialect

Strings = tuple[str, ...]
Level = Literal["error", "warning", "off"]
Slug = Literal["github", "ascend", "mkdocs", "mkdocs-unicode", "pymdownx", "pymdownx-lower"]

DOCUMENT_TITLES = {
    "tutorial": "Getting Started",
    "guide": "Programming Guide",
    "api": "API Reference",
    "practice": "Operator Practice",
    "migration": "Migration Guide",
}


class NavEntry(NamedTuple):
    path: str
    line: int
    column: int
    depth: int
    title: str
    target: str


def setting(meaning: str, default: Any = (), *, must_exist: bool = False) -> Any:
    """A field that users may set. With `must_exist` it holds paths, which are checked."""
    metadata = {"meaning": meaning, "must_exist": must_exist}
    return field(default_factory=lambda: default, metadata=metadata)


@dataclass(frozen=True)
class Documents:
    tutorial: Strings = setting("Folders of Getting Started.", must_exist=True)
    guide: Strings = setting("Folders of the Programming Guide and its appendix.", must_exist=True)
    api: Strings = setting("Folders of the API Reference.", must_exist=True)
    practice: Strings = setting("Folders of Operator Practice.", must_exist=True)
    migration: Strings = setting("Folders of the Migration Guide.", must_exist=True)


@dataclass(frozen=True)
class Pages:
    overview: Strings = setting("Overview pages, besides those whose title says so.")
    choice: Strings = setting("Pages on which the reader must choose between options.")
    paradigm: Strings = setting("Pages that teach a paradigm, besides those whose title says so.")
    case: Strings = setting("Practice cases, besides the practice pages that show a kernel.")
    api: Strings = setting("Pages that describe one API, besides those with a prototype heading.")
    not_api: Strings = setting("Pages with a prototype heading that describe no single API.")
    host: Strings = setting("API pages for host code, which need no product support.")
    unlisted: Strings = setting("Pages left out of the nav on purpose.")


@dataclass(frozen=True)
class Headings:
    prototype: Strings = setting("Marks a page as an API page.", vocabulary.PROTOTYPE)
    constraints: Strings = setting("The constraints of an API.", vocabulary.CONSTRAINTS)
    parameters: Strings = setting("The parameters of an API.", vocabulary.PARAMETERS)
    opening: Strings = setting("A first section that gives the background.", vocabulary.OPENING)
    summary: Strings = setting("A section that repeats the page in short.", vocabulary.SUMMARY)
    example: Strings = setting("The example of an API.", vocabulary.EXAMPLE)
    support: Strings = setting("The products that support an API.", vocabulary.SUPPORT)
    data_types: Strings = setting("The data types of an API.", vocabulary.DATA_TYPES)


@dataclass(frozen=True)
class Words:
    overview: Strings = setting("End the title of an overview page.", vocabulary.OVERVIEW)
    paradigm: Strings = setting("In the title of a paradigm page.", vocabulary.PARADIGM)
    recommendation: Strings = setting("Give advice on a choice.", vocabulary.RECOMMENDATION)
    choice: Strings = setting("In the heading of a choice between options.", vocabulary.CHOICE)
    options: Strings = setting("Head the first column of a table of options.", vocabulary.OPTIONS)
    none: Strings = setting("Say that an API has no constraints.", vocabulary.NONE)
    limit: Strings = setting("State a limit on a parameter.", vocabulary.LIMIT)
    every_product: Strings = setting("Say that a list holds for all.", vocabulary.EVERY_PRODUCT)
    background: Strings = setting("Name what a reader must know first.", vocabulary.BACKGROUND)
    illustration: Strings = setting("Make a product a mere example.", vocabulary.ILLUSTRATION)
    well_known: Strings = setting("Abbreviations that every reader knows.", vocabulary.WELL_KNOWN)
    versions: Strings = setting("Architecture versions.", ("2201", "3510"))
    deprecated: Strings = setting("Mark an API as going away.", vocabulary.DEPRECATED)
    supported: Strings = setting("Follow a product that has a feature.", vocabulary.SUPPORTED)
    unsupported: Strings = setting("Follow a product that lacks it.", vocabulary.UNSUPPORTED)
    namespaces: Strings = setting("Qualify an API name, as in `asc.add`.", ("AscendC", "asc"))
    not_api_names: Strings = setting("Titles of API pages that need no link.", ("DataType",))
    other_senses: Strings = setting(
        "After an API's name, show that something else is meant.", vocabulary.OTHER_SENSES
    )
    layout_parameters: Strings = setting(
        "End the name of a parameter that needs a diagram.", vocabulary.LAYOUT
    )
    kernel: Strings = setting("Mark code that defines a kernel.", vocabulary.KERNEL)
    sample: Strings = setting("Mark a link to a sample on another site.", vocabulary.SAMPLE)
    counterexample: Strings = setting("Introduce wrong code.", vocabulary.COUNTEREXAMPLE)
    announcement: Strings = setting("Introduce a series of snippets.", vocabulary.ANNOUNCEMENT)
    launch: Strings = setting("Mark code that launches one.", ("<<<", "]("))
    keywords: Strings = setting("Need a comment in code.", vocabulary.KEYWORDS)


@dataclass(frozen=True)
class Glossary:
    page: str = setting(
        "By default the page named `glossary.md` or `术语表.md`.", "", must_exist=True
    )
    abbreviations: Strings = setting("Those to check. By default all that the glossary spells out.")
    discouraged: dict[str, str] = setting("Each synonym to avoid, and the term to use.", {})


@dataclass(frozen=True)
class Source:
    headers: Strings = setting("Folders or files of the public headers.", must_exist=True)
    generated: Strings = setting(
        "Folders of public headers that a build writes. Until all exist, no page is compared."
    )
    implementation: Strings = setting(
        "Those of the other headers, which are read for names and assertions.", must_exist=True
    )
    macros: Strings = setting("Qualifiers to read past, besides all that are like `__aicore__`.")
    prefixes: Strings = setting("Start the name of an API that has no namespace, as `asc_` does.")
    external: Strings = setting("Names and header paths that come from elsewhere. `*` is any text.")
    internal: Strings = setting(
        "Folders, namespaces, classes and functions that need no page. `*` is any text.",
        ("*[Ii]mpl", "*[Ii]nternal*", "[Dd]etail*", "_*"),
    )
    type_check: str = setting("The template with which assertions list types.", "SupportType")
    products: dict[str, Strings] = setting(
        "Each tag value, and patterns of its own headers. By default all are for every product.", {}
    )


@dataclass(frozen=True)
class Subject:
    names: Strings = setting("What the text calls it.")
    page: str = setting("The page that explains it. Optional.", "", must_exist=True)
    is_built_in: bool = False
    """A group of the preset, which matters only to a site that names all of it in one place."""


@dataclass(frozen=True)
class Limits:
    nav_depth: int = setting("Levels of the nav.", 5)
    clicks: int = setting("Links from the home page to any page.", 3)
    overview_code_lines: int = setting("Lines of code on an overview page.", 10)
    overview_words: int = setting("Words of paragraphs on an overview page.", 600)
    repeated_words: int = setting("Words from which a paragraph should not be repeated.", 50)
    parameter_sentences: int = setting("Sentences on a parameter without a diagram.", 3)
    minimal_lines: int = setting("A Minimal example has fewer lines of code than this.", 30)
    standard_min_lines: int = setting("A Standard example has at least this many.", 50)
    standard_max_lines: int = setting("A Standard example has at most this many.", 150)
    page_bytes: int = setting("A larger page is reported and not read.", 2_000_000)


@dataclass(frozen=True)
class Override:
    paths: Strings = setting("Patterns of the pages concerned.")
    severity: dict[str, Level] = setting("As the top-level `severity`. Later overrides win.", {})


@dataclass(frozen=True, eq=False)
class Config:
    version: Literal[1] = setting("The format of this file.", 1)
    preset: Literal["default", "strict"] = setting(
        "`strict` turns every rule on and makes it an error.", "default"
    )
    select: Strings = setting("Run only these rules.")
    ignore: Strings = setting("Never run these rules.")
    severity: dict[str, Level] = setting("Levels by rule. A level turns an opt-in rule on.", {})
    include: Strings = setting(
        "The site's folders. By default MkDocs' `docs_dir`, else `docs`, else the root.",
        must_exist=True,
    )
    mkdocs: str = setting(
        "The site's `mkdocs.yml`. By default the one in the root or in `docs`.", "", must_exist=True
    )
    exclude: Strings = setting("Patterns of pages that are not checked.")
    gitignore: Literal[True, False] = setting("Leave out the pages that git ignores.", True)
    outside_links: Literal["auto", "allow", "report"] = setting(
        "Links to files outside `docs_dir`. `auto` allows them if an MkDocs hook rewrites pages.",
        "auto",
    )
    baseline: str = setting("The baseline, used if it exists.", "doclint-baseline.json")
    slug: tuple[Slug, ...] = setting("How headings become anchors. One that fits is enough.")
    nav: Strings = setting("Pages whose nested lists of links are the nav.", must_exist=True)
    home: str = setting("By default the site's `index.md` or `README.md`.", "", must_exist=True)
    samples: Strings = setting("Patterns of paths or URLs of complete examples.", ("examples",))
    repository_urls: Strings = setting("URL prefixes that stand for the project's root.")
    ignore_links: Strings = setting("Patterns of link targets, as written, that are not checked.")
    products: dict[str, Strings] = setting(
        "Each tag value, and the names of its product.", vocabulary.PRODUCTS
    )
    prerequisites: dict[str, Strings] = setting("Each page, and the pages to read before it.", {})
    migration: dict[str, Strings] = setting(
        "Each topic of the Migration Guide, and words that mark it.", vocabulary.MIGRATION
    )
    documents: Documents = setting("The five documents. By default found by name.", Documents())
    pages: Pages = setting("Kinds of page, as patterns.", Pages())
    headings: Headings = setting("Headings, in any case. `*` is any text.", Headings())
    words: Words = setting("Words that rules look for.", Words())
    glossary: Glossary = setting("The glossary and its terms.", Glossary())
    source: Source = setting("The C++ that the pages describe, for the `source-` rules.", Source())
    limits: Limits = setting("Thresholds.", Limits())
    concepts: tuple[Subject, ...] = setting("Concepts that the Programming Guide explains.")
    topics: tuple[Subject, ...] = setting("Topics that Operator Practice explains.")
    confusable: tuple[Subject, ...] = setting("Groups of concepts that readers confuse.")
    overrides: tuple[Override, ...] = setting("Levels for some paths.")

    # Worked out by the loader. All paths above are relative to `root`.
    root: Path = Path()
    settings_file: Path = Path()
    """The file these settings came from, if any."""
    mkdocs_docs: str = ""
    """MkDocs' `docs_dir`."""
    site_path: str = ""
    """The folder of MkDocs' `site_url`, which starts each absolute address on the site."""
    dialect: Dialect = PLAIN
    snippet_folders: tuple[Path, ...] = ()
    """Where `--8<--` includes are looked up; empty if the site has none."""

    @property
    def has_documents(self) -> bool:
        return any(vars(self.documents).values())

    def is_built_by_mkdocs(self, path: str) -> bool:
        """Any other page is read on the repository's host."""
        return bool(self.mkdocs) and is_within(path, self.mkdocs_docs)

    @cached_property
    def _innermost_first(self) -> list[tuple[str, str]]:
        """The start of the paths in each folder of a document, and that document."""
        starts = [
            ("" if folder == "." else f"{folder}/", name)
            for name, folders in vars(self.documents).items()
            for folder in folders
        ]
        return sorted(starts, key=lambda pair: -len(pair[0]))

    def document_of(self, path: str) -> str:
        """The document with the innermost folder that holds `path`, if any."""
        path = nfc(path) + "/"
        for start, name in self._innermost_first:
            if path.startswith(start):
                return name
        return ""
