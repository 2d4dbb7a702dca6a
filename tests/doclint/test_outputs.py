"""The report formats and the graph. A page's text must stay text in all of them."""

import json
import subprocess
import sys
from urllib.parse import unquote

import networkx
import pytest

ODD_NAME = "::a,b %.md"
ODD_PAGE = "[x](#a%0A::error::b%1B[2J%23%23[error]c%25)"


def test_json_has_the_fixed_keys_and_paths_from_the_working_folder(project, monkeypatch):
    project.write({"docs/a.md": "\n 文[x](gone.md)"})
    monkeypatch.chdir("docs")
    assert project.findings() == [
        {
            "rule": "broken-link",
            "clause": "DOC-DISC-00",
            "severity": "error",
            "path": "a.md",
            "line": 2,
            "column": 3,
            "message": "'gone.md' does not exist",
        }
    ]


@pytest.mark.parametrize("form", ["text", "json", "github", "gitlab", "sarif"])
def test_no_format_lets_a_page_command_a_terminal_or_a_ci_job(project, form):
    out = project.write({ODD_NAME: ODD_PAGE}).run("check", "--format", form).out
    commands = [line for line in out.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == (form == "github")
    assert "error]c" in out.replace("\\", "")
    assert "##[" not in out
    assert "\x1b" not in out


def test_a_github_annotation(project):
    out = project.write({ODD_NAME: "[x](#5%25%0A)"}).run("check", "--format", "github").out
    assert out == (
        "::error file=%3A%3Aa%2Cb %25.md,line=1,col=1,title=broken-anchor (DOC-DISC-00)"
        "::this page has no anchor '#5%25%0A'\n"
    )


def test_gitlab_fingerprints_are_unique_and_survive_an_edit_above(project):
    def fingerprints(page):
        out = project.write({"a.md": page}).run("check", "--format", "gitlab").out
        return [issue["fingerprint"] for issue in json.loads(out)]

    first = fingerprints("[x](no.md)\n[x](no.md)")
    assert len(set(first)) == 2
    assert fingerprints("# New\n\n[x](no.md)\n[x](no.md)") == first


def test_sarif(project):
    project.write({"文 a.md": "[x](#no)\n[y](no.md)"})
    project.run("check", "--format", "sarif", "--output", "out/r.sarif")
    log = json.loads(project.read("out/r.sarif"))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    for line, result in zip([1, 2], run["results"], strict=True):
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        place = result["locations"][0]["physicalLocation"]
        assert place["artifactLocation"]["uri"].isascii()
        assert unquote(place["artifactLocation"]["uri"]) == "文 a.md"
        assert place["region"] == {"startLine": line, "startColumn": 1}


def test_counts_by_clause(project):
    out = project.write({"a.md": "[x](#no) [y](no.md) [z](no.md)"}).run("check", "--statistics").out
    assert [line.split() for line in out.splitlines()[1:]] == [
        ["DOC-DISC-00", "3", "0"],
        ["broken-anchor", "1", "0"],
        ["broken-link", "2", "0"],
    ]


TITLE = "</script><img src=x onerror=alert(1)>"
LINKER = "docs/programming_guide/a.md"


@pytest.fixture
def linked(site):
    return site.write(
        {LINKER: f"# `{TITLE}`\x01\n\n[a](../api/DataCopy.md) [b](../api/DataCopy.md)"}
    )


def test_the_graph_as_data(linked):
    data = json.loads(linked.run("graph", "--format", "json").out)
    assert data["links"] == [{"source": LINKER, "target": "docs/api/DataCopy.md", "count": 2}]
    assert data["documents"] == [{"source": "guide", "target": "api", "count": 2}]
    linked.run("graph", "--output", "g.graphml")
    graph = networkx.read_graphml("g.graphml")
    assert list(graph.edges(data="count")) == [(LINKER, "docs/api/DataCopy.md", 2)]
    assert graph.nodes[LINKER]["orphan"]
    assert not graph.nodes["docs/api/DataCopy.md"]["orphan"]
    assert graph.nodes[LINKER]["title"].startswith(TITLE)


def test_the_report_in_a_browser(linked, page):
    linked.write({f"docs/api/p{n}.md": f"# Page {n}" for n in range(150)}).run("graph")
    page.goto((linked.root / "doclint-graph.html").as_uri())
    assert page.locator("#pages tbody tr").count() == 100
    page.click("#more")
    assert page.locator("#pages tbody tr").count() == 158
    page.click("#matrix button[data-document=guide][data-show='to:api']")
    assert page.inner_text("#count") == "2 links in 1 of 158 pages"
    page.click("#detail >> text=DataCopy")
    assert "Backlinks (2)" in page.inner_text("#detail")
    assert TITLE in page.inner_text("#detail")
    assert page.locator("img").count() == 0


def test_a_figure_of_the_report_selects_just_what_it_counts(project, page):
    nav = "nav: [index.md, a.md, gone.md]"
    project.write({"mkdocs.yml": nav, "docs/index.md": "[x](no.md) [y](#no) [a](a.md)"})
    project.write({"docs/a.md": '# A\n<!-- npu="950" id1 -->'})
    project.write({f"docs/lone{n}.md": "# Lone" for n in range(120)})
    project.run("graph", "--select", "broken,tag")
    page.goto((project.root / "doclint-graph.html").as_uri())
    assert "nav-missing" in page.text_content("#left-out")
    for figure, count in [
        ("clause:DOC-DISC-00", "3 findings in 1 of 122 pages and 1 other file"),
        ("elsewhere", "1 finding in 0 of 122 pages and 1 other file"),
        ("orphan", "120 of 122 pages"),
        ("rule:broken-anchor", "1 finding in 1 of 122 pages"),
    ]:
        page.click(f"[data-show='{figure}']")
        assert page.inner_text("#count") == count
        assert page.evaluate("document.activeElement.id") == "list-title"
    assert "no.md" not in page.inner_text("#detail")
    page.go_back()
    page.wait_for_selector("#pages tbody tr:nth-child(120)")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#show"), page.inner_text("#count")) == ("orphan", "120 of 122 pages")
    assert "lone0.md" in page.inner_text("#detail")
    page.fill("#search", "lone77")
    assert "lone0.md" not in page.inner_text("#detail")
    page.press("#pages tbody button", "Enter")
    assert "lone77.md" in page.evaluate("document.activeElement.closest('#detail').innerText")


@pytest.mark.parametrize("command", ["check", "graph"])
@pytest.mark.parametrize(
    "name", ["docs/a.md", "README.md", "doclint.toml", "doclint-baseline.json", "k.py", "alias"]
)
def test_an_output_never_replaces_a_source_or_an_input(project, command, name):
    project.write({"docs/a.md": "[x](A.md)", "README.md": "# R", "doclint.toml": "", "k.py": "1"})
    (project.root / "alias").symlink_to("docs/a.md")
    project.run("baseline")
    before = project.read(name)
    result = project.run(command, "--output", name, *["--fix"] * (command == "check"))
    assert (result.status, project.read(name), project.read("docs/a.md")) == (
        2,
        before,
        "[x](A.md)",
    )
    assert "is a source or an input" in result.err


def test_an_earlier_report_is_replaced_whatever_its_name(project):
    for target in ("one.md", "two.md"):
        project.write({"docs/a.md": f"[x]({target})"}).run("check", "--output", "summary.md")
        assert target in project.read("summary.md")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("check >&-", 2, "standard output is closed"),
        ("check >/dev/full", 2, "No space left on device"),
        ("--help >/dev/full", 2, "No space left on device"),
        ("check --output r.txt >&-", 1, "in 1 page."),
    ],
)
def test_a_closed_or_full_standard_output(project, arguments, status, said):
    project.write({"a.md": "[x](no.md)"})
    command = f"env -u PYTHONUNBUFFERED '{sys.executable}' -m doclint {arguments}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.endswith(said)) == (status, True)
