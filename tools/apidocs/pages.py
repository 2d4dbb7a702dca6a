"""One API page."""

import ast
import inspect
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from string import Template
from textwrap import indent

from tools.apidocs import declared, examples
from tools.apidocs.cpp_forms import Form, listing, types_used_by
from tools.apidocs.entries import Describer
from tools.apidocs.markdown import code, confusable_page, fence, language_tabs
from tools.apidocs.prose import ROOT, SITE, ContentError, Page
from tools.apidocs.surface import Entry

_MIGRATION = "[API compatibility](/migration/api_compatibility.md)"


def title_of(page: Page, entries: Sequence[Entry]) -> str:
    first = entries[0]
    names = [*first.cpp_names[:1], *[first.name.removeprefix("asc.")] * first.in_python]
    return page.title or " / ".join(dict.fromkeys(names))


def _languages(entries: Sequence[Entry]) -> str:
    """Which language has these names, or "" if that differs among them."""
    kinds = {(bool(entry.cpp), entry.in_python) for entry in entries if not entry.is_constant}
    names = {
        (True, True): "C++ and Python",
        (True, False): "C++ only",
        (False, True): "Python only",
    }
    return names.get(kinds.pop(), "") if len(kinds) == 1 else ""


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


def _names(page: Page, entries: Sequence[Entry], documented: Collection[Form]) -> Iterator[str]:
    describer = Describer(page)
    callables = [entry for entry in entries if not entry.is_constant]
    yield "## Names" if page.values_only else "## Prototype"
    for entry in callables:
        summary = describer.summary(entry)
        if len(entries) > 1:
            yield f"### {entry.name if entry.is_group else code(entry.names)}"
            if not _languages(entries) and (own := _languages([entry])).endswith("only"):
                yield f"*{own}.*"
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
    if types := types_used_by([form for entry in entries for form in entry.cpp], documented):
        yield "### Further C++ types"
        yield fence("cpp {.excerpt}", listing(types))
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


def _is_used(entry: Entry, sources: Sequence[examples.Example]) -> bool:
    owner = entry.name.split(".")[-2:][0]
    is_method = owner[0].isupper()
    words = {word for example in sources for word in re.findall(r"\w+", example.kernel_file)}
    return any(form.name in words for form in entry.cpp) or any(
        node.attr == entry.short and (is_method or ast.unparse(node.value).endswith(owner))
        for example in sources
        for node in ast.walk(ast.parse(example.code))
        if isinstance(node, ast.Attribute)
    )


def _shown(page: Page, example: examples.Example) -> str:
    lines = " ".join(map(str, example.highlighted))
    highlight = f' hl_lines="{lines}"' if lines else ""
    if example.kernel_file:
        options = f'.file title="{examples.KERNEL_FILE}"{highlight}'
        blocks = [fence(f"cpp {{{options}}}", example.kernel_file), fence("python", example.code)]
    else:
        blocks = [fence(f"python {{{highlight[1:]}}}" if lines else "python", example.code)]
    fences = "\n\n".join(blocks)
    output = _output_on_page(page, fences) or examples.run(page, example)
    return f"{fences}\n\n{fence('text', output)}"


def _output_on_page(page: Page, fences: str) -> str:
    """What the page shows after this very code. The docs' tests keep that true."""
    path = ROOT / f"docs/api/{page.path}.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    for margin in ("", "    "):
        before = re.escape(indent(f"{fences}\n\n```text\n", margin))
        if match := re.search(rf"(?s){before}(.*?)\n{margin}```", text):
            return re.sub(f"(?m)^{margin}", "", match[1])
    return ""


def _example(page: Page, entries: Sequence[Entry]) -> Iterator[str]:
    if page.program:
        shown = fence("cpp", page.program)
        output = _output_on_page(page, shown) or examples.run_program(page)
        yield from ("## Example", page.about, shown, fence("text", output))
        yield f"For a complete operator, see {page.sample}."
        return
    if not (page.about and (page.body or page.cpp or page.setup)):
        raise ContentError(f"{page.source}: {page.path} needs an example, with its `about`")
    cpp = examples.build_cpp(page) if page.cpp else None
    python = examples.build(page) if page.body or not cpp else None
    sources = [example for example in (cpp, python) if example]
    if not any(_is_used(entry, sources) for entry in entries):
        raise ContentError(f"{page.source}: the example of {page.path} uses none of its names")
    calls = (e for e in entries if e.api and not inspect.isclass(e.target))
    if left := [e.name for e in calls if e.name not in page.not_shown and not _is_used(e, sources)]:
        raise ContentError(f"{page.source}: the example of {page.path} lacks {', '.join(left)}")
    yield "## Example"
    yield page.about
    yield language_tabs(*(_shown(page, example) if example else "" for example in (cpp, python)))
    yield f"For a complete operator, see {page.sample}." if page.sample else ""


def blocks_of(page: Page, placed: Mapping[str, Sequence[Entry]]) -> list[str]:
    entries = placed[page.path]
    documented = {form for each in placed.values() for entry in each for form in entry.cpp}
    apis = declared.declared_in(entries)
    problems: list[str] = []
    sections: list[str] = []
    rules = iter(()) if page.values_only else _rules(page, apis)
    for section in (_names(page, entries, documented), rules, _example(page, entries)):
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
    if languages := _languages(entries):
        facts.append(f"**Languages:** {languages}")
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
        _extensions(declared.declared_in([entry for entry in entries if entry.in_python])),
        *(["## Product Support", *declared.support(page, apis)] if has_support else []),
        *sections,
    ]
