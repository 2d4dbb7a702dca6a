"""Links, anchors and the nav, including the cases that other checkers have got wrong."""

import difflib

import pytest

LINKS = ("--select", "broken-")


@pytest.mark.parametrize(
    "page",
    [
        '<a name="part7"></a>\n\n[x](#part7)',
        '<table><tr id="row1"><td>a</td></tr></table>\n\n[x](#row1)',
        "# ⚙️ 设置\n\n[x](#%EF%B8%8F-%E8%AE%BE%E7%BD%AE)",
        "# 1️⃣ Step\n\n[x](#1️⃣-step)",
        "# Use `asc_mul` once\n\n[x](#use-asc_mul-once)",
        "# Use asc\\_mul\n\n[x](#use-asc_mul)",
        "# 参数\n\n[x](#参数) [y](#%E5%8F%82%E6%95%B0)",
        "# Path:slow lane\n\n[x](#pathslow-lane)",
        "# L1 / L0\n\n[x](#l1--l0)",
        '<a id="图2-RegBase"></a>\n\n[x](#图2-RegBase)',
        '## Limits<a name="s1"></a>\n\n[x](#limits) [y](#s1)',
        "## A\n\n## A\n\n[x](#a-1)",
        "## Title {#own}\n\n[x](#own)",
        "## Title {#own}\n\n[x](#title-own)",
        '## ![x](a.md) Badge\n## End <a id="e"></a>\n\n[x](#-badge) [y](#end-) [z](#end)',
        "## [Named][r] part\n\n[x](#named-part)\n\n[r]: a.md",
        "# Use\n\n[x](#user-content-use) [y](../sample#readme) [z](a.html#use)",
        "[x](../../../issues/new) [y](../../../-/merge_requests)",
        "Let $f[i](x)$ be given.",
        '+++\ntitle = "[x](gone.md)"\n+++\n',
        '---\n\ntitle: "[x](gone.md)"\n---\n',
        "[x](#) [y](#top) [z](a.md?raw=1)",
        "[x](%E6%A6%82%20b.md) [y](<概 b.md>) [z](call().md) [w](.//call().md 'title')",
        "[x](../sample#run) [y](/sample/README.md#run) [z](../sample/)",
        "[0, 128]（256/2=128） a[i][j] `[x](gone.md)` <!-- [x](gone.md) --> \\[x](gone.md)",
        "```\n[x](gone.md)\n```\n\n    [x](gone.md)\n\n$$ a[i](j) $$",
        "[x](https://example.org/gone.md) [y](mailto:a@example.org) [z](//example.org/a)",
    ],
)
def test_what_works_is_not_reported(project, page):
    others = {"docs/概 b.md": "", "docs/call().md": "", "sample/README.md": "# S\n\n## Run"}
    assert project.write({"docs/a.md": page, **others}).findings(*LINKS) == []


@pytest.mark.parametrize(
    ("page", "place"),
    [
        ("[x](gone.md)", ("broken-link", 1, 1)),
        ("[x](gone.md#part)", ("broken-link", 1, 1)),
        ("中文 ![x](gone.png)", ("broken-link", 1, 4)),
        ('a\nb <img src="gone.png">', ("broken-link", 2, 3)),
        ("> - a\n>   b [x][r]\n\n[r]: gone.md", ("broken-link", 2, 7)),
        ("| a | b |\n|---|---|\n| c | [x](gone.md) |", ("broken-link", 3, 7)),
        ("!!! note\n\n    See [x](gone.md).", ("broken-link", 3, 9)),
        ('=== "Tab"\n\n    See [x](gone.md).', ("broken-link", 3, 9)),
        ("Term\n:   Meaning.\n\n    More [x](gone.md).", ("broken-link", 4, 10)),
        ("[^1]: A note [y](#fn:1).\n\n    More [x](gone.md).", ("broken-link", 3, 10)),
        ("For $5, [x](gone.md) or $6", ("broken-link", 1, 9)),
        ("[x](../../../gone.md)", ("broken-link", 1, 1)),
        ("[x](gone.html)", ("broken-link", 1, 1)),
        ("[x](#readme)", ("broken-anchor", 1, 1)),
        ("[x](A.md)", ("broken-link", 1, 1)),
        ("```\n# define\n```\n[x](#define)", ("broken-anchor", 4, 1)),
        ("[x](../sample#walk)", ("broken-anchor", 1, 1)),
    ],
)
def test_what_is_broken_is_reported_once_at_its_place(project, page, place):
    assert project.write({"docs/a.md": page, "sample/README.md": "# S"}).places(*LINKS) == [place]


def test_near_misses_are_suggested(project):
    page = "# Tiling\n\n[a](#Tiling) [b](#tilling) [c](memroy.md) [d](memory)"
    assert project.write({"docs/a.md": page, "docs/memory.md": ""}).messages("broken-") == [
        "'#Tiling' differs only by case from the anchor '#tiling'",
        "this page has no anchor '#tilling'; did you mean '#tiling'?",
        "'memroy.md' does not exist; did you mean 'memory.md'?",
        "'memory' does not exist; did you mean 'memory.md'?",
    ]


