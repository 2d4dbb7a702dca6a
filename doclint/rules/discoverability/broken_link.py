import re
from collections.abc import Iterator
from functools import cache

from doclint.analysis.missing_files import Guess, MissingFiles
from doclint.config.schema import Config
from doclint.fs.tree import is_within
from doclint.index.record import Problem, Record, Reference
from doclint.index.site import Site
from doclint.index.urls import escaped, is_ignored, relative_url, repository_prefix
from doclint.rules.base import Example, Rule

_MAIL = re.compile(r"[\w.+-]+@[a-z][a-z-]+(?:\.[a-z]+)+")


class BrokenLink(Rule):
    """A link, an image or a nav entry names a file that does not exist.

    Inline, reference and HTML links are checked, and so are URLs that start with one of
    `repository-urls`. Case must agree, also on a disk that ignores it. On an MkDocs site a relative
    link must stay inside `docs_dir`, because nothing else is published, unless a hook rewrites
    pages (see `outside-links`). An address on the built site, such as `page.html` for `page.md`, is
    accepted, and so is a path to the repository's other pages on its host, such as `../../issues`.
    """

    name = "broken-link"
    clause = "DOC-DISC-00"
    severity = "error"
    why = "The reader meets a dead end at the very point where they wanted more."
    remedy = "Correct the path, or list a target that only the build creates under `ignore-links`."
    autofix = (
        "corrects case and backslashes, and follows a move that git records, of the target "
        "or of the page. A file that only has the same name is suggested."
    )
    blind_spot = (
        "Links to other sites, which are never fetched, links to the wrong page, and on an MkDocs "
        "site a path in raw HTML that fits the sources but not the built site."
    )
    example = Example(
        "docs/notes.md",
        failing="Read about [kernels](kernels.md).",
        passing="Read about [kernels](programming_guide/kernels.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        guess = cache(MissingFiles(site).guess)
        stays_inside = site.config.outside_links != "allow"
        docs = site.config.mkdocs_docs
        for path, links in site.links.items():
            for link, target in links:
                if target is None and link.target:
                    close = guess(path, link.target, link.url.partition("#")[0])
                    yield _missing(site.config, site.checked[path], link, close)
                elif stays_inside and target and _leaves(docs, path, link, target):
                    message = f"'{link.url}' is outside {docs}/, so the built site does not have it"
                    yield site.checked[path].problem_at(link, message, link.url)
        for entry in site.mkdocs_nav:
            written = entry.target.removeprefix(f"{docs}/")
            if written and not (site.tree.find(entry.target) or is_ignored(written, site.config)):
                close = guess(entry.path, entry.target)
                hint = f"; did you mean '{close.path}'?" if close else ""
                message = f"the nav lists '{entry.target}', which does not exist{hint}"
                yield Problem(entry.path, entry.line, entry.column, message, entry.target)


def _leaves(folder: str, source: str, link: Reference, target: str) -> bool:
    is_relative = bool(folder) and link.url.startswith(".")
    return is_relative and is_within(source, folder) and not is_within(target, folder)


def _spelling(config: Config, source: str, link: Reference, path: str) -> str:
    """A URL for `path` in the form that the link has now."""
    if prefix := repository_prefix(link.url, config):
        return f"{prefix.rstrip('/')}/{escaped(path)}"
    if link.url.startswith("/") and not config.mkdocs:
        return f"/{escaped(path)}"
    return relative_url(source, path)


def _missing(config: Config, page: Record, link: Reference, close: Guess | None) -> Problem:
    address = link.url.partition("#")[0]
    message = f"'{address}' does not exist"
    if close is None:
        scheme = "mailto:" if _MAIL.fullmatch(address) else "https://" * address.startswith("www.")
        hint = f"; did you mean '{scheme}{address}'?" if scheme else ""
        return page.problem_at(link, message + hint, address)
    url = _spelling(config, page.path, link, close.path)
    if not close.reason:
        return page.problem_at(link, f"{message}; did you mean '{url}'?", address)
    problem = page.problem_at(link, f"{message}; {close.reason}: '{url}'", address)
    # MkDocs leaves raw HTML as it is, so there a path between the sources would lead nowhere.
    is_raw = config.mkdocs and "html" in link.kind and not repository_prefix(link.url, config)
    return problem if is_raw else problem._replace(edits=link.respelt(path=url))
