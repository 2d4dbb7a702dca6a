"""MkDocs sites, against what MkDocs itself builds."""

import re

import pytest

EXTENSIONS = """
  - attr_list
  - footnotes
  - md_in_html
  - smarty
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.emoji
  - pymdownx.inlinehilite
  - pymdownx.smartsymbols
  - pymdownx.superfences
"""
HEADINGS = r"""
## :rocket: Launch it
## Done :white_check_mark: now
## At 10:30:45 call std::vector::size
## With a note[^1]
## Label { data-toc-label="Short" }
## Braces {curly}
## GET /users/{id}
##Tight
## Low--high and a -- b
## Brand (c) --> you
## Code `#!python print(x)` and `:rocket:`
## [Named][r] and [unnamed][s]

<div markdown>
## In a div
</div>
## After a div

<img src="index.md">
## After an image

<hr>
## After a rule

[^1]: The note.

[r]: index.md
"""
TITLES = r"""GM / UB
Same
Same
Same_1
Same
约束
约束
Café über
`asc_add()` twice
A: b & c
*Stress* and **more**
C++ <small>new</small>
[Link](index.md) text
1.2 x
Own {#own-id}
a\_b
Tabs  and   spaces
x &amp; y
__init__
Dash - here
🚀 Go""".splitlines()


def built_anchors(project, settings, page):
    pytest.importorskip("mkdocs")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    theme = "theme: {name: null, custom_dir: theme}\nplugins: []\n"
    files = {"mkdocs.yml": f"site_name: S\n{theme}{settings}", "docs/index.md": page}
    project.write({**files, "theme/main.html": "{{ page.content }}"})
    build(load_config("mkdocs.yml"))
    return re.findall(r'<h2[^>]* id="([^"]*)"', project.read("site/index.html"))


@pytest.mark.parametrize(
    "slugify",
    [
        "",
        "!!python/name:markdown.extensions.toc.slugify_unicode",
        "!!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}",
        "!!python/object/apply:pymdownx.slugs.slugify {}",
    ],
    ids=["default", "unicode", "pymdownx-lower", "pymdownx"],
)
def test_the_anchors_are_those_that_mkdocs_builds(project, slugify):
    toc = f"  - toc:\n      slugify: {slugify}\n" if slugify else ""
    page = "".join(f"## {title}\n\n" for title in TITLES)
    built = built_anchors(project, f"markdown_extensions:\n  - attr_list\n{toc}", page)
    assert len(built) == len(TITLES)
    links = [f"[x](index.md#{anchor})" for anchor in [*built, "same-1", "own"]]
    project.write({"docs/links.md": "\n".join(links)})
    assert [line for _, line, _ in project.places()] == [len(built) + 1, len(built) + 2]


@pytest.mark.parametrize(
    "extensions", [" []", EXTENSIONS, EXTENSIONS + "  - toc: {separator: _}"], ids=len
)
def test_extensions_change_anchors_as_they_do_in_mkdocs(project, extensions):
    page = HEADINGS if "md_in_html" in extensions else HEADINGS.replace("## In a div", "")
    built = built_anchors(project, f"markdown_extensions:{extensions}", page)
    assert len(built) == page.count("##")
    tried = sorted({*built, "launch-it", "rocket-launch-it", "braces", "braces-curly", "lowhigh"})
    project.write({"docs/links.md": "\n".join(f"[x](index.md#{name})" for name in tried)})
    refused = {tried[line - 1] for _, line, _ in project.places()}
    assert refused == set(tried) - set(built)


@pytest.mark.parametrize(
    ("settings", "page"),
    [
        ("", "::: package.module\n\n[f](#package.module.f)"),
        ("", '{% include "other.md" %}\n\n[f](#there)'),
        ("", "[f](#__tabbed_1_2) [g](#__codelineno-0-1) [h]({{ base }}/x.md)"),
        ("markdown_extensions: [pymdownx.tabbed: {slugify: f}]", '=== "C"\n    x\n\n[c](#c)'),
        ("markdown_extensions: [attr_list]", '*A*{ id="here" } [a](#here)'),
        ("markdown_extensions: [pymdownx.arithmatex]", r"\(f[i](x)\) and \[ g[j](y) \]"),
        ("site_url: https://example.org/mine/", "[a](/mine/) [b](/mine/a/) [c](/a/)"),
        ("docs_dir: !ENV [DOCS, docs]", "[a](a.md)"),
        ("", '<img src="a.md">\n[home](index.md)\n\n<p>Raw.</p>\n[home](index.md)'),
        ("plugins: [literate-nav]\nnav: [a.md, /on/the/server.md]", ""),
        ("plugins: [blog: {blog_dir: news}]\nnav: [index.md, a.md]", ""),
    ],
)
def test_what_the_build_provides_is_not_reported(project, settings, page):
    files = {"mkdocs.yml": settings, "docs/a.md": page, "docs/index.md": "", "docs/news/1.md": ""}
    assert project.write(files).findings() == []
    assert "in 3 pages" in project.run("check").err


