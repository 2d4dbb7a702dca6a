"""A fix is made only on evidence, and only where it was asked for."""

import pytest

TILES = "# Tiles\n\nA tile is the data of one step.\n"


def test_a_namesake_is_only_suggested(project):
    page = "[a](vector/overview.md) [b](../../other/docs/tiles.md)"
    project.write({"docs/index.md": page, "docs/cube/overview.md": "# C", "docs/tiles.md": TILES})
    result = project.commit().run("check", "--fix")
    assert (result.status, project.read("docs/index.md")) == (1, page)
    assert "did you mean 'cube/overview.md'?" in result.out


@pytest.mark.parametrize("state", ["moved", "staged", "committed", "moved again"])
@pytest.mark.parametrize("top", ["", "site/"])
def test_a_move_that_git_can_tell_is_followed_both_ways(project, state, top):
    docs = project.root / top / "docs"
    project.write({f"{top}doclint.toml": "", f"{top}docs/index.md": "[t](tiles.md#tiles)"})
    project.write({f"{top}docs/tiles.md": TILES + "[h](index.md)", f"{top}docs/a/tiles.md": "# No"})
    project.commit()
    (docs / "tiles.md").rename(docs / "a/steps.md")
    if state == "staged":
        project.git("add", "-A")
    elif state != "moved":
        project.commit()
    name = "a/steps.md"
    if state == "moved again":
        (docs / name).rename(docs / (name := "a/last.md"))
    project.run("check", "--fix", str(docs))
    assert (docs / "index.md").read_text() == f"[t]({name}#tiles)"
    assert (docs / name).read_text().endswith("[h](../index.md)")


def test_a_link_written_after_a_move_is_not_read_from_the_old_folder(project):
    project.write({"docs/cube/a.md": TILES, "docs/cube/overview.md": "# Cube"}).commit()
    project.write({"docs/vector/b.md": "# B"}).git("mv", "docs/cube/a.md", "docs/vector").commit()
    project.write({"docs/vector/a.md": TILES + "[soon](overview.md)"})
    assert project.run("check", "--diff").out == ""


@pytest.mark.parametrize("link", ["docs/tiles.md", "docs/Tiles.md", "Tiles.md"])
def test_a_page_that_is_read_in_two_folders_keeps_its_links(project, link):
    project.write({"docs/tiles.md": TILES, "README.md": f"[t]({link})"})
    (project.root / "docs/index.md").symlink_to("../README.md")
    assert project.run("check", "--fix", ".").status == 1
    assert project.read("README.md") == f"[t]({link})"


def test_only_new_leaves_what_the_baseline_hides(project):
    project.write({"docs/t.md": TILES, "docs/old.md": "[t](T.md)"}).run("baseline")
    project.write({"docs/new.md": "[t](T.md)"})
    assert "1 of them in the baseline" in project.run("check", "--diff").err
    assert project.run("check", "--fix", "--only-new").status == 0
    assert [project.read(f"docs/{n}.md") for n in ("old", "new")] == ["[t](T.md)", "[t](t.md)"]


def test_pages_are_fixed_all_or_not_at_all(project, monkeypatch):
    project.write({"docs/a.md": "[a](A.md)", "docs/b.md": "[b](B.md)"})
    write = type(project.root).write_bytes

    def fill_the_disk(path, data):
        if b"b.md" in data:
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(type(project.root), "write_bytes", fill_the_disk)
    assert project.run("check", "--fix", "--no-cache").status == 2
    assert {page.read_text() for page in (project.root / "docs").iterdir()} == {
        "[a](A.md)",
        "[b](B.md)",
    }


@pytest.mark.parametrize(
    ("text", "reported"),
    [
        ("以TransData算子为例。", False),
        ("Add TransData here. The TransData operator is slow.", True),
        ("SIMT code calls run_vf too.", True),
        ("The name OldConv becomes old_conv.", True),
    ],
)
def test_a_first_mention_that_may_mean_a_namesake_is_not_linked(site, text, reported):
    site.write({"doclint.toml": '[[confusable]]\nnames = ["SIMD", "SIMT"]'})
    site.write({"docs/api/SIMD/a.md": "# run_vf", "docs/api/b.md": "# TransData"})
    site.write({"docs/api/c.md": "# OldConv (deprecated)", "docs/programming_guide/a.md": text})
    assert bool(site.messages("link-guide-to-api")) is reported
    assert site.run("check", "--diff").out == ""
