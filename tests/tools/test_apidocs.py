"""The API Reference is current, complete and true."""

import dataclasses
import re
from textwrap import indent
from types import ModuleType

import pytest

from ascendkit import asc, tiling
from ascendkit.isa.declarations import APIS, Api, InRange
from tools.apidocs import examples, site, surface
from tools.apidocs.pages import blocks_of
from tools.apidocs.prose import ROOT, ContentError, load_pages

PAGES = {page.path: page for page in load_pages()}


def text_of(page):
    placed = surface.place([page], surface.public_names(), complete=False)
    return "\n\n".join(blocks_of(page, placed))


def test_no_page_is_stale():
    files = dict(site.generate())
    stale = [
        name
        for name, text in files.items()
        if not (ROOT / name).exists() or (ROOT / name).read_text(encoding="utf-8") != text
    ]
    assert stale + site.leftovers(files) == [], "run python -m tools.apidocs"


def test_no_page_shows_the_mark_that_a_front_end_replaces_by_a_name():
    pages = [*(ROOT / "docs/api").rglob("*.md"), ROOT / "docs/migration/api_compatibility.md"]
    rows = [row for page in pages for row in re.findall(r"(?m)^\|.*", page.read_text("utf-8"))]
    assert rows
    assert [row for row in rows if re.search(r"@(?!asc\.jit)[\w`\[]", row)] == []


IN_PYTHON = [p for p in PAGES.values() if not (p.part or p.program) and (p.body or not p.cpp)]


@pytest.mark.parametrize("page", IN_PYTHON, ids=lambda page: page.path)
def test_an_example_prints_the_same_on_the_other_architecture(page):
    shown = (ROOT / f"docs/api/{page.path}.md").read_text(encoding="utf-8")
    fence = f"```text\n{examples.run(page, examples.build(page), '950PR')}\n```"
    assert fence in shown or indent(fence, "    ") in shown


def test_a_page_gives_both_prototypes_and_says_when_only_one_exists():
    both = text_of(PAGES["vector/sub"])
    assert "# Sub / sub" in both
    assert "void Sub(const LocalTensor<T>& dst," in both
    assert "asc.sub(" in both
    assert "**Languages:** C++ only" in text_of(PAGES["sync/mutex"])
    assert "**Languages:** Python only" in text_of(PAGES["kernel/range"])


def test_a_family_shows_each_of_its_members():
    page = PAGES["kernel/scalar_functions"]
    with pytest.raises(ContentError, match=r"lacks .*asc\.scalar_cast"):
        text_of(dataclasses.replace(page, body=page.body.splitlines()[0]))


@pytest.mark.parametrize("name", ["asc", "asc.adv"])
def test_the_language_exports_no_inner_module(name):
    module = surface.MODULES[name]
    modules = {n for n in dir(module) if isinstance(getattr(module, n), ModuleType)}
    assert modules <= {"adv", "lib", "runtime"}
    assert dir(module) == module.__all__


def test_a_new_export_without_a_page_is_named(monkeypatch):
    monkeypatch.setattr(tiling, "plan_fft", len, raising=False)
    monkeypatch.setattr(tiling, "__all__", [*tiling.__all__, "plan_fft"])
    with pytest.raises(ContentError, match=r"tiling\.plan_fft has no page"):
        dict(site.generate())


def test_a_new_api_without_prose_is_named(monkeypatch):
    api = Api("TQue.peek", "memory/peeking")
    api.target = len
    monkeypatch.setitem(APIS, api.name, api)
    with pytest.raises(ContentError, match=r'TQue\.peek has no page: add \[pages."memory/peeking"'):
        dict(site.generate())


def test_missing_and_leftover_parameters_are_named():
    page = dataclasses.replace(PAGES["sync/flags"], parameters={"colour": "Gone."})
    with pytest.raises(ContentError) as caught:
        text_of(page)
    assert "`event_id` of asc.set_flag needs a line" in str(caught.value)
    assert "nothing has the parameter `colour`" in str(caught.value)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"expect": "x - y"}, "Arrays are not equal"),
        ({"body": "asc.add(out_ub, x_ub, y_ub[1:], 7)"}, "misaligned"),
        ({"body": "asc.add(out_ub, x_ub, y_ub, min(8, 9))"}, "portability"),
        ({"body": "asc.sub(out_ub, x_ub, y_ub, 8)  # asc.add"}, "uses none of its names"),
    ],
)
def test_a_bad_example_is_refused(change, reason):
    with pytest.raises(ContentError, match=reason):
        text_of(dataclasses.replace(PAGES["vector/add"], cpp="", **change))


def test_a_page_follows_its_declaration(monkeypatch):
    api = APIS["add"]
    old, new = api.architectures
    narrow = InRange("depth", 1, 7, consequence="It wraps", fix="split it", architectures=(old,))
    monkeypatch.setattr(api, "constraints", (narrow,))
    monkeypatch.setattr(api, "dtypes", {old: (asc.float32,), new: (asc.int8,)})
    text = text_of(PAGES["vector/add"])
    assert '<!-- npu="950" id -->\n- Ascend 950PR/Ascend 950DT: `int8`\n' in text
    only_old = text[text.rindex('<!-- npu="A3,910b"') :]
    assert "| `depth` must be from 1 to 7. | It wraps. **Fix:** split it. |" in only_old
