"""Selection, suppression, the baseline, fixes, `init` and `explain`."""

import codecs
import subprocess
import sys

import pytest

from doclint.rules import all_rules

GONE = "[x](gone.md)"
TAGS = '<!-- npu="950" id1 -->a<!-- end id1 -->'


@pytest.mark.parametrize(
    ("arguments", "rules"),
    [
        (["--select", "tag-"], ["tag-duplicate-id"]),
        (["--select", "DOC-COMP-03,broken-anchor"], ["broken-anchor", "tag-duplicate-id"]),
        (["--select", "DISC-00", "--ignore", "broken-link"], ["broken-anchor"]),
        (["--ignore", "broken"], ["tag-duplicate-id"]),
    ],
)
def test_rules_are_chosen_by_name_prefix_or_clause(project, arguments, rules):
    project.write({"a.md": f"{GONE} [y](#no) {TAGS}{TAGS}"})
    assert [finding["rule"] for finding in project.findings(*arguments)] == rules


def test_exit_status_and_severity_by_path(project):
    settings = '[[tool.doclint.overrides]]\npaths = ["docs/old"]\nseverity.broken- = "warning"'
    project.write({"pyproject.toml": settings, "docs/old/a.md": GONE, "docs/b.md": GONE})
    assert [finding["severity"] for finding in project.findings()] == ["error", "warning"]
    runs = [[], ["docs/old"], ["docs/old", "--fail-on", "warning"], ["nowhere"], ["--select", "zz"]]
    assert [project.run("check", *run).status for run in runs] == [1, 0, 1, 2, 2]


def test_strict_turns_on_opt_in_rules_as_errors(site):
    site.write({"docs/programming_guide/a.md": "In UB (Unified Buffer)."})
    assert site.findings("docs/programming_guide/a.md") == []
    strict = site.findings("docs/programming_guide/a.md", "--preset", "strict")
    assert {f["rule"]: f["severity"] for f in strict} == {
        "click-depth": "error",
        "glossary-first-use": "error",
    }


@pytest.mark.parametrize(
    ("page", "left"),
    [
        (f"{GONE} <!-- doclint: disable-line broken-link -- built later -->\n{GONE}", [2]),
        (f"<!-- doclint: disable-next-line DOC-DISC-00 -->\n\n{GONE}\n{GONE}", [4]),
        (f"{GONE}\n<!-- doclint: disable -->\n{GONE}\n<!-- doclint: enable -->\n{GONE}", [1, 5]),
        (f"{GONE}\n<!-- doclint: disable-file broken- -->", []),
        (f"`<!-- doclint: disable-file -->` {GONE}", [1]),
    ],
)
def test_suppressions_cover_their_lines_only(project, page, left):
    found = project.write({"a.md": page}).places()
    assert [(rule, line) for rule, line, _ in found] == [("broken-link", line) for line in left]


def test_a_suppression_is_unused_only_if_its_rule_ran(project):
    project.write(
        {"a.md": "<!-- doclint: disable-file broken-link, brokn -->\n<!-- doclint: of -->"}
    )
    assert len(project.findings()) == 3
    assert len(project.findings("--ignore", "broken-link")) == 2


def test_the_baseline_survives_edits_and_shows_which_finding_is_new(project):
    project.write({"a.md": f"Old {GONE}\n\n{TAGS}{TAGS}"})
    assert project.run("baseline").status == 0
    assert project.write({"a.md": f"# New\n\nEdited {GONE}\n\n{TAGS}{TAGS}"}).findings() == []
    project.write({"a.md": f"New {GONE}\n\nOld {GONE}\n\n{TAGS}{TAGS}"})
    assert project.places() == [("broken-link", 1, 5)]
    assert len(project.findings("--no-baseline")) == 3


