"""Pages, settings, baselines and caches as people and machines leave them."""

import codecs
import json
import random
import unicodedata

import pytest

from doclint.config.load import load_project
from doclint.errors import UsageError
from doclint.linting import baseline, loader, workers
from doclint.rules.selection import Selection

PAGE = '# 标题\n\n见 [x](gone.md) 和 [y](#标题)。\n\n<!-- npu="7" id1 -->\nz\n<!-- end id1 -->\n'
FOUND = [("broken-link", 3, 3), ("tag-unknown-value", 5, 1)]


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + PAGE.encode(),
        PAGE.replace("\n", "\r\n").encode(),
        PAGE.replace("\n", "\r").encode(),
        *(PAGE.encode(codec) for codec in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
    ids=["bom", "crlf", "cr", "utf-16", "le", "be", "utf-32"],
)
def test_an_encoding_changes_no_finding(project, data):
    assert project.write({"a.md": data}).places() == FOUND


def test_front_matter_only_moves_the_lines(project):
    project.write({"a.md": "---\ntitle: '[x](no.md)'\n---\n" + PAGE})
    assert project.places() == [(rule, line + 3, column) for rule, line, column in FOUND]


@pytest.mark.parametrize(("on_disk", "in_link"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_names_match_in_either_unicode_form(project, on_disk, in_link):
    name, link = (unicodedata.normalize(form, "é b/café.md") for form in (on_disk, in_link))
    project.write({name: "# Été", "a.md": f"[x](<{link}#été>) [y](<{link}#no>)"})
    assert [rule for rule, _, _ in project.places()] == ["broken-anchor"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (PAGE.encode("gbk"), "not valid UTF-8"),
        ("x" * 2_000_001, "limits.page-bytes is 2000000"),
        ("> " * 300 + "x", "nests more than"),
        ("".join("  " * depth + "- x\n" for depth in range(80)), "nests more than"),
    ],
    ids=["gbk", "large", "quotes", "lists"],
)
def test_an_unreadable_page_is_one_finding_and_the_run_goes_on(project, content, reason):
    first, second = project.write({"a.md": content, "b.md": "[x](a.md#any) [y](no.md)"}).findings()
    assert (first["rule"], second["rule"]) == ("unreadable-page", "broken-link")
    assert reason in first["message"]


@pytest.mark.parametrize(("name", "target"), [("b.md", "gone.md"), ("b.md", "b.md"), ("up", ".")])
def test_a_bad_symlink_is_one_finding(project, name, target):
    project.write({"docs/a.md": "# A"})
    (project.root / "docs" / name).symlink_to(target)
    assert [(f["rule"], f["path"]) for f in project.findings()] == [
        ("unreadable-page", f"docs/{name}")
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("slugs = 1", "doclint.toml: slugs: unknown key; did you mean 'slug'?"),
        ("limits.clicks = 0", "doclint.toml: limits.clicks: expected a whole number"),
        ('severity.broken-link = "loud"', "doclint.toml: severity.broken-link: expected one of"),
        ('severity.brokn-link = "off"', "severity.brokn-link: no rule or clause 'brokn-link'; did"),
        ('documents.api = ["gone"]', "doclint.toml: documents.api: 'gone' does not exist"),
        ('prerequisites = {"a.md" = "b.md", "b.md" = "a.md"}', "prerequisites: they form a cycle"),
        ("[[confusable]]\nnames = ['A']", "doclint.toml: confusable[1].names: needs at least 2"),
        ("version = 2", "doclint.toml: version: format 2 needs a newer doclint"),
        ("a = ", "doclint.toml: not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_key(project, settings, message):
    status, out, err = project.write({"doclint.toml": settings, "a.md": "", "b.md": ""}).run(
        "check"
    )
    assert (status, out) == (2, "")
    assert message in err


def random_value(rng, depth=0):
    leaves = [
        0,
        1,
        -1,
        2.5,
        True,
        "",
        " ",
        "a.md",
        "error",
        "github",
        "*",
        "[",
        "/",
        "link-l1",
        "é",
    ]
    keys = ["names", "page", "paths", "severity", "api", "clicks", "link-l1", "a.md", "discouraged"]
    kind = rng.randrange(4 if depth < 2 else 2)
    if kind < 2:
        return rng.choice(leaves)
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return items if kind == 2 else {rng.choice(keys): item for item in items}


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {as_toml(item)}' for key, item in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def test_random_settings_are_used_or_refused_by_name(project):
    rng = random.Random(5)
    keys = "select severity include exclude slug nav home products prerequisites migration"
    keys += " documents pages glossary limits concepts confusable overrides baseline samples"
    project.write({"a.md": PAGE})
    accepted = 0
    for _ in range(500):
        key = rng.choice(keys.split())
        project.write({"doclint.toml": f"{key} = {as_toml(random_value(rng))}"})
        try:
            Selection(load_project(project.root).config)
        except UsageError as error:
            refusal = str(error)
        else:
            accepted += 1
            assert accepted > 40 or project.run("check", "--no-cache").status in (0, 1, 2)
            continue
        assert refusal.startswith(f"doclint.toml: {key}")
    assert 40 < accepted < 400


def test_a_damaged_baseline_is_read_or_refused_by_name(project):
    rng = random.Random(6)
    project.write({"a.md": PAGE}).run("baseline")
    file = project.root / "doclint-baseline.json"
    good, refusals = file.read_bytes(), []
    for _ in range(500):
        data, at = json.loads(good), rng.randrange(len(good))
        holder = rng.choice([data, data["findings"][0]])
        holder[rng.choice(list(holder))] = random_value(rng)
        mutants = [json.dumps(data).encode(), good[:at], good[:at] + rng.randbytes(2) + good[at:]]
        file.write_bytes(rng.choice(mutants))
        try:
            assert all(isinstance(part, str) for key in baseline.read(file) for part in key)
        except UsageError as error:
            refusals.append(str(error))
    assert len(refusals) > 300
    assert all(refusal.startswith(f"{file}: ") for refusal in refusals)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"gone", b"a.md")],
)
def test_a_corrupt_cache_is_rebuilt(project, damage):
    project.write({"a.md": PAGE}).findings()
    cache = project.root / ".doclint_cache/pages"
    broken = damage(cache.read_bytes())
    cache.write_bytes(broken)
    assert project.places() == FOUND
    assert cache.read_bytes() != broken


