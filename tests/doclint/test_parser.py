"""doclint's reading of Markdown against the full parser."""

import random
from urllib.parse import unquote

from markdown_it import MarkdownIt

from doclint.markdown.page import Dialect
from doclint.markdown.parse import parse_page

STOCK = MarkdownIt("commonmark").enable("table")
LINES = [
    *["", "", "text", "文字 [a](a.md)", "**bold** ![b](b.png)", "# Head `c`", "===", "---"],
    *[
        "- item [c](c.md)",
        "-   wide",
        "  - inner",
        "1. one",
        "* star",
        "> quote [d](<d e.md>)",
        ">",
    ],
    *["<!-- note -->", "  <!-- note -->", "<!-- open", "-->", "<div>", "    deep [e](e.md)"],
    *["```", "~~~ cpp", "| a | [f](f.md) |", "|---|---|", "[r]: r.md", "see [r] and [s][r]"],
]
INLINE = [
    "[",
    "]",
    "(",
    ")",
    "](a.md)",
    "![",
    "`",
    "``",
    "\\",
    "<b>",
    " ",
    "x",
    "文",
    '"t"',
    "<",
    ">",
]


def stock_reading(text):
    tokens = STOCK.parse(text)
    children = [child for token in tokens for child in token.children or ()]
    return (
        [
            unquote(c.attrs.get("href", c.attrs.get("src")))
            for c in children
            if c.tag in ("a", "img") and c.attrs
        ],
        [token.map[0] + 1 for token in tokens if token.type == "heading_open"],
        [token.content for token in tokens if token.type in ("fence", "code_block")],
        sum(token.type == "table_open" for token in tokens),
    )


def our_reading(text):
    page = parse_page(text)
    return (
        [link.url for link in page.links if "html" not in link.kind],
        [page.position(heading.start)[0] for heading in page.headings],
        [fence.code for fence in page.fences],
        len(page.tables),
    )


def test_random_blocks_read_as_the_full_parser_reads_them():
    rng = random.Random(3)
    for _ in range(1200):
        text = "\n".join(rng.choices(LINES, k=rng.randrange(1, 9))) + "\n"
        assert our_reading(text) == stock_reading(text), text


def test_random_inline_text_has_the_links_that_the_full_parser_finds():
    rng = random.Random(4)
    for _ in range(2000):
        text = "a " + "".join(rng.choices(INLINE, k=rng.randrange(12)))
        assert our_reading(text) == stock_reading(text), text


def test_mkdocs_own_block_rules_take_any_page_and_keep_links_in_place():
    rng = random.Random(5)
    lines = [*LINES, "#tight", "</div>", "<div markdown>", "> <hr>", "- <p>", "<br>", "!!! note"]
    for _ in range(600):
        text = "\n".join(rng.choices(lines, k=rng.randrange(1, 9)))
        page = parse_page(text, Dialect(is_mkdocs=True))
        assert len(page.prose) == len(text), text
        assert [page.source(link.written) for link in page.links] == [
            link.url for link in page.links
        ], text
