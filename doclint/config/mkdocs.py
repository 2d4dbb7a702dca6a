"""What doclint takes from mkdocs.yml. The file is only composed, so none of its tags runs code."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from doclint.config.schema import Config, Slug
from doclint.errors import UsageError
from doclint.record import NavEntry
from doclint.textfile import read_text

_DEEPEST_NAV = 100


def _mapping(node: Node | None) -> dict[str, Node]:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, ScalarNode)}


def _text(node: Node | None) -> str:
    return str(node.value) if isinstance(node, ScalarNode) else ""


def _items(node: Node | None) -> list[Node]:
    return list(node.value) if isinstance(node, SequenceNode) else [node] if node else []


class MkDocs:
    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._keys: dict[str, tuple[str, Node]] = {}
        self._name = name
        self._folder = posixpath.dirname(name)
        seen = set()
        while name and name not in seen:
            seen.add(name)
            keys = self._compose(name)
            self._keys = {key: (name, node) for key, node in keys.items()} | self._keys
            parent = _text(keys.get("INHERIT"))
            name = parent and posixpath.normpath(posixpath.join(posixpath.dirname(name), parent))
        self.docs_dir = self._path(_text(self._get("docs_dir")) or "docs")

    def _compose(self, name: str) -> dict[str, Node]:
        path = self._root / name
        try:
            return _mapping(yaml.compose(read_text(path)[0], yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UsageError(f"{path}:{line}: not valid YAML: {error.problem}") from None
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            raise UsageError(f"{path}: can't be read: {error}") from None

    def _get(self, key: str) -> Node | None:
        return self._keys[key][1] if key in self._keys else None

    def _path(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, path))

    def _extensions(self) -> dict[str, dict[str, Node]]:
        found = {}
        for item in _items(self._get("markdown_extensions")):
            for name, options in (_mapping(item) or {_text(item): item}).items():
                found[name.removeprefix("markdown.extensions.")] = _mapping(options)
        return found

    def _slug(self) -> Slug:
        node = self._extensions().get("toc", {}).get("slugify")
        if node and "pymdownx.slugs" in node.tag:
            case = _text(_mapping(_mapping(node).get("kwds")).get("case"))
            lower = case.startswith(("lower", "fold")) or node.tag.endswith("uslugify")
            return "pymdownx-lower" if lower else "pymdownx"
        return "mkdocs-unicode" if node and "slugify_unicode" in node.tag else "mkdocs"

    def patterns(self, *keys: str) -> tuple[str, ...]:
        """The gitignore-style lists under these keys, as doclint's patterns."""
        lines = [line.strip() for key in keys for line in _text(self._get(key)).splitlines()]
        return tuple(
            posixpath.normpath(f"{self.docs_dir}/{'' if '/' in line[:-1] else '**/'}{line}")
            for line in lines
            if line and line[0] not in "#!"
        )

    def defaults(self, config: Config) -> dict[str, Any]:
        """The settings that follow from this file."""
        snippets = self._extensions().get("pymdownx.snippets")
        bases = [_text(base) for base in _items((snippets or {}).get("base_path"))] or ["."]
        bases = [b.replace("$docs_dir", self.docs_dir).replace("$config_dir", ".") for b in bases]
        folders = [Path(os.path.normpath(self._root / self._path(base))) for base in bases]
        repository = _text(self._get("repo_url")).rstrip("/")
        views = ("blob/main", "tree/main", "blob/master", "tree/master") if repository else ()
        return {
            "mkdocs": self._name,
            "mkdocs_docs": self.docs_dir,
            "include": config.include or (self.docs_dir,),
            "slug": config.slug or (self._slug(),),
            "exclude": (
                *config.exclude,
                *self.patterns("exclude_docs", "draft_docs"),
                self._path(_text(self._get("site_dir")) or "site"),
            ),
            "snippet_folders": () if snippets is None else tuple(folders),
            "repository_urls": config.repository_urls or tuple(f"{repository}/{v}/" for v in views),
        }

    def nav(self) -> list[NavEntry]:
        if "nav" not in self._keys:
            return []
        file, node = self._keys["nav"]
        return list(self._entries(file, node, 1)) if isinstance(node, SequenceNode) else []

    def _entries(self, file: str, node: Node, depth: int) -> Iterator[NavEntry]:
        if depth > _DEEPEST_NAV:
            raise UsageError(f"{self._root / file}: nav: more than {_DEEPEST_NAV} levels")
        for item in _items(node):
            for title, value in (_mapping(item) or {_text(item): item}).items():
                url = _text(value).partition("#")[0]
                # Other entries are URLs, or folders and patterns that a plugin expands.
                is_page = url.endswith(".md") and ":" not in url and "*" not in url
                target = posixpath.normpath(f"{self.docs_dir}/{url}") if is_page else ""
                mark = item.start_mark
                yield NavEntry(file, mark.line + 1, mark.column + 1, depth, title, target)
                if not isinstance(value, ScalarNode):
                    yield from self._entries(file, value, depth + 1)
