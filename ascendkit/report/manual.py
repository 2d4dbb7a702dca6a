"""Where a report's links to the manual lead."""

import os


def page_url(doc: str) -> str | None:
    """The URL of `doc`, a page relative to the root of the docs, if ASCENDKIT_DOCS_URL names a
    built site. A link to a file on this machine would be dead once the report is sent on."""
    page, mark, anchor = doc.partition("#")
    if site := os.environ.get("ASCENDKIT_DOCS_URL"):
        folder = f"/{page}".removesuffix(".md").removesuffix("/index")
        return f"{site.rstrip('/')}{folder}/{mark}{anchor}"
    return None
