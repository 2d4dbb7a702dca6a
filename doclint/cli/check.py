"""`doclint check`."""

import sys
from argparse import Namespace
from importlib import import_module

from doclint.cli.project import baseline_file, open_linter
from doclint.errors import UsageError
from doclint.index.record import Finding
from doclint.linting import baseline
from doclint.linting.fixes import Fixer
from doclint.output import statistics, text
from doclint.output.report import Report, counted, emit


def execute(options: Namespace) -> int:
    if options.statistics and options.format not in ("text", "json"):
        raise UsageError(f"--statistics can't be given as {options.format}")
    linter = open_linter(options)
    root, file = linter.config.root, baseline_file(options, linter)
    use_baseline = options.baseline or (file.exists() and not options.no_baseline)
    known = baseline.read(file) if use_baseline else {}

    def check() -> list[Finding]:
        return linter.findings(linter.index())

    site = linter.index()
    found = linter.findings(site)
    linter.loader.save()
    notes = []
    if options.fix or options.diff:
        fixer = Fixer(linter, to_save=options.fix)
        found = fixer.settle(found, check)
        if options.diff:
            emit("".join(fixer.diff()), options.output)
            print(f"Would fix {counted(fixer.count, 'finding')}.", file=sys.stderr)
            return int(fixer.count > 0)
        fixer.save()
        notes.append(f"Fixed {counted(fixer.count, 'finding')}.")
        if fixer.read_only:
            notes.append(f"Left {counted(len(fixer.read_only), 'read-only page')} alone.")

    known = baseline.follow_moves(known, found, root)
    new = baseline.new_findings(found, known, root)
    if hidden := len(found) - len(new):
        notes.append(f"The baseline hides {counted(hidden, 'finding')}.")
    if gone := baseline.count_gone(found, known, lambda key: linter.looks_for(*key[:2])):
        notes.append(f"{gone} in the baseline no longer found: run `doclint baseline --prune`.")
    report = Report(new, root, colour=not options.output and text.wants_colour())
    if options.statistics:
        emit(statistics.render(report, as_json=options.format == "json"), options.output)
    else:
        emit(import_module(f"doclint.output.{options.format}").render(report), options.output)
    if options.format in ("text", "github") or options.output:
        pages = sum(map(linter.covers, site.checked))
        print(text.summary(new, pages), *notes, file=sys.stderr)
    return int(any(finding.severity in ("error", options.fail_on) for finding in new))
