"""Puts a benchmark's figures into the docs."""

import re
from collections.abc import Mapping
from pathlib import Path


def replace_sections(page: Path, sections: Mapping[str, str]) -> None:
    """Put each text between `<!-- generated: NAME -->` and `<!-- /generated -->`."""
    content = page.read_text("utf-8")
    for name, text in sections.items():
        marked = re.search(rf"(?s)<!-- generated: {name} -->\n(.*?)<!-- /generated -->", content)
        if marked is None:
            raise ValueError(f"{page} has no place for the {name}")
        content = f"{content[: marked.start(1)]}\n{text}\n\n{content[marked.end(1) :]}"
    page.write_text(content, "utf-8")
