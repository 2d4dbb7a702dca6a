"""`doclint check`."""

import sys
from argparse import Namespace
from importlib import import_module

from doclint.cli.project import baseline_file, open_linter, protect_inputs
from doclint.config.load import not_generated
from doclint.errors import UsageError
from doclint.index.record import Finding
from doclint.linting import baseline
from doclint.linting.fixes import Fixer
from doclint.linting.linter import Linter
from doclint.output import statistics, text
from doclint.output.escape import one_line
from doclint.output.report import Report, counted, emit


def _refuse_conflicts(options: Namespace) -> None:
    if options.statistics and options.format not in ("text", "json"):
        raise UsageError(f"--statistics can't be given as {options.format}")
    if options.only_new and not (options.fix or options.diff):
        raise UsageError("--only-new needs --fix or --diff")
    if options.paths_in_full and options.since is None:
        raise UsageError("--paths-in-full needs --since")


def _entries_at(reference: str, linter: Linter) -> baseline.Entries:
    from doclint.fs.snapshot import snapshot

    with snapshot(linter.config.root, reference) as root:
        earlier = linter.at(root)
        return baseline.entries_for(earlier.findings(earlier.index()), root)


def execute(options: Namespace) -> int:
    _refuse_conflicts(options)
    linter = open_linter(options, narrow=not options.paths_in_full)
    root, file = linter.config.root, baseline_file(options, linter)
    use_baseline = options.baseline or (file.exists() and not options.no_baseline)
    known = baseline.read(file) if use_baseline else {}
    site = linter.index()
    protect_inputs(options.output, site, file)
    found = linter.findings(site)
    linter.save()
    earlier = {} if options.since is None else _entries_at(options.since, linter)

    def beyond(entries: baseline.Entries, findings: list[Finding]) -> list[Finding]:
        return baseline.new_findings(findings, baseline.follow_moves(entries, findings, root), root)

    def in_scope(findings: list[Finding]) -> list[Finding]:
        in_full = options.paths_in_full and options.paths
        named = [finding for finding in findings if in_full and linter.names(finding.path)]
        return sorted({*beyond(earlier, findings), *named}) if earlier else findings

    def new_among(findings: list[Finding]) -> list[Finding]:
        return sorted(set(in_scope(findings)).intersection(beyond(known, findings)))

    notes = []
    if options.fix or options.diff:
        fixer = Fixer(linter, to_save=options.fix)
        chosen = new_among if options.only_new else in_scope
        old = sum(bool(finding.edits) for finding in {*chosen(found)} - {*new_among(found)})
        advice = [f"{old:,} of them in the baseline, which --only-new would leave."] * bool(old)
        found = fixer.settle(found, chosen)
        if options.diff:
            emit("".join(fixer.diff()), options.output)
            print(f"Would fix {counted(fixer.count, 'finding')}.", *advice, file=sys.stderr)
            return int(fixer.count > 0)
        fixer.save()
        notes += [f"Fixed {counted(fixer.count, 'finding')}.", *advice]
        if fixer.read_only:
            notes.append(f"Left {counted(len(fixer.read_only), 'read-only page')} alone.")

    new, scope = new_among(found), in_scope(found)
    if older := len(found) - len(scope):
        notes.append(f"Left out {counted(older, 'finding')} that {options.since} already had.")
    if hidden := len(scope) - len(new):
        notes.append(f"The baseline hides {counted(hidden, 'finding')}.")
    known = baseline.follow_moves(known, found, root)
    if gone := baseline.count_gone(found, known, lambda key: linter.looks_for(*key[:2])):
        notes.append(f"{gone} in the baseline no longer found: run `doclint baseline --prune`.")
    if missing := not_generated(linter.config):
        notes.append(f"The source- rules did not run: {one_line(missing[0])} is not generated yet.")
    report = Report(new, root, colour=not options.output and text.wants_colour())
    if options.statistics:
        emit(statistics.render(report, as_json=options.format == "json"), options.output)
    else:
        emit(import_module(f"doclint.output.{options.format}").render(report), options.output)
    if options.format in ("text", "github") or options.output:
        pages = sum(map(linter.covers, site.checked))
        print(text.summary(new, pages), *notes, file=sys.stderr)
    return int(any(finding.severity in ("error", options.fail_on) for finding in new))
