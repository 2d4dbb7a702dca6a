"""The command line's grammar."""

from argparse import ArgumentParser
from pathlib import Path

from doclint import __version__


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _add_site_options(parser: ArgumentParser, paths: str) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=paths)
    for option, meaning in [
        ("--select", "run only these: names, name prefixes or clause ids, separated by commas"),
        ("--ignore", "leave these out"),
    ]:
        parser.add_argument(
            option, type=_names, action="extend", default=[], metavar="RULES", help=meaning
        )
    parser.add_argument("--preset", choices=("default", "strict"), help="use this preset")
    parser.add_argument("--config", type=Path, metavar="FILE", help="take settings from this file")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def _add_check_options(check: ArgumentParser) -> None:
    _add_site_options(check, "report on these pages and folders only; the whole site is still read")
    check.add_argument(
        "--format",
        choices=("text", "json", "github", "gitlab", "sarif"),
        default="text",
        help="the form of the report (default: text)",
    )
    check.add_argument("--output", type=Path, metavar="FILE", help="write the report to this file")
    check.add_argument(
        "--statistics", action="store_true", help="give counts by clause and rule, as text or JSON"
    )
    check.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help="the lowest severity that gives exit status 1 (default: error)",
    )
    fixing = check.add_mutually_exclusive_group()
    fixing.add_argument("--fix", action="store_true", help="fix what has one right answer")
    fixing.add_argument(
        "--diff", action="store_true", help="print what --fix would change; exit with 1 if anything"
    )
    check.add_argument(
        "--only-new",
        action="store_true",
        help="make --fix and --diff leave the baseline's findings",
    )
    check.add_argument(
        "--since",
        metavar="REF",
        help="report and fix only what has broken, on any page, since this git commit",
    )
    check.add_argument(
        "--paths-in-full",
        action="store_true",
        help="with --since: add every finding of each PATH, instead of narrowing to them",
    )
    known = check.add_mutually_exclusive_group()
    known.add_argument("--baseline", type=Path, metavar="FILE", help="use this baseline")
    known.add_argument("--no-baseline", action="store_true", help="report known findings too")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="doclint",
        description="Check Markdown documentation against the DOC-* clauses.",
        epilog="Exit status: 0 when clean, 1 for error findings, 2 for bad usage or configuration.",
    )
    parser.add_argument("--version", action="version", version=f"doclint {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, meaning: str) -> ArgumentParser:
        sentence = f"{meaning[0].upper()}{meaning[1:]}."
        return commands.add_parser(name, help=meaning, description=sentence, allow_abbrev=False)

    _add_check_options(command("check", "report what breaks the rules"))

    baseline = command("baseline", "record today's findings, so that only new ones are reported")
    _add_site_options(baseline, "update the entries of these pages and folders only")
    baseline.add_argument("--baseline", type=Path, metavar="FILE", help="write this file")
    baseline.add_argument("--prune", action="store_true", help="only drop what has been fixed")

    graph = command("graph", "write the site's link graph, as an HTML report or as data")
    _add_site_options(graph, "a page or folder of the site (default: the working folder)")
    graph.add_argument(
        "--format",
        choices=("html", "graphml", "json"),
        help="by default the suffix of --output, else html",
    )
    graph.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="by default doclint-graph.html for html, and standard output for data",
    )

    explain = command("explain", "describe a rule, or list the rules")
    explain.add_argument("rule", nargs="?", default="all", help="a name, a prefix or a clause id")

    init = command("init", "write a doclint.toml from what is found in the project")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), help="the project's root")
    init.add_argument(
        "--preset", choices=("default", "strict"), default="default", help="the preset to name"
    )
    return parser
