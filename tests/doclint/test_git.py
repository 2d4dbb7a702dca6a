"""`--since`, the pre-commit hook, .gitignore and path patterns."""

import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from doclint.fs.patterns import matches


@pytest.fixture
def repository(project):
    project.write({"docs/a.md": "[b](b.md#x) [c](sub/c.md) [old](no.md)", "docs/b.md": "## X"})
    return project.write({"docs/sub/c.md": "# C\n\nSome words.\n\n[old](#no)"}).commit()


def places(project, *arguments):
    return [(finding["path"], finding["column"]) for finding in project.findings(*arguments)]


def test_since_reports_what_a_change_broke_on_other_pages(repository):
    assert places(repository, "--since", "HEAD") == []
    repository.write({"docs/b.md": "## Y", "docs/new/d.md": "[n](no.md)"})
    broken = [("docs/a.md", 1), ("docs/new/d.md", 1)]
    assert places(repository, "--since", "HEAD") == broken
    assert places(repository.commit(), "--since", "HEAD~") == broken
    assert places(repository, "--since", "HEAD~", "docs/new") == broken[1:]


def test_since_follows_a_moved_page_and_sees_a_deleted_folder(repository):
    repository.git("mv", "docs/sub/c.md", "docs/c.md")
    assert places(repository, "--since", "HEAD") == [("docs/a.md", 13)]
    assert repository.run("check", "--since", "HEAD", "--fix").status == 0


def test_since_starts_where_the_branch_did(repository):
    repository.git("branch", "work").git("switch", "-c", "trunk").write({"docs/no.md": "# N"})
    assert places(repository.commit().git("switch", "work"), "--since", "trunk") == []


def test_since_reads_the_old_nav_and_the_old_target_of_a_symlink(project):
    project.write({"mkdocs.yml": "nav: [index.md, a.md]", "README.md": "## X"})
    project.write({"docs/a.md": "[r](index.md#x)"})
    (project.root / "docs/index.md").symlink_to("../README.md")
    project.commit().write({"mkdocs.yml": "nav: [index.md]", "README.md": "## Y"})
    rules = {finding["rule"] for finding in project.findings("--since", "HEAD")}
    assert rules == {"broken-anchor", "nav-missing"}


def test_since_needs_a_repository_and_a_commit(project):
    project.write({"a.md": "[x](no.md)"})
    assert "in a git repository" in project.run("check", "--since", "HEAD").err
    assert project.git("init").run("check", "--since", "HEAD").status == 1
    assert "no commit '--all'" in project.commit().run("check", "--since=--all").err


def test_the_hook_for_changed_pages_reports_them_whole_and_their_inbound_links(repository):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    options = shlex.split(next(h for h in hooks if h["id"] == "doclint-changed")["entry"])[2:]
    repository.write({"docs/b.md": "## Y"})
    assert places(repository, *options) == [("docs/a.md", 1)]
    assert places(repository, *options, "docs/sub/c.md") == [("docs/a.md", 1), ("docs/sub/c.md", 1)]


def test_the_pages_that_are_checked_are_those_that_git_lists(project):
    names = "a build/b sub/build x.gen.md keep.gen sub/c sub/d1 sub/deep/d2 forced/e top sub/top"
    project.write({f"docs/{name.removesuffix('.md')}.md": "[x](no.md)" for name in names.split()})
    patterns = "build/\r\n*.gen.md\r\n!keep.gen.md\r\n/docs/top.md\r\nforced\r\n!\r\n"
    project.write({".gitignore": "\ufeff" + patterns, "docs/sub/.gitignore": "d[0-9].md"})
    project.git("init").git("add", "-f", "docs/forced/e.md").commit()
    listed = subprocess.check_output(["git", "ls-files", "*.md"], text=True).split()
    assert [path for path, _ in places(project)] == listed
    assert places(project, "docs/top.md") == [("docs/top.md", 1)]
    assert len(places(project.write({"doclint.toml": "gitignore = false"}))) == len(names.split())


def test_a_site_that_git_ignores_as_a_whole_is_still_checked(project):
    assert len(project.write({".gitignore": "docs/", "docs/a.md": "[x](no.md)"}).findings()) == 1


@pytest.mark.parametrize(
    ("patterns", "inside", "outside"),
    [
        (["*.md"], "a.md", "docs/a.md"),
        (["./docs/*"], "docs/a/b.md", "a/docs/b.md"),
        (["docs/**.md"], "docs/a/b.md", "docs/a.txt"),
        (["docs/v[0-9]"], "docs/v1/a.md", "docs/vx/a.md"),
        (["docs/[id].md"], "docs/[id].md", "docs/x.md"),
        (["docs/old", "!docs/old/keep.md"], "docs/old/a.md", "docs/old/keep.md"),
        (["https://example.org/*/demo"], "https://example.org/a/demo/b", "https://example.org/a"),
    ],
)
def test_path_patterns(patterns, inside, outside):
    assert [matches(path, tuple(patterns)) for path in (inside, outside)] == [True, False]


def test_a_page_can_be_taken_back_from_an_excluded_folder(project):
    project.write({"mkdocs.yml": "exclude_docs: |\n  old/\n  !old/keep.md"})
    project.write({"docs/old/a.md": "[x](no.md)", "docs/old/keep.md": "[x](no.md)"})
    assert places(project) == [("docs/old/keep.md", 1)]
