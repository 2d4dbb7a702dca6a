"""The baseline: findings that were there when doclint was adopted, and don't fail a run.

An entry is a path, a rule and a subject, with no line number, so it survives edits around it.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from doclint.errors import UsageError
from doclint.fs.patterns import nfc
from doclint.fs.textfile import read_text, split_lines, write_text
from doclint.fs.tree import FileTree
from doclint.index.record import Finding

VERSION = 1
Key = tuple[str, str, str]
Entries = dict[Key, list[str]]
"""For each path, rule and subject, one mark for each occurrence."""


def key_of(finding: Finding) -> Key:
    return nfc(finding.path), finding.rule, finding.subject


def grouped(findings: Iterable[Finding]) -> dict[Key, list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[key_of(finding)].append(finding)
    return groups


class _Marks:
    """A mark is a short hash of a finding's line. It tells which of several alike is new."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lines: dict[str, list[str]] = {}

    def of(self, finding: Finding) -> str:
        if finding.rule == "unreadable-page":
            return ""
        if finding.path not in self._lines:
            self._lines[finding.path] = split_lines(read_text(self._root / finding.path)[0])
        line = "".join(self._lines[finding.path][finding.line - 1 : finding.line]).strip()
        return hashlib.sha256(line.encode()).hexdigest()[:8]


def entries_for(findings: Iterable[Finding], root: Path) -> Entries:
    marks = _Marks(root)
    return {key: sorted(map(marks.of, group)) for key, group in grouped(findings).items()}


def follow_moves(entries: Entries, findings: list[Finding], root: Path) -> Entries:
    """Hand the entries of pages that are gone to the same findings, on equal lines, elsewhere."""
    tree, marks = FileTree(root), _Marks(root)
    homeless: dict[tuple[str, str, str], list[Key]] = defaultdict(list)
    for key, known in entries.items():
        for mark in () if tree.find(key[0]) else known:
            homeless[*key[1:], mark].append(key)
    moved = {key: list(known) for key, known in entries.items()}
    for finding in findings if homeless else ():
        if (key := key_of(finding)) in entries:
            continue
        mark = marks.of(finding)
        if origins := homeless.get((*key[1:], mark)):
            moved[origins.pop()].remove(mark)
            moved.setdefault(key, []).append(mark)
    return {key: known for key, known in moved.items() if known}


def new_findings(findings: list[Finding], entries: Entries, root: Path) -> list[Finding]:
    """The findings that the baseline does not account for."""
    marks = _Marks(root)
    new = []
    for key, group in grouped(findings).items():
        known = list(entries.get(key, ()))
        if known and len(group) > len(known):
            for finding in list(group):
                if (mark := marks.of(finding)) in known:
                    known.remove(mark)
                    group.remove(finding)
        new += group[len(known) :]
    return sorted(new)


def count_gone(findings: list[Finding], entries: Entries, looked: Callable[[Key], bool]) -> int:
    """How many findings of the baseline this run looked for and no longer found."""
    groups = grouped(findings)
    return sum(
        max(0, len(marks) - len(groups.get(key, ())))
        for key, marks in entries.items()
        if looked(key)
    )


def _is_entry(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and all(isinstance(entry.get(name), str) for name in ("path", "rule", "subject"))
        and isinstance(entry.get("marks"), list)
        and all(isinstance(mark, str) for mark in entry["marks"])
    )


def read(path: Path) -> Entries:
    try:
        data = json.loads(read_text(path)[0])
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from None
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise UsageError(f"{path}: version: expected the number {VERSION}")
    if version > VERSION:
        raise UsageError(f"{path}: version: format {version} needs a newer doclint")
    if not isinstance(data.get("findings"), list):
        raise UsageError(f"{path}: findings: expected a list")
    entries: Entries = {}
    for number, entry in enumerate(data["findings"], 1):
        if not _is_entry(entry):
            raise UsageError(f"{path}: findings[{number}]: expected path, rule, subject and marks")
        key = entry["path"], entry["rule"], entry["subject"]
        entries.setdefault(key, []).extend(entry["marks"])
    return entries


def write(path: Path, entries: Entries) -> None:
    """One entry to a line, sorted, so that diffs and merges stay small."""
    rows = (
        {"path": page, "rule": rule, "subject": subject, "marks": marks}
        for (page, rule, subject), marks in sorted(entries.items())
    )
    body = ",".join("\n  " + json.dumps(row, ensure_ascii=False) for row in rows)
    text = f'{{"version": {VERSION}, "findings": [{body}\n]}}\n'
    # A file name that is not Unicode becomes the JSON escape that reads back as the same name.
    write_text(path, text.encode(errors="backslashreplace").decode())
