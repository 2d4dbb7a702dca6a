"""Finding the project and its settings."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from doclint.config import ascend
from doclint.config.reader import Reader, read_toml
from doclint.config.schema import Config, Documents
from doclint.errors import UsageError
from doclint.record import NavEntry

CONFIG_NAME = "doclint.toml"
_MKDOCS_NAMES = ("mkdocs.yml", "mkdocs.yaml")


class Project(NamedTuple):
    config: Config
    mkdocs_nav: list[NavEntry]


def _mkdocs_in(folder: Path) -> str:
    return next((name for name in _MKDOCS_NAMES if (folder / name).is_file()), "")


def _upwards(start: Path) -> list[Path]:
    """`start` and the folders above it, as far as the top of its repository."""
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), len(folders))
    return folders[: top + 1]


def _find_settings(start: Path) -> tuple[Path, dict[str, Any]] | None:
    for folder in _upwards(start):
        for file in (folder / CONFIG_NAME, folder / "pyproject.toml"):
            if file.is_file() and (table := read_toml(file)) is not None:
                return file, table
    return None


def marked_root(start: Path) -> Path | None:
    """The nearest folder that is the top of a repository or of an MkDocs site."""
    return next((f for f in _upwards(start) if _mkdocs_in(f) or (f / ".git").exists()), None)


def _unconfigured(start: Path) -> Config:
    if root := marked_root(start):
        return Config(root=root)
    folders, here = _upwards(start), Path.cwd()
    docs = next((folder for folder in folders if folder.name == "docs"), None)
    if docs or here not in folders:
        return Config(root=docs.parent if docs else start)
    # The working folder may be a home folder, so only the part that was named is the site.
    return Config(root=here, include=start.relative_to(here).parts[:1])


def load_project(start: Path, file: Path | None = None) -> Project:
    """The project that holds the folder `start`, with settings from `file` or found above it."""
    found = _find_settings(start) if file is None else None
    if file is not None:
        if (table := read_toml(file)) is None:
            raise UsageError(f"{file}: no [tool.doclint] table")
        found = Path(os.path.abspath(file)), table
    given: dict[str, Any] = {}
    if found:
        file, given = found
        config = Reader(os.path.relpath(file), file.parent).read(given)
        config = replace(config, root=file.parent, source=file.name)
    else:
        config = _unconfigured(start)
    return detect(config, given)


def detect(config: Config, given: dict[str, Any]) -> Project:
    """Fill in what the settings `given` leave open, from mkdocs.yml and the names of folders."""
    nav: list[NavEntry] = []
    if name := _mkdocs_in(config.root):
        from doclint.config.mkdocs import MkDocs

        mkdocs = MkDocs(config.root, name)
        pages = replace(
            config.pages, unlisted=config.pages.unlisted + mkdocs.patterns("not_in_nav")
        )
        config, nav = replace(config, pages=pages, **mkdocs.defaults(config)), mkdocs.nav()
    if not config.include:
        config = replace(config, include=("docs" if (config.root / "docs").is_dir() else ".",))
    if "documents" not in given:
        config = replace(config, documents=ascend.find_documents(config))
        if config.documents != Documents():
            config = replace(config, **ascend.defaults(config, given))
    return Project(replace(config, slug=config.slug or ("github",)), nav)
