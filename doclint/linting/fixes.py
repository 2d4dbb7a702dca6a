"""Applying the edits that findings carry. Nothing reaches the disk until `save`."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from doclint.errors import UsageError
from doclint.fs.textfile import decode, is_writable, split_lines, write_all
from doclint.fs.tree import shown
from doclint.index.record import Edit, Finding
from doclint.linting.linter import Linter

# One fix can uncover another, as when a moved file turns out to lack the anchor's case.
_MOST_PASSES = 8


def apply_edits(data: bytes, fixes: Iterable[tuple[Edit, ...]]) -> tuple[bytes, int]:
    """Apply each fix whole or not at all, and count those applied. No other byte changes."""
    text, encoding = decode(data)
    lines = split_lines(text)
    taken: dict[int, list[Edit]] = defaultdict(list)

    def fits(edit: Edit) -> bool:
        line = "".join(lines[edit.line - 1 : edit.line])
        return line.startswith(edit.old, edit.column - 1) and not any(
            edit.column < other.column + len(other.old)
            and other.column < edit.column + len(edit.old)
            for other in taken[edit.line]
        )

    applied = 0
    for fix in fixes:
        if all(map(fits, fix)):
            applied += 1
            for edit in fix:
                taken[edit.line].append(edit)
    for number, edits in taken.items():
        for _, column, old, new in sorted(edits, reverse=True):
            line = lines[number - 1]
            lines[number - 1] = line[: column - 1] + new + line[column - 1 + len(old) :]
    return encoding.mark + "".join(lines).encode(encoding.codec), applied


class Fixer:
    def __init__(self, linter: Linter, *, to_save: bool) -> None:
        self._linter = linter
        self._to_save = to_save
        self._root = linter.config.root
        self._fixed = linter.loader.unsaved
        self._original: dict[str, bytes] = {}
        self.count = 0
        self.read_only: set[str] = set()

    def settle(
        self, findings: list[Finding], chosen: Callable[[list[Finding]], list[Finding]]
    ) -> list[Finding]:
        """Fix what is chosen and check again until nothing changes; return all that is left."""
        for _ in range(_MOST_PASSES):
            fixes = defaultdict(list)
            for finding in chosen(findings):
                if finding.edits:
                    fixes[finding.path].append(finding.edits)
            before = self.count
            for path, edits in fixes.items():
                if self._to_save and not is_writable(self._root / path):
                    self.read_only.add(path)
                    continue
                if path not in self._original:
                    self._original[path] = self._fixed[path] = (self._root / path).read_bytes()
                self._fixed[path], applied = apply_edits(self._fixed[path], edits)
                self.count += applied
            if self.count == before:
                break
            findings = self._linter.findings(self._linter.index())
        return findings

    def _changed(self) -> list[str]:
        return sorted(path for path, data in self._fixed.items() if data != self._original[path])

    def save(self) -> None:
        for path in self._changed():
            file = self._root / path
            current = file.read_bytes()
            if current not in (self._original[path], self._fixed[path]):
                raise UsageError(f"{shown(file)}: changed while doclint ran, so nothing was fixed")
        write_all({self._root / path: self._fixed[path] for path in self._changed()})

    def diff(self) -> Iterator[str]:
        """A unified diff that `git apply` and `patch -p1` accept."""
        for path in self._changed():
            sides = []
            for data in (self._original[path], self._fixed[path]):
                text, encoding = decode(data)
                sides.append(split_lines("\ufeff" + text if encoding.mark else text))
            names = [f"{side}/{shown(self._root / path)}" + "\t" * (" " in path) for side in "ab"]
            for line in difflib.unified_diff(sides[0], sides[1], names[0], names[1]):
                yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
