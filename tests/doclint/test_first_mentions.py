"""L0 to L8 and the glossary."""

import pytest

GUIDE = "docs/programming_guide/a.md"
COPY = "[DataCopy](../api/DataCopy.md)"


def api_page(title):
    return f"# {title}\n\n## 函数原型\n"


@pytest.mark.parametrize(
    ("page", "verdict"),
    [
        ("调用DataCopy接口。", "never linked"),
        ("Call `AscendC::DataCopy(a, b)`.", "never linked"),
        (f"Call DataCopy.\n\nSee {COPY}.", "linked late: on line 3"),
        (f"| API |\n|---|\n| DataCopy |\n| {COPY} |", "linked late: on line 4"),
        ("Call [DataCopy](../operator_practice/index.md).", "wrong document: Operator Practice"),
        ("Call [DataCopy](kernels.md).", "wrong document: Programming Guide"),
        (f"Call {COPY}.\n\nDataCopy again.", None),
        ("Call DataCopy ([details](../api/DataCopy.md)).", None),
        ("# DataCopy\n\n```cpp\nDataCopy(a, b);\n```\n\n<!-- DataCopy -->", None),
        ("DataCopyPad, MyDataCopy, `DataCopy.h` and https://example.org/DataCopy differ.", None),
        ("Call [DataCopy](../api/gone.md).", None),
    ],
)
def test_the_three_verdicts(site, page, verdict):
    messages = site.write({GUIDE: page}).messages("link-l1")
    assert [verdict in message for message in messages] == ([True] if verdict else [])


@pytest.mark.parametrize(
    ("title", "text", "name"),
    [
        ("asc\\_add（废弃）", "用asc\\_add求和", "asc_add"),
        ("连续搬入（LoadAlign）", "用LoadAlign搬入", "LoadAlign"),
        ("SetFlag/WaitFlag(ISASI)", "Then WaitFlag.", "WaitFlag"),
        ("Add", "调用Add接口", "Add"),
        ("Add", "Add two numbers, or `Add` them.", None),
        ("`asc.add`", "Use `asc.add`.", "add"),
        ("`asc.add`", "The sample's `add(x, y)`.", None),
        ("UB", "Use the UB API.", None),
    ],
)
def test_names_come_from_the_titles_of_api_pages(site, title, text, name):
    messages = site.write({"docs/api/x.md": api_page(title), GUIDE: text}).messages("link-l1")
    assert [message.split("'")[1] for message in messages] == ([name] if name else [])


def test_a_family_page_is_linked_at_the_member(site):
    family = api_page("Queues") + "\n## `TQue.alloc_tensor`\n"
    site.write({"docs/api/q.md": family, GUIDE: "Call `queue.alloc_tensor()` first."})
    assert site.run("check", "--select", "link-l1", "--fix").status == 0
    assert site.read(GUIDE) == "Call [`queue.alloc_tensor()`](../api/q.md#tquealloc_tensor) first."


def test_a_name_with_two_pages_takes_either_and_is_never_fixed(site):
    site.write({"docs/api/two.md": api_page("DataCopy"), GUIDE: "DataCopy moves data."})
    assert site.run("check", "--select", "link-l1", "--diff").out == ""
    assert len(site.messages("link-l1")) == 1
    assert site.write({GUIDE: "[DataCopy](../api/two.md) does."}).messages("link-l1") == []


@pytest.mark.parametrize(
    "page",
    [
        "用**DataCopy接口**。",
        "**先用DataCopy**搬入",
    ],
)
def test_no_link_is_put_where_it_would_break_other_markup(site, page):
    assert site.write({GUIDE: page}).run("check", "--select", "link-l1", "--diff").out == ""
    assert len(site.messages("link-l1")) == 1


def test_a_call_in_code_takes_a_link_anywhere(site):
    code = "```cpp\nAscendC::DataCopy<half>(a, b);\n```\n\n"
    assert site.write({"docs/operator_practice/a.md": code}).places("--select", "link-l4") == [
        ("link-l4", 2, 1)
    ]
    assert site.write({"docs/operator_practice/a.md": code + COPY}).messages("link-l4") == []


