"""From the options that several subcommands share to a linter."""

import gc
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from doclint.config.load import is_project, load_project, marked_root
from doclint.errors import UsageError
from doclint.fs.tree import shown
from doclint.linting.linter import Linter
from doclint.rules.selection import Selection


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


def open_linter(options: Namespace, *, whole_site: bool = False) -> Linter:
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
    return Linter(project, selection, reported, use_cache=not options.no_cache)


def baseline_file(options: Namespace, linter: Linter) -> Path:
    return Path(options.baseline or shown(linter.config.root / linter.config.baseline))
