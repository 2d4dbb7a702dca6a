"""One API page."""

import ast
import re
from collections.abc import Iterator, Sequence
from string import Template

from tools.apidocs import declared, examples
from tools.apidocs.entries import Describer
from tools.apidocs.markdown import code, confusable_page, fence
from tools.apidocs.prose import SITE, ContentError, Page
from tools.apidocs.surface import Entry

_MIGRATION = "[API compatibility](/migration/api_compatibility.md)"


def title_of(page: Page, entries: Sequence[Entry]) -> str:
    return page.title or entries[0].name.removeprefix("asc.")


def summary_of(page: Page, entries: Sequence[Entry]) -> str:
    return page.summary or Describer(page).summary(entries[0])


def _extensions(apis: declared.Declared) -> str:
    ours = [f"`{name}`" for name, api in apis.items() if api.extension]
    ours += (f"`{p}` of `{name}`" for name, api in apis.items() for p in api.extension_parameters)
    return (
        '!!! note "Extension"\n\n'
        f"    The kit adds {' and '.join(ours)} to pyasc's language, so a kernel that needs this\n"
        "    runs here but cannot be [exported](/programming_guide/real_device.md)."
    ) * bool(ours)


def _diagrams(page: Page) -> Iterator[str]:
    def image(name: str) -> str:
        return f"![{SITE['diagrams'][name]}](/assets/{name}.svg)"

    yield from map(image, page.diagrams)
    for name in page.folded_diagrams:
        if name not in page.diagrams:
            yield f'??? info "{SITE["diagrams"][name]}"\n\n    {image(name)}'


def _names(page: Page, entries: Sequence[Entry]) -> Iterator[str]:
    describer = Describer(page)
    callables = [entry for entry in entries if not entry.is_constant]
    yield "## Names" if page.values_only else "## Prototype"
    for entry in callables:
        summary = describer.summary(entry)
        if len(entries) > 1:
            yield f"### `{entry.name}`"
        if page.values_only:
            yield from (summary, describer.prototype(entry))
        else:
            yield describer.prototype(entry)
            yield summary if page.summary or entry is not entries[0] else ""
        if (parameters := describer.parameters(entry)) and len(entries) == 1:
            yield "## Parameters"
        yield parameters
        yield from describer.members(entry)
        if entry is callables[0]:
            yield from _diagrams(page)
    if constants := [entry for entry in entries if entry.is_constant]:
        yield "### Constants"
        yield describer.constants(constants)
    describer.finish()


def _rules(page: Page, apis: declared.Declared) -> Iterator[str]:
    if not page.on_host:
        types = [*declared.data_types(apis), Template(page.types).substitute(declared.TABLES)]
        yield "## Data Types"
        yield from types if any(types) else ["Nothing here depends on a tensor's data type."]
    tables = [block for block in declared.constraints(apis) if block]
    yield "## Constraints"
    yield from tables
    yield "\n".join(f"- {text}" for text in page.constraints)
    if not tables and not page.constraints:
        yield "The model enforces none."


def _is_used(entry: Entry, source: str) -> bool:
    owner = entry.name.split(".")[-2:][0]
    is_method = owner[0].isupper()
    return any(
        node.attr == entry.short and (is_method or ast.unparse(node.value).endswith(owner))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute)
    )


def _example(page: Page, entries: Sequence[Entry]) -> Iterator[str]:
    if not (page.about and (page.body or page.setup)):
        raise ContentError(f"{page.source}: {page.path} needs an example, with its `about`")
    example = examples.build(page)
    if not any(_is_used(entry, example.code) for entry in entries):
        raise ContentError(f"{page.source}: the example of {page.path} uses none of its names")
    lines = " ".join(map(str, example.highlighted))
    yield "## Example"
    yield page.about
    yield fence(f'python {{hl_lines="{lines}"}}' if lines else "python", example.code)
    yield fence("text", examples.run(page, example))
    yield f"For a complete operator, see {page.sample}." if page.sample else ""


def blocks_of(page: Page, entries: Sequence[Entry]) -> list[str]:
    apis = declared.declared_in(entries)
    problems: list[str] = []
    sections: list[str] = []
    rules = iter(()) if page.values_only else _rules(page, apis)
    for section in (_names(page, entries), rules, _example(page, entries)):
        try:
            sections += section
        except ContentError as error:
            problems += error.args
    if problems:
        raise ContentError(*problems)

    summary = summary_of(page, entries)
    text = "\n\n".join([summary, page.notes, *sections])
    pipes = dict.fromkeys(pipe.name for api in apis.values() for pipe in api.pipes)
    facts = [f"**Concepts:** {page.guide}"]
    if pipes:
        facts.append(f"**Pipe{'s' * (len(pipes) > 1)}:** {code(pipes)}")
    if declared.differs(page, apis) or re.search(r"\b(2201|3510)\b", text):
        facts.append(f"**Differs between architectures:** {_MIGRATION}")
    if comparison := confusable_page(text):
        facts.append(f"**Easily confused:** [similar terms compared]({comparison})")
    has_support = not (page.on_host or page.values_only)
    return [
        f"# {title_of(page, entries)}",
        summary,
        page.notes.strip(),
        "\n".join(f"- {fact}" for fact in facts),
        _extensions(apis),
        *(["## Product Support", *declared.support(page, apis)] if has_support else []),
        *sections,
    ]