def test_a_concept_inside_a_product_name_is_no_mention(site):
    site.write({"doclint.toml": '[[concepts]]\nnames = ["AI Core"]'})
    site.write({"docs/api/a.md": "- Atlas 推理系列产品AI Core：支持\n\n每个AI Core独立运行。"})
    assert site.places("--select", "link-l7") == [("link-l7", 3, 3)]


def test_a_concept_can_be_linked_late_or_to_the_wrong_document(site):
    site.write(
        {
            "docs/api/a.md": "在核函数中调用。\n\n见[核函数](../programming_guide/kernels.md)。",
            "docs/api/b.md": "见[核函数](../migration/index.md)。",
        }
    )
    late, wrong = site.messages("link-l7")
    assert "linked late" in late
    assert "wrong document: Migration Guide" in wrong


HTML_GLOSSARY = """# 术语表

<table><thead><tr><th>术语</th><th>含义</th></tr></thead>
<tr><td><p>Global Memory/GM</p>
</td><td><p>设备内存。</p></td></tr>

<tr><td><a id="dma"></a>DMA</td><td>Direct Memory Access，搬运单元。</td></tr>
<tr><td>A1</td><td>AscendC::TPosition::A1的存储。</td></tr>
</table>
"""


@pytest.mark.parametrize(
    ("page", "fixed"),
    [
        ("数据在GM中，GM很大。", "数据在[GM（Global Memory）](glossary.md)中，GM很大。"),
        ("The DMA copies.", "The [DMA (Direct Memory Access)](glossary.md#dma) copies."),
        ("Global memory (GM) is big.", "Global memory ([GM](glossary.md)) is big."),
        ("[Global Memory](glossary.md) (GM) is big.", None),
        ("# GM\n\n`GM`, GM\\_ADDR, A1 and [GM rules](kernels.md).", None),
    ],
)
def test_first_use_with_an_html_glossary(site, page, fixed):
    site.write({"docs/programming_guide/glossary.md": HTML_GLOSSARY, GUIDE: page})
    assert len(site.messages("glossary-first-use")) == bool(fixed)
    site.run("check", "--select", "glossary-first-use", "--fix")
    assert site.read(GUIDE) == (fixed or page)
    assert site.messages("glossary-first-use") == []


def test_a_linked_abbreviation_still_needs_its_full_name(site):
    assert site.write({GUIDE: "In [UB](glossary.md)."}).messages("glossary-first-use") == [
        "the first use of 'UB' lacks its full name (Unified Buffer)"
    ]


def test_a_concept_is_named_as_the_page_names_it(site):
    site.write({"docs/getting_started/a.md": "A kernel function.", "docs/api/b.md": "核函数"})
    named = [message.split("'")[1] for message in site.messages("link-l0,link-l7")]
    assert named == ["核函数", "kernel function"]


def test_any_full_name_of_the_glossary_spells_an_abbreviation_out(site):
    glossary = "| Term | Meaning |\n|---|---|\n| MTE2 / load pipe / transfer engine 2 | A pipe |"
    site.write({"docs/programming_guide/glossary.md": glossary})
    site.write({"docs/programming_guide/a.md": "[MTE2 (transfer engine 2)](glossary.md) loads."})
    site.write({"docs/programming_guide/b.md": "MTE2 loads."})
    assert site.run("check", "--select", "glossary-first-use", "--fix").out == ""
    assert site.read("docs/programming_guide/b.md") == "[MTE2 (load pipe)](glossary.md) loads."


@pytest.mark.parametrize("formula", ["$2 \\text{UB}$", "$$\n2 \\text{UB}\n$$"])
def test_a_formula_takes_no_link(site, formula):
    site.write({"docs/programming_guide/a.md": f"{formula}\n\n`$HOME` and $x$ cost $5 in UB."})
    site.run("check", "--select", "glossary-first-use", "--fix")
    linked = "`$HOME` and $x$ cost $5 in [UB (Unified Buffer)](glossary.md)."
    assert site.read("docs/programming_guide/a.md") == f"{formula}\n\n{linked}"