def test_a_plugin_call_shown_as_code_leaves_the_anchors_checked(project):
    project.write({"mkdocs.yml": "", "docs/a.md": "```\n::: module\n```\n[f](#module.f)"})
    assert project.places() == [("broken-anchor", 4, 1)]


def test_a_generated_page_in_the_nav_can_be_ignored(project):
    project.write({"mkdocs.yml": "nav: [index.md, gen/a.md]", "docs/index.md": ""})
    assert project.places() == [("broken-link", 1, 17)]
    assert project.write({"doclint.toml": 'ignore-links = "gen/*"'}).places() == []


def test_inherited_extensions_add_up(project):
    project.write(
        {
            "base.yml": "markdown_extensions: {pymdownx.emoji: {}}",
            "mkdocs.yml": "INHERIT: base.yml\nmarkdown_extensions: {attr_list: {}}",
            "docs/a.md": "## :tada: New {x}\n\n[a](#new)",
        }
    )
    assert project.findings() == []


def test_a_missing_docs_folder_is_bad_configuration(project):
    status, _, err = project.write({"mkdocs.yml": "docs_dir: gone"}).run("check")
    assert (status, err) == (2, "doclint: error: mkdocs.yml: docs_dir: 'gone' is not a folder\n")


@pytest.mark.parametrize(("folder", "settings"), [("docs", ""), ("web", 'mkdocs="web/mkdocs.yml"')])
def test_mkdocs_yml_below_the_root(project, folder, settings):
    project.write(
        {f"{folder}/mkdocs.yml": "", f"{folder}/docs/a.md": "# A / B\n[a](#a--b) [b](#a-b)"}
    )
    project.write({"doclint.toml": settings} if settings else {})
    assert project.places() == project.places(folder) == [("broken-anchor", 2, 1)]
    project.run("baseline")
    assert project.places(f"{folder}/docs/a.md") == []


def test_fixes_put_no_source_path_into_raw_html(site):
    page = '<table><tr><td>DataCopy <img src="a.png"></td></tr></table>\n'
    site.write({"mkdocs.yml": "", "docs/programming_guide/a.md": page, "docs/img/a.png": ""})
    left = site.places("docs/programming_guide", "--fix", "--select", "link-l1,broken-link")
    assert [rule for rule, _, _ in left] == ["link-l1", "broken-link"]
    assert site.read("docs/programming_guide/a.md") == page


def test_a_hook_may_rewrite_links_and_a_page_outside_has_githubs_anchors(project):
    project.write({"mkdocs.yml": "hooks: [h.py]", "h.py": "def on_page_markdown(text): ..."})
    project.write({"README.md": "## 💻 Setup", "docs/index.md": "[a](../README.md#-setup)"})
    assert project.findings() == []
    project.write({"docs/index.md": "[a](../README.md#setup) [b](../gone.h)"})
    assert project.places() == [("broken-anchor", 1, 1), ("broken-link", 1, 25)]
    project.write({"docs/index.md": "[a](../h.py)", "doclint.toml": 'outside-links = "report"'})
    assert project.places() == [("broken-link", 1, 1)]


@pytest.mark.parametrize("combine", [True, False])
def test_the_anchors_of_tabs_are_those_that_the_renderer_makes(project, combine):
    markdown, slugs = pytest.importorskip("markdown"), pytest.importorskip("pymdownx.slugs")
    tabs = '=== "C++ `run`"\n\n    ### Inner\n\n=== "Mac OS"\n\n    b\n\n'
    text = f"# A\n\n## Install\n\n{tabs}Again:\n\n{tabs}## Use {{#u}}\n\n{tabs}"
    options = {"slugify": slugs.slugify(case="lower"), "alternate_style": True}
    options |= {"combine_header_slug": True} if combine else {}
    built = markdown.markdown(
        text,
        extensions=["toc", "attr_list", "pymdownx.tabbed"],
        extension_configs={"pymdownx.tabbed": options},
    )
    ids = re.findall(r' id="([^"]+)"', built)
    settings = f"markdown_extensions: [attr_list, pymdownx.tabbed: {dict.fromkeys(options, 'y')}]"
    links = " ".join(f"[x](#{name})" for name in [*ids, "install-bsd"])
    project.write({"mkdocs.yml": settings, "docs/index.md": text + links})
    (message,) = project.messages("broken-anchor")
    assert "no anchor '#install-bsd'" in message