def test_pruning_drops_what_is_fixed_and_adds_nothing(project):
    project.write({"a.md": GONE, "b.md": GONE}).run("baseline")
    project.write({"a.md": "[y](#new)"})
    assert "1 in the baseline no longer found" in project.run("check").err
    project.run("baseline", "--prune")
    project.write({"a.md": f"[y](#new) {GONE}"})
    assert [finding["path"] for finding in project.findings()] == ["a.md", "a.md"]


def test_a_narrowed_baseline_run_keeps_the_other_entries(project):
    project.write({"a.md": f"{GONE} {TAGS}{TAGS}", "b.md": GONE}).run("baseline")
    before = project.read("doclint-baseline.json")
    project.run("baseline", "a.md", "--select", "tag-")
    assert project.read("doclint-baseline.json") == before


BROKEN = (
    "# Limits  \r\n\r\n用DataCopy，见[k](Kernels.md#Kernels 't')与[g](..\\index.md)。\n"
    f"\t \r\n{TAGS}\r\n\r\n{TAGS}\r\n\r\n"
    f'[r] [r]\r\n\r\n[r]: #LIMITS\r\n\r\n<a href="Kernels.md">k</a>'
)
FIXED = (
    "# Limits  \r\n\r\n用[DataCopy](../api/DataCopy.md)，见[k](kernels.md#kernels 't')与"
    f"[g](../index.md)。\n\t \r\n{TAGS}\r\n\r\n{TAGS.replace('id1', 'id2')}\r\n\r\n"
    '[r] [r]\r\n\r\n[r]: #limits\r\n\r\n<a href="kernels.md">k</a>'
)


