from collections.abc import Iterator

from doclint.analysis.whereabouts import Guess, guess
from doclint.files import is_within
from doclint.record import Problem, Record, Reference
from doclint.rule import Example, Rule
from doclint.site import Site
from doclint.urls import relative_url


class BrokenLink(Rule):
    """A link, an image or a nav entry names a file that does not exist.

    Inline, reference and HTML links are checked, and so are URLs that start with one of
    `repository-urls`. Case must agree, also on a disk that ignores it. On an MkDocs site a
    relative link must stay inside `docs_dir`, because nothing else is published.
    """

    name = "broken-link"
    clause = "DOC-DISC-00"
    severity = "error"
    remedy = "Correct the path, or list a target that only the build creates under `ignore-links`."
    autofix = "corrects case and backslashes, and follows a moved file whose name is unique."
    blind_spot = "Links to other sites, which are never fetched, and links to the wrong page."
    example = Example(
        "docs/notes.md",
        failing="Read about [kernels](kernels.md).",
        passing="Read about [kernels](programming_guide/kernels.md).",
    )

    def check_site(self, site: Site) -> Iterator[Problem]:
        guesses: dict[tuple[str, str], Guess | None] = {}
        docs = site.config.mkdocs_docs
        for path, links in site.links.items():
            for link, target in links:
                if target is None and link.target:
                    key = path, link.target
                    guesses[key] = guesses[key] if key in guesses else guess(site, *key)
                    yield _missing(site.checked[path], link, guesses[key])
                elif docs and target and link.url.startswith(".") and _leaves(docs, path, target):
                    message = f"'{link.url}' is outside {docs}/, so the built site does not have it"
                    yield site.checked[path].problem_at(link, message, link.url)
        for entry in site.mkdocs_nav:
            if entry.target and not site.tree.find(entry.target):
                close = guess(site, entry.path, entry.target)
                hint = f"; did you mean '{close.path}'?" if close else ""
                message = f"the nav lists '{entry.target}', which does not exist{hint}"
                yield Problem(entry.path, entry.line, entry.column, message, entry.target)


def _leaves(folder: str, source: str, target: str) -> bool:
    return is_within(source, folder) and not is_within(target, folder)


def _missing(page: Record, link: Reference, close: Guess | None) -> Problem:
    address = link.url.partition("#")[0]
    message = f"'{address}' does not exist"
    if close is None:
        return page.problem_at(link, message, address)
    url = relative_url(page.path, close.path)
    if not close.reason:
        return page.problem_at(link, f"{message}; did you mean '{url}'?", address)
    problem = page.problem_at(link, f"{message}; {close.reason}: '{url}'", address)
    return problem._replace(edits=link.respelt(path=url))
