"""What the rules on a page's content must and must not report, beyond their own examples."""

import pytest

API = "# Fill\n\n## 函数原型<a name='s1'></a>\n\n`Fill()`\n\n"
KERNEL = "Text.\n\n```\n__global__ void k() {\n" + "    step();\n" * 30 + "}\n```\n"
LONG = "掩码。每位一个元素。1表示参与。0表示跳过。"


@pytest.mark.parametrize(
    ("rule", "path", "page", "count"),
    [
        ("missing-constraints", "api/a.md", API + "## 约束说明\n\n无", 0),
        ("missing-constraints", "api/a.md", API + "## 3. Constraints and Limitations\n\nNo.", 0),
        ("missing-constraints", "api/a.md", API + "## 约束说明\n\n<!-- x -->\n\n## 其他\n\n有", 1),
        ("missing-constraints", "api/a.md", API + "## 约束说明\n\n### 对齐\n", 1),
        ("missing-constraints", "api/a.md", API + "```c\n## 约束说明\n```", 1),
        ("missing-constraints", "api/类简介.md", API, 0),
        ("missing-constraints", "api/a.md", "# List\n\n### 传入config的原型", 0),
        ("missing-constraints", "programming_guide/a.md", API, 0),
        ("missing-support", "api/Utils-API/a.md", API, 0),
        ("missing-support", "api/a.md", API + "## 产品支持情况\n", 1),
        ("missing-example", "api/a.md", API + "## 调用示例\n\n无", 1),
        ("missing-example", "api/a.md", API + "## 调用示例\n\n见[这里](DataCopy.md)", 0),
        ("missing-data-types", "api/a.md", API + "- Kirin X90：支持\n\n## 数据类型\n\nhalf", 0),
        ("parameter-diagram", "api/a.md", f"| 名 | 述 |\n|-|-|\n| mask | {LONG} |", 1),
        ("parameter-diagram", "api/a.md", f"- `dst_offset`：{LONG * 2}", 1),
        ("parameter-diagram", "api/a.md", f"| 名 | 述 |\n|-|-|\n| maskMode | {LONG} |", 0),
        ("parameter-diagram", "api/a.md", f"| 名 | 述 |\n|-|-|\n| mask | {LONG[3:]}。 |", 0),
        (
            "parameter-diagram",
            "api/a.md",
            f"| 名 | 述 |\n|-|-|\n| mask | {LONG} |\n\n![](a.png)",
            0,
        ),
        ("overview-code", "programming_guide/a.md", "# 编程概述\n\n" + KERNEL, 1),
        ("overview-code", "programming_guide/a.md", "# 概述之后\n\n" + KERNEL, 0),
        ("example-minimal", "operator_practice/a.md", KERNEL, 1),
        ("snippet-link", "operator_practice/a.md", KERNEL + "[样例](https://example.org/k)", 0),
        ("snippet-link", "operator_practice/a.md", "```cpp\n__global__ void k(int n);\n```", 0),
        (
            "snippet-link",
            "getting_started/a.md",
            "```cpp\n__global__ void k() {}\nk<<<1>>>();\n```",
            0,
        ),
        ("snippet-explanation", "programming_guide/a.md", "## Run\n\n```bash\nmake;\n```", 0),
        ("choice-advice", "a.md", "<!-- doclint: kind choice -->\n# A or B\n\nBoth exist.", 1),
        ("link-l3", "programming_guide/a.md", "仅3510支持。", 0),
        ("link-l3", "programming_guide/a.md", "Pass dav-2201 or dav-3510.", 0),
        ("snippet-link", "operator_practice/a.md", "```cpp\n// __global__\nstruct A {};\n```", 0),
        ("snippet-link", "operator_practice/a.md", KERNEL + "```cpp\nint main() {}\n```", 0),
        ("link-l3", "programming_guide/a.md", "该接口即将废弃。", 1),
    ],
)
def test_findings_on_one_page(site, rule, path, page, count):
    assert len(site.write({f"docs/{path}": page}).messages(rule)) == count


def test_a_prerequisite_earlier_in_the_nav_needs_no_link(project):
    settings = '[prerequisites]\n"docs/b.md" = ["docs/a.md"]'
    project.write({"doclint.toml": settings, "docs/a.md": "", "docs/b.md": ""})
    assert project.write({"mkdocs.yml": "nav: [a.md, b.md]"}).findings() == []
    assert project.write({"mkdocs.yml": "nav: [b.md, a.md]"}).places() == [
        ("prerequisite-order", 1, 1)
    ]


def test_an_image_tells_a_group_apart_by_its_text(site):
    site.write({"doclint.toml": '[[confusable]]\nnames = ["SPMD", "SIMD", "SIMT"]'})
    assert len(site.write({"docs/a.md": "![SPMD and SIMD](a.png)"}).messages("confusable")) == 1
    assert site.write({"docs/a.md": "![SPMD, SIMD, SIMT](a.png)"}).messages("confusable") == []


def test_rules_see_included_code_and_the_cache_sees_it_change(site):
    site.write(
        {
            "mkdocs.yml": "markdown_extensions: [pymdownx.snippets]",
            "examples/k.cpp": "// Each tile:\n__ubuf__ half tile[8];",
            "docs/programming_guide/a.md": 'Text.\n\n```cpp\n--8<-- "examples/k.cpp"\n```',
        }
    )
    assert site.messages("keyword-comment") == []
    site.write({"examples/k.cpp": "int n;\n\n__ubuf__ half tile[8];"})
    assert site.places("--select", "keyword-comment") == [("keyword-comment", 4, 1)]
