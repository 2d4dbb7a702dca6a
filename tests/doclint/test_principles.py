"""With no settings, a page like each negative example of the principles is reported."""

import pytest

GUIDE, PRACTICE = "docs/programming_guide/a.md", "docs/operator_practice/a.md"
SUPPORT = "- Ascend 950PR：支持\n- Atlas A3：支持\n\n## 函数原型\n\n`Zap()`\n\n"
CALLS = "```cpp\n" + "AscendC::Lock(id);\nAscendC::DataCopy(a, b, 8);\n" * 2 + "```"
MODELS = "| Programming model | Scope |\n|---|---|\n| Lanes | All |\n| Threads | Vectors |"
LIMITS = SUPPORT + "## 参数说明\n\n| 名 | 说明 |\n|---|---|\n| n | {} |\n\n## 约束说明\n\n无。"
STRIDE = "dataBlockStride是块的间隔。连续时为1。否则更大。"

CASES = {
    "nav-depth": ("docs/api/a/b/c/d/e/f.md", "# F", None),
    "choice-advice": (GUIDE, MODELS, f"{MODELS}\n\nPrefer lanes."),
    "link-l5": (PRACTICE, "Define the kernel function.", "Define the entry."),
    "link-api": ("docs/getting_started/a.md", "调用DataCopy接口。", "调用接口。"),
    "bare-abbreviation": (GUIDE, "搬到UB。", "搬到UB，见[术语](glossary.md)。"),
    "overview-code": (PRACTICE, "# 概述\n```cpp\n" + "f();\n" * 14, "# 概述\n```cpp\nf();"),
    "confusable-table": (GUIDE, "SPMD就是SIMD，即SIMT。", "SIMD与SIMT混合。"),
    "buried-constraints": (
        "docs/api/Zap.md",
        "# Zap\n" + LIMITS.format("取值范围[1, 255]。"),
        "# Zap\n" + LIMITS.format("取值范围：ND、NZ。"),
    ),
    "parameter-diagram": (GUIDE, STRIDE + "读取会跳过块。", STRIDE),
    "snippet-link": (GUIDE, CALLS, f"{CALLS}\n\n[Add](../../examples/add)"),
    "missing-background": (
        GUIDE,
        "# 设计\n## 围绕算子原型设计\n## 围绕Tiling设计",
        "# 设计\n## 前置理解\n## 围绕算子原型设计\n## 围绕Tiling设计",
    ),
    "types-by-product": (
        "docs/api/Zap.md",
        f"# Zap\n{SUPPORT}## 数据类型\n\nhalf、float。",
        f"# Zap\n{SUPPORT}## 数据类型\n\n所有产品：half、float。",
    ),
    "missing-example": (
        "docs/api/Zap.md",
        f"# Zap\n{SUPPORT}## 示例说明\n{CALLS}",
        f"# Zap\n{SUPPORT}## 高维切分调用示例\n{CALLS}",
    ),
    "product-prose": (GUIDE, "Ascend 950PR用Nz，Atlas A2用Zz。", "以Ascend 950PR为例。"),
    "tag-in-code": (GUIDE, '```\n<!-- npu="950" id1 -->', '```markdown\n<!-- npu="950" id1 -->'),
}


@pytest.mark.parametrize("rule", CASES)
def test_the_fault_is_reported_and_its_mended_form_is_not(site, rule):
    path, faulty, mended = CASES[rule]

    def rules(text):
        return [f["rule"] for f in site.write({path: text}).findings(path)]

    assert rule in rules(faulty)
    assert mended is None or rule not in rules(mended)


def test_the_preset_knows_the_learning_path(project):
    top = "docs/zh/guide/编程指南/编程模型"
    project.write({f"{top}/异构系统.md": "# 系统", f"{top}/编程模型概述.md": "# 模型"})
    (message,) = project.messages("prerequisite-order")
    assert message.startswith("the page needs 异构系统.md")


def test_each_set_of_tutorials_links_to_its_own_api_reference(project):
    project.write({"docs/zh/api/a.md": "# set_tile", "docs/zh/pro/api/b.md": "# set_tile"})
    project.write(
        {"docs/zh/tutorials/a.md": "set_tile", "docs/zh/pro/tutorials/quick_start/a.md": "set_tile"}
    )
    found = [(f["rule"], f["message"].split()[-1]) for f in project.findings("--select", "link-")]
    assert found == [("link-api", "(../../api/b.md)"), ("link-l1", "(../api/a.md)")]


@pytest.mark.parametrize(
    ("rest", "is_api_page"),
    [
        ("```python\nclass Mode(enum.Enum):\n```", False),
        ("`amin()`\n\n## 详细说明\n\n请参见[DataCopy](DataCopy.md)。", False),
        (
            "`amin()`\n\n## 参数说明\n\n轴。\n\n## 详细说明\n\n见[DataCopy](DataCopy.md)。",
            False,
        ),
        ("`amin()`\n\n## 参数说明\n\n同[DataCopy](DataCopy.md)。", True),
        ("`amin()`\n\n## 调用示例\n\n请参见[DataCopy](DataCopy.md)。", True),
    ],
)
def test_an_enumeration_or_a_pointer_needs_no_constraints(site, rest, is_api_page):
    site.write({"docs/api/a.md": f"# A\n\n## 函数原型\n\n{rest}"})
    assert bool(site.messages("missing-constraints")) is is_api_page


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ("cpp\n__global__ void add(float* x)\n{\n    // The work\n}", False),
        ("python\n@asc.jit\ndef add(x):\n    load(x)\n    compute(x)\n    store(x)", True),
    ],
)
def test_only_a_kernel_that_does_some_work_needs_its_sample(site, code, is_reported):
    assert bool(site.write({GUIDE: f"```{code}\n```"}).messages("snippet-link")) is is_reported


@pytest.mark.parametrize(
    ("above", "is_reported"),
    [
        ("Tiles are copied.\n\n## Floats", True),
        ("The examples below copy each type.\n\n## Floats", False),
        ("Tiles are copied.\n\n## Summary", False),
    ],
)
def test_a_snippet_may_be_explained_before_its_section(site, above, is_reported):
    site.write({GUIDE: f"{above}\n\n{CALLS}"})
    assert bool(site.messages("snippet-explanation")) is is_reported
