"""Where a report's links to the manual lead."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def page_url(doc: str) -> str | None:
    """The URL of `doc`, a page relative to the root of the docs; None if the manual is nowhere.

    ASCENDKIT_DOCS_URL names a built site. Otherwise the link is to the page's installed source.
    """
    page, mark, anchor = doc.partition("#")
    if site := os.environ.get("ASCENDKIT_DOCS_URL"):
        folder = f"/{page}".removesuffix(".md").removesuffix("/index")
        return f"{site.rstrip('/')}{folder}/{mark}{anchor}"
    for docs in (_PACKAGE / "docs", _PACKAGE.parent / "docs"):
        if (docs / page).is_file():
            return (docs / page).as_uri() + mark + anchor
    return None
