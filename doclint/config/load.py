"""Finding the project and its settings."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from doclint.config import ascend
from doclint.config.reader import Reader, read_toml
from doclint.config.schema import Config, Documents, NavEntry
from doclint.errors import UsageError
from doclint.fs.tree import shown

CONFIG_NAME = "doclint.toml"
_SETTINGS_NAMES = (CONFIG_NAME, "pyproject.toml")
_MKDOCS_NAMES = ("mkdocs.yml", "mkdocs.yaml")


class Project(NamedTuple):
    config: Config
    mkdocs_nav: list[NavEntry]


def _mkdocs_in(folder: Path, below: str = "") -> str:
    names = (below + name for name in _MKDOCS_NAMES)
    return next((name for name in names if os.path.isfile(folder / name)), "")


def _upwards(start: Path) -> list[Path]:
    """`start` and the folders above it, as far as the top of its repository."""
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), len(folders))
    return folders[: top + 1]


def _find_settings(start: Path) -> tuple[Path, dict[str, Any]] | None:
    for folder in _upwards(start):
        for file in (folder / name for name in _SETTINGS_NAMES):
            if file.is_file() and (table := read_toml(file)) is not None:
                return file, table
    return None


def marked_root(start: Path) -> Path | None:
    """The nearest folder that is the top of a repository or of an MkDocs site."""
    root = next((f for f in _upwards(start) if _mkdocs_in(f) or (f / ".git").exists()), None)
    if root and root.name == "docs" and _upwards(root)[1:] == [root.parent]:
        # docs/mkdocs.yml is found from the top of its repository too, and both ways must agree.
        return root if _mkdocs_in(root.parent) else root.parent
    return root


def is_project(folder: Path) -> bool:
    return bool(_mkdocs_in(folder)) or any((folder / name).exists() for name in (".git", "docs"))


def _unconfigured(start: Path) -> Config:
    if root := marked_root(start):
        return Config(root=root)
    folders, here = _upwards(start), Path.cwd()
    docs = next((folder for folder in folders if folder.name == "docs"), None)
    if docs or here not in folders or is_project(start):
        return Config(root=docs.parent if docs else start)
    # The working folder may be a home folder, so only the part that was named is the site.
    return Config(root=here, include=start.relative_to(here).parts[:1])


def load_project(start: Path, file: Path | None = None) -> Project:
    """The project that holds the folder `start`, with settings from `file` or found above it."""
    if file is None:
        found = _find_settings(start)
    elif (table := read_toml(file)) is None:
        raise UsageError(f"{file}: no [tool.doclint] table")
    else:
        found = Path(os.path.abspath(file)), table
    if not found:
        return detect(_unconfigured(start), {})
    file, given = found
    # Settings that are kept aside, such as ci/doclint.toml, say nothing about where the site is.
    marks_root = file.name in _SETTINGS_NAMES or is_project(file.parent)
    is_root = marks_root and file.parent in _upwards(start)
    base = Config(root=file.parent) if is_root else _unconfigured(start)
    config = Reader(shown(file), base.root).read(given)
    include = config.include or base.include
    return detect(replace(config, root=base.root, include=include, settings_file=file), given)


def detect(config: Config, given: dict[str, Any]) -> Project:
    """Fill in what the settings `given` leave open, from mkdocs.yml and the names of folders."""
    nav: list[NavEntry] = []
    if name := config.mkdocs or _mkdocs_in(config.root) or _mkdocs_in(config.root, "docs/"):
        from doclint.config.mkdocs import MkDocs

        mkdocs = MkDocs(config.root, name)
        config, nav = replace(config, **mkdocs.defaults(config)), mkdocs.nav()
    if not config.include:
        config = replace(config, include=("docs" if (config.root / "docs").is_dir() else ".",))
    if "documents" not in given:
        config = replace(config, documents=ascend.find_documents(config))
        if config.documents != Documents():
            config = replace(config, **ascend.defaults(config, given))
    source = config.source
    headers = () if not_generated(config) else source.headers + source.generated
    config = replace(config, source=replace(source, headers=headers))
    return Project(replace(config, slug=config.slug or ("github",)), nav)


def moved(project: Project, root: Path) -> Project:
    """The same settings for another copy of the project, with the nav that it has there."""
    config, nav = project.config, []
    folders = [os.path.relpath(folder, config.root) for folder in config.snippet_folders]
    there = tuple(Path(os.path.normpath(root / folder)) for folder in folders)
    if config.mkdocs:
        from doclint.config.mkdocs import MkDocs

        with contextlib.suppress(UsageError):  # The copy may have no such file, or a faulty one.
            nav = MkDocs(root, config.mkdocs).nav()
    return Project(replace(config, root=root, snippet_folders=there), nav)


def not_generated(config: Config) -> list[str]:
    return [folder for folder in config.source.generated if not (config.root / folder).is_dir()]