@pytest.mark.parametrize(
    ("mark", "codec"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_fixes_keep_every_other_byte_and_settle(site, mark, codec):
    name = "docs/programming_guide/a.md"
    file = site.write({name: mark + BROKEN.encode(codec)}).root / name
    file.chmod(0o640)
    assert site.run("check", name, "--fix").status == 0
    assert file.read_bytes() == mark + FIXED.encode(codec)
    assert file.stat().st_mode & 0o777 == 0o640
    assert site.run("check", name, "--diff")[:2] == (0, "")


def test_a_diff_changes_nothing_and_git_can_apply_it(site):
    name = "docs/programming_guide/a b.md"
    status, diff, _ = site.write({name: "\ufeff" + BROKEN}).run("check", "--diff")
    assert (status, site.read(name)) == (1, "\ufeff" + BROKEN)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff.encode(), check=True)
    assert site.read(name) == "\ufeff" + FIXED


def test_a_failed_write_leaves_the_page_whole(project, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    project.write({"a.md": "# A\n[x](#A)"})
    monkeypatch.setattr("pathlib.Path.replace", fail)
    assert project.run("check", "--fix", "--no-cache").status == 2
    assert project.read("a.md") == "# A\n[x](#A)"
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "a.md"]


def test_an_ambiguous_move_is_not_fixed(project):
    project.write({"a.md": "[x](n.md)", "b/n.md": "", "c/n.md": ""}).run("check", "--fix")
    assert project.read("a.md") == "[x](n.md)"


def test_init_changes_no_finding_and_never_overwrites(site):
    before = site.write({"docs/api/a.md": "在核函数中。"}).findings()
    assert site.run("init").status == 0
    assert site.findings() == before != []
    assert site.run("init").status == 2


def test_explain(project):
    assert len(project.run("explain").out.splitlines()) == len(all_rules())
    assert "What it can't see" in project.run("explain", "link-l1").out
    assert "did you mean 'nav-depth'" in project.run("explain", "nav-dept-").err


def test_help_loads_no_rule_and_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "doclint", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "doclint.cli" in imported
    assert not any(name in imported for name in ("markdown_it", "networkx", "doclint.rules"))


def test_outside_a_project_only_what_is_named_is_read(project):
    (project.root / ".git").rmdir()
    project.write({"notes/a.md": "# A", "other/b.md": "# B", "one/.git/x": "", "two/.git/x": ""})
    assert project.run("graph", "notes", "--format", "json").out.count('"path"') == 1
    assert project.run("check", "notes", "other").status == 0
    assert "not in one project" in project.run("check", "one", "two").err


def test_the_baseline_follows_a_moved_page_but_not_a_copy(project):
    project.write({"docs/a.md": "[x](gone.md)"}).run("baseline")
    project.write({"docs/b.md": "[x](gone.md)"})
    assert [finding["path"] for finding in project.findings()] == ["docs/b.md"]
    (project.root / "docs/a.md").unlink()
    assert project.run("check").err == "No findings in 1 page. The baseline hides 1 finding.\n"
    project.run("baseline", "--prune")
    assert '"path": "docs/b.md"' in project.read("doclint-baseline.json")
    (project.root / "docs/b.md").unlink()
    assert project.write({"docs/c.md": "Other [x](gone.md)"}).places() == [("broken-link", 1, 7)]


def test_entries_of_pages_outside_the_site_outlive_runs_that_do_not_read_them(project):
    project.write({"README.md": "[x](gone.md)", "docs/a.md": ""}).run("baseline", ".")
    assert "no longer" not in project.run("check").err
    project.run("baseline", "--prune")
    assert project.findings("README.md") == []


def test_read_only_pages_are_left_and_the_others_fixed(project, monkeypatch):
    project.write(dict.fromkeys(["docs/a.md", "docs/b/c.md", "docs/d.md"], "# T\n[x](#T)"))
    monkeypatch.setattr("os.access", lambda path, _: path.name not in ("a.md", "b"))
    assert "Fixed 1 finding. Left 2 read-only pages alone." in project.run("check", "--fix").err
    assert [finding["path"] for finding in project.findings()] == ["docs/a.md", "docs/b/c.md"]


def test_a_file_that_cannot_be_written_is_named(project):
    project.write({"docs/a.md": ""})
    assert project.run("baseline", "--baseline", "new/known.json").status == 0
    status, _, err = project.run("graph", "--output", "docs/a.md/graph.html")
    assert status == 2
    assert err.startswith("doclint: error: docs/a.md/graph.html: ")


@pytest.mark.parametrize("paths", [(), ("docs",), ("docs/a.md",)])
def test_settings_kept_aside_apply_to_the_project(project, paths):
    settings = 'ignore = "broken-anchor"\nexclude = "/docs/b.md"'
    project.write(dict.fromkeys(["docs/a.md", "docs/b.md"], "[x](gone.md) [y](#gone)"))
    project.write({"ci/doclint.toml": settings})
    assert project.places("--config", "ci/doclint.toml", *paths) == [("broken-link", 1, 1)]


def test_a_named_folder_with_docs_in_it_is_a_project(project):
    (project.root / ".git").rmdir()
    project.write({"copy/docs/zh/guide/编程指南/a.md": "## UB 布局\n\n[x](#UB-布局) [y](/docs)"})
    assert project.findings("copy", "--select", "broken-") == []


def test_comments_in_another_linters_form_are_reported_and_reasons_may_hold_markup(project):
    page = "<!-- doclint-disable -->\n\n[x](gone.md) <!-- doclint: disable-line -- see <b> -->"
    assert project.write({"docs/a.md": page}).messages("all") == [
        "'doclint-disable' has no effect; write 'doclint: disable'"
    ]


@pytest.mark.parametrize(
    ("selector", "hint"),
    [("L1", "'link-l1'?"), ("tag-*", "no star: 'tag-'"), ("zzz", "lists them")],
)
def test_an_unknown_rule_gets_a_hint(project, selector, hint):
    assert project.run("check", "--select", selector).err.endswith(hint + "\n")


def test_a_named_page_answers_for_the_links_to_its_anchors(project):
    project.write({"a.md": "[x](b.md#x) [y](b.md#Y) [c](gone.md) [d](#no)", "b.md": "## y"})
    assert project.places("b.md", "--fix") == [("broken-anchor", 1, 1), ("broken-anchor", 1, 13)]
    assert "holds 0 findings" in project.run("baseline", "b.md").out
