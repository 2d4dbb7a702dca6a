"""Product tags: known pages, and seeded fuzzing of the scanner."""

import random

import pytest

from doclint.markdown.tags import scan_tags


def tag(values, name, text="x"):
    return f'<!-- npu="{values}" {name} -->{text}<!-- end {name} -->'


@pytest.mark.parametrize(
    ("page", "rules"),
    [
        ('<!--  npu = "950, A3"  id_l1_note-->x<!--end id_l1_note -->', []),
        (tag("950", "id9") + tag("A3", "id2"), []),
        (tag("950,A3", "id1", tag("950", "id2")), []),
        ("| a | b |\n|-|-|\n| " + tag("950", "id1", " c | d ") + " |", []),
        ('`<!-- npu="1" id1 -->`\n\n```\n<!-- end id2 -->\n```', []),
        ("<!-- output:a:start --> <!-- end of list --> <!-- end section -->", []),
        ('<cann-filter npu_type = "950">x</cann-filter>', []),
        ('<cann-filter npu-type="A5">x</cann-filter>', ["tag-unknown-value"]),
        ('<!-- npu="950" id6">\nx\n<!-- end id6 -->', ["tag-malformed"]),
        ('a <!-- npu="950" id6 --<br>x<!-- end id6 -->', ["tag-malformed"]),
        ("<!-- npu='950' id1 -->x<!-- end id1 -->", ["tag-malformed"]),
        ('<!-- npu="950" -->x<!-- end -->', ["tag-malformed"]),
        ("x <!-- end id3 -->", ["tag-unpaired"]),
        ("> " + tag("950", "id1", "\n>\n> "), ["tag-empty"]),
        (tag("950", "id1", "\n- Atlas A3 训练系列产品：不支持\n"), ["product-mismatch"]),
        ("- " + tag("950", "id1", "Kirin X90：支持"), ["product-mismatch"]),
        (tag("310b", "id1", "\n- Atlas 200I/500 A2推理产品：支持\n"), []),
        (tag("950", "id1", "\nUnlike Kirin X90: supported.\n"), []),
        (tag("950", "id1") + "\n\n- Kirin X90：支持\n- Masks: supported", ["product-untagged"]),
    ],
)
def test_tags_on_a_page(project, page, rules):
    assert [finding["rule"] for finding in project.write({"a.md": page}).findings()] == rules


def nested_tags(rng, names, depth=0):
    parts = []
    while names and rng.random() < (0.9, 0.5, 0.3, 0)[depth]:
        name = names.pop()
        inner = nested_tags(rng, names, depth + 1)
        parts += [f'<!-- npu="950" {name} -->', "文 text\n", *inner, f"<!-- end {name} -->"]
    return parts


def defects(text):
    tags = scan_tags(text, lambda _: False)
    unclosed = [pair for pair in tags.pairs if not pair.closer and not pair.damaged]
    return len(tags.malformed) + len(tags.strays) + len(tags.crossed) + len(unclosed)


def test_well_nested_tags_are_clean_and_one_slip_is_one_defect():
    rng = random.Random(1)
    slips = [("-->", ">"), ("-->", "--"), ('"', "'"), ("<!--", "")]
    for _ in range(400):
        parts = nested_tags(rng, [f"id{n}" for n in range(12)]) or [tag("950", "id1")]
        assert defects("".join(parts)) == 0
        index = rng.choice([n for n, part in enumerate(parts) if "npu" in part])
        parts[index] = parts[index].replace(*rng.choice(slips), 1)
        assert defects("".join(parts)) == 1, parts


def test_any_soup_of_tag_pieces_gives_ordered_pairs():
    rng = random.Random(2)
    pieces = ["<!--", "-->", " npu", "=", '"', "950", ",", " id1 ", " id2 ", " end", "\n", "<", ">"]
    pieces += ['<cann-filter npu-type="', "</cann-filter", tag("950", "id1"), "\\", "İ", "\0"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        for pair in scan_tags(text, lambda _: False).pairs:
            assert text[pair.opener.start] == "<"
            assert not pair.closer or pair.opener.start < pair.closer.start < len(text)
