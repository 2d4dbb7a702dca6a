"""From the options that several subcommands share to a linter."""

import gc
import os
import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from doclint.config.load import is_project, load_project, marked_root
from doclint.errors import UsageError
from doclint.fs.tree import shown
from doclint.index.cache import Cache
from doclint.index.site import Site
from doclint.linting.linter import Linter
from doclint.rules.selection import Selection

_SOURCE_SUFFIX = re.compile(
    r"\.(?:md|markdown|rst|py|pyi|ipynb|asc|c|cc|cpp|cxx|h|hpp|js|css|sh|toml|ya?ml|png|jpe?g|gif|svg)",
    re.IGNORECASE,
)
_OWN_REPORT = re.compile(
    rb".+:\d+:\d+: (?:error|warning): .*\]\n|clause and rule |--- a/|::\w+ file="
)


def _start(paths: list[Path]) -> Path:
    """The folder from which to look upwards for the project."""
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or folder")
    whole = [Path(os.path.abspath(path)) for path in paths] or [Path.cwd()]
    folders = {path if os.path.isdir(path) else path.parent for path in whole}
    common = Path(os.path.commonpath(folders))
    # Going on from a folder above any project could mean reading a whole disk.
    apart = common not in folders and not marked_root(common)
    if apart and (any(map(marked_root, folders)) or not common.is_relative_to(Path.cwd())):
        raise UsageError("the paths are not in one project; check each project on its own")
    return common


def open_linter(options: Namespace, *, whole_site: bool = False, narrow: bool = True) -> Linter:
    # A run builds many objects and almost no cycles, so collecting often only costs time.
    gc.set_threshold(200_000, 50, 50)
    paths = options.paths
    if options.config and not paths and is_project(options.config.parent):
        paths = [options.config.parent]
    project = load_project(_start(paths), options.config)
    if options.preset:
        project = project._replace(config=replace(project.config, preset=options.preset))
    selection = Selection(project.config, options.select, options.ignore)
    reported = [] if whole_site else options.paths
    rules = frozenset(rule.name for rule in selection.rules)
    cache = Cache(project.config, rules, on_disk=not options.no_cache)
    return Linter(project, selection, reported, cache, narrow=narrow)


def baseline_file(options: Namespace, linter: Linter) -> Path:
    return Path(options.baseline or shown(linter.config.root / linter.config.baseline))


def protect_inputs(output: Path | None, site: Site, *others: Path) -> None:
    """Refuse an output that would replace a source, or any file that the run reads."""
    if output is None or str(output) == "-" or not output.is_file():
        return
    config = site.config
    included = {file for page in site.checked.values() for file in page.includes.values()}
    read = [
        config.root / path for path in (config.baseline, config.mkdocs, *included, *site.checked)
    ]
    status = output.stat()
    is_input = any(
        os.path.isfile(path) and os.path.samestat(status, path.stat())
        for path in (config.settings_file, *read, *others)
    )
    is_source = any(_SOURCE_SUFFIX.fullmatch(name.suffix) for name in (output, output.resolve()))
    if is_input or (is_source and status.st_size):
        with output.open("rb") as stream:
            if not _OWN_REPORT.match(stream.readline(10_000)):
                raise UsageError(f"--output: {output} is a source or an input; name another file")