def test_cached_findings_follow_every_kind_of_change(site):
    changes = [
        {"docs/programming_guide/a.md": "Use SetFlag in UB, see [k](kernels.md#part)."},
        {"docs/api/SetFlag.md": "# SetFlag\n\n## Prototype"},
        {"docs/programming_guide/kernels.md": "# Kernels\n\n## Part"},
        {"doclint.toml": 'preset = "strict"'},
    ]
    seen = []
    for change in changes:
        site.write(change).findings("--select", "broken-link")
        seen.append(site.findings())
        assert seen[-1] == site.findings() == site.findings("--no-cache")
    assert all(seen.count(findings) == 1 for findings in seen)


def test_only_a_changed_page_is_read_again(site, monkeypatch):
    site.findings()
    read, batch = [], loader._read_batch
    monkeypatch.setattr(loader, "_read_batch", lambda *a: read.extend(a[-1]) or batch(*a))
    site.write({"docs/index.md": "# Changed"}).findings()
    assert read == [("docs/index.md", b"# Changed")]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_find_what_one_process_finds(project, monkeypatch):
    alone = project.write({f"{n}.md": PAGE for n in range(60)}).findings("--no-cache")
    monkeypatch.setattr(workers, "_PARALLEL_BYTES", 100)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    assert project.findings("--no-cache") == alone
    assert len(alone) == 120
