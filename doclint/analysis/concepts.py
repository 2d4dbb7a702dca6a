"""Configured concepts and topics, and the places where pages mention them."""

from collections.abc import Iterator
from functools import cache

from doclint.analysis.glossary import is_glossary
from doclint.analysis.mentions import (
    Demand,
    Mention,
    MentionRow,
    is_running_text,
    judge,
    mention_at,
)
from doclint.analysis.products import product_names
from doclint.config.schema import Config, Subject
from doclint.index.record import Problem, Reference
from doclint.index.site import Site
from doclint.markdown.page import Page, Span, span_at
from doclint.markdown.terms import terms

_LONGEST_PRODUCT = 60


def in_product_name(page: Page, span: Span, config: Config) -> bool:
    around = Span(max(span.start - _LONGEST_PRODUCT, 0), span.end + _LONGEST_PRODUCT)
    found = product_names(config).find(page.prose, around)
    return any(start <= span.start and span.end <= end for _, (start, end) in found)


@cache
def _subject_by_name(config: Config) -> dict[str, str]:
    return {name: s.names[0] for s in (*config.topics, *config.concepts) for name in s.names}


def subject_mentions(page: Page, config: Config) -> dict[str, tuple[str, MentionRow | None]]:
    """Each concept and topic: its name here, and its first mention outside links and headings."""
    found: dict[str, tuple[str, MentionRow | None]] = {}
    if not page.document or is_glossary(page.path, config):
        return found
    subjects = _subject_by_name(config)
    for name, span in terms(tuple(subjects)).find(page.prose):
        _, earlier = found.setdefault(subjects[name], (name, None))
        if earlier or span_at(page.code_spans, span.start):
            continue
        if is_running_text(page, span.start) and not in_product_name(page, span, config):
            found[subjects[name]] = name, mention_at(page, span)
    return found


def _demand(
    site: Site, subject: Subject, name: str, document: str, mention: Mention | None
) -> Demand:
    names = terms(subject.names)
    home = site.tree.find(subject.page) if subject.page else None

    def explains(link: Reference, target: str) -> bool:
        if target == home:
            return True
        if (there := site.document_of(target)) != document:
            # The topic's own page in the guide is the one that must lead on to the practice.
            is_elsewhere = there == "guide" and not link.url.startswith("#")
            return is_elsewhere and names.is_all(site.pages[target].title)
        beside = not home and mention is not None and link.passage == mention.passage
        return beside or names.any_in(link.text) or names.any_in(site.pages[target].title)

    answer = (home, "") if home else None
    return Demand(subject.names[0], name, document, explains, names.is_all, answer)


def unlinked_subjects(site: Site, source: str, target: str) -> Iterator[Problem]:
    """What pages of the document `source` mention without a link to the document `target`."""
    subjects = site.config.concepts if target == "guide" else site.config.topics
    for page, rows in site.facts(subject_mentions) if site.has(target) else ():
        for subject in subjects if page.document == source else ():
            if subject.names[0] in rows and page.path != subject.page:
                name, row = rows[subject.names[0]]
                mention = Mention(*row) if row else None
                demand = _demand(site, subject, name, target, mention)
                if found := judge(site, page, demand, mention):
                    yield found