def test_a_named_page_is_checked_against_the_whole_site(project):
    project.write({"docs/a.md": "[x](b.md#gone)", "docs/b.md": "[x](gone.md)"})
    assert [(f["path"], f["rule"]) for f in project.findings("docs/a.md")] == [
        ("docs/a.md", "broken-anchor")
    ]


def test_repository_urls_and_ignored_links(project):
    project.write(
        {
            "doclint.toml": 'repository-urls = "https://example.org/r/"\nignore-links = ["gen/*"]',
            "docs/a.md": "[a](https://example.org/r/docs/a.md)\n"
            "[b](https://example.org/r/docs/b.md)\n[c](gen/c.md)",
        }
    )
    assert project.places() == [("broken-link", 2, 1)]


def test_the_ascend_tree_is_recognised_with_its_nav_and_both_slug_rules(project):
    levels = "".join(f"{'    ' * depth}-   [层{depth + 1}](编程指南/a.md)\n" for depth in range(6))
    project.write(
        {
            "docs/zh/guide/index.md": "# 指南\n\n" + levels,
            "docs/zh/guide/编程指南/a.md": "# 甲\n\n## UB 布局\n\n[x](#UB-布局) [y](#ub-布局)",
            "docs/zh/guide/编程指南/b.md": "# 乙",
            "docs/zh/contributing.md": "# In no document",
        }
    )
    assert [
        (f["rule"], f["path"], f["line"]) for f in project.findings("--ignore", "glossary")
    ] == [
        ("nav-depth", "docs/zh/guide/index.md", 8),
        ("nav-missing", "docs/zh/guide/编程指南/b.md", 1),
    ]


def test_without_a_nav_depth_is_counted_along_the_path(project):
    project.write(
        {"docs/1/2/3/4/5.md": "", "docs/1/2/3/4/5/6.md": "", "docs/1/2/3/4/5/index.md": ""}
    )
    assert [finding["path"] for finding in project.findings()] == ["docs/1/2/3/4/5/6.md"]


def test_an_mkdocs_site(project):
    project.write(
        {
            "mkdocs.yml": "docs_dir: src\nx: !ENV [A, b]\nnot_in_nav: extra.md\n"
            "nav:\n  - index.md\n  - A: [{B: [{C: [{D: [{E: [deep.md]}]}]}]}]\n  - gone.md\n",
            "src/index.md": "# GM / UB\n\n[a](#gm-ub) [b](#gm--ub) [c](../README.md) [d](deep/)",
            **dict.fromkeys(["src/deep.md", "src/extra.md", "src/lost.md", "README.md"], ""),
        }
    )
    assert [(f["rule"], f["path"], f["line"]) for f in project.findings("src")] == [
        ("nav-depth", "mkdocs.yml", 6),
        ("broken-link", "mkdocs.yml", 7),
        ("broken-anchor", "src/index.md", 3),
        ("broken-link", "src/index.md", 3),
        ("nav-missing", "src/lost.md", 1),
    ]


def test_click_depth_counts_links_from_home(project):
    names = ["index", "one", "two", "three", "four"]
    chain = {
        f"docs/{a}.md": f"[on]({b}.md)" for a, b in zip(names, [*names[1:], "one"], strict=True)
    }
    assert project.write({**chain, "docs/lost.md": ""}).messages("click-depth") == [
        "the page is 4 links from home; the limit is 3",
        "no chain of links leads here from the home page",
    ]


def test_an_address_without_its_scheme_gets_a_hint(project):
    project.write({"docs/a.md": "[a](www.example.org) [b](me@example.org) ![c](logo@2x.png)"})
    assert [message.partition(";")[2] for message in project.messages("broken-link")] == [
        " did you mean 'https://www.example.org'?",
        " did you mean 'mailto:me@example.org'?",
        "",
    ]


def test_a_fixed_link_keeps_its_form(project):
    page = "[a](https://example.org/r/src/{0}.py) [b](/src/{0}.py) [c](../src/{0}.py)"
    settings = 'repository-urls = "https://example.org/r/"'
    project.write({"doclint.toml": settings, "src/a.py": "", "docs/a.md": page.format("A")})
    assert project.findings("--fix") == []
    assert project.read("docs/a.md") == page.format("a")


def test_a_hint_is_found_among_many_without_looking_at_all(project, monkeypatch):
    compared = []
    close = difflib.get_close_matches

    def count(word, choices, **options):
        compared.append(len(choices))
        return close(word, choices, **options)

    monkeypatch.setattr(difflib, "get_close_matches", count)
    project.write({f"docs/api_function_{n}.md": "" for n in range(130)})
    headings = "".join(f"## Section {n}\n" for n in range(130))
    project.write({"docs/a.md": headings + "[a](api-function-12.md) [b](#sectoin-12)"})
    hints = [message.split()[-1] for message in project.messages("broken")]
    assert hints == ["'api_function_12.md'?", "'#section-12'?"]
    assert max(compared) < 30
