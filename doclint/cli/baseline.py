"""`doclint baseline`."""

from argparse import Namespace

from doclint.cli.project import baseline_file, open_linter
from doclint.linting import baseline
from doclint.output.report import counted


def execute(options: Namespace) -> int:
    linter = open_linter(options)
    root, file = linter.config.root, baseline_file(options, linter)
    old = baseline.read(file) if options.prune or file.is_file() else {}
    found = [f for f in linter.findings(linter.index()) if linter.covers(f.path)]
    linter.save()
    old = baseline.follow_moves(old, found, root)
    if options.prune:
        new = set(baseline.new_findings(found, old, root))
        found = [finding for finding in found if finding not in new]
    # What this run did not look for stays as it was.
    entries = {key: marks for key, marks in old.items() if not linter.looks_for(*key[:2])}
    entries |= baseline.entries_for(found, root)
    baseline.write(file, entries)
    before, after = (sum(map(len, each.values())) for each in (old, entries))
    print(f"{file} holds {counted(after, 'finding')}" + (f" (before: {before})." if old else "."))
    return 0
