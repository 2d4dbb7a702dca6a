"""Puts a benchmark's figures into the docs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def markdown_table(
    heading: Sequence[str], alignments: str, rows: Iterable[Sequence[object]]
) -> str:
    """A table with each column aligned by its `<` or `>`."""
    rule = ["---:" if side == ">" else "---" for side in alignments]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heading, rule, *rows))


def replace_sections(page: Path, sections: Mapping[str, str]) -> None:
    """Put each text between `<!-- generated: NAME -->` and `<!-- /generated -->`."""
    content = page.read_text("utf-8")
    for name, text in sections.items():
        marked = re.search(rf"(?s)<!-- generated: {name} -->\n(.*?)<!-- /generated -->", content)
        if marked is None:
            raise ValueError(f"{page} has no place for the {name}")
        content = f"{content[: marked.start(1)]}\n{text}\n\n{content[marked.end(1) :]}"
    page.write_text(content, "utf-8")
