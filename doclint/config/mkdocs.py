"""What doclint takes from mkdocs.yml. The file is only composed, so none of its tags runs code."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from doclint.config.schema import Config, NavEntry, Slug
from doclint.errors import UsageError
from doclint.fs.textfile import read_text
from doclint.fs.tree import shown
from doclint.markdown.page import Dialect

_DEEPEST_NAV = 100
_SITE_PATH = re.compile(r"//[^/]*/(.*)")
_PAGE_EVENT = re.compile(r"\bon_(?:page_markdown|page_content|page_read_source|post_page)\b")
# These put pages in the nav during the build.
_NAV_PLUGINS = frozenset(
    {"awesome-nav", "awesome-pages", "i18n", "include_dir_to_nav", "literate-nav", "monorepo"}
)


def _mapping(node: Node | None) -> dict[str, Node]:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, ScalarNode)}


def _text(node: Node | None) -> str:
    if isinstance(node, SequenceNode) and node.tag == "!ENV" and len(node.value) > 1:
        node = node.value[-1]  # The default, so that findings don't depend on the environment.
    return str(node.value) if isinstance(node, ScalarNode) else ""


def _items(node: Node | None) -> list[Node]:
    return list(node.value) if isinstance(node, SequenceNode) else [node] if node else []


def _named_options(node: Node | None) -> dict[str, dict[str, Node]]:
    """A list or a table of plugins or extensions, as the options of each."""
    return {
        name.removeprefix("markdown.extensions.").removeprefix("material/"): _mapping(options)
        for item in _items(node)
        for name, options in (_mapping(item) or {_text(item): item}).items()
    }


class MkDocs:
    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._keys: dict[str, tuple[str, Node]] = {}
        self._name = name
        self._folder = posixpath.dirname(name)
        self._extensions: dict[str, dict[str, Node]] = {}
        self._plugins: dict[str, dict[str, Node]] = {}
        seen = set()
        while name and name not in seen:
            seen.add(name)
            keys = self._compose(name)
            self._keys = {key: (name, node) for key, node in keys.items()} | self._keys
            self._extensions = _named_options(keys.get("markdown_extensions")) | self._extensions
            self._plugins = _named_options(keys.get("plugins")) | self._plugins
            parent = _text(keys.get("INHERIT"))
            name = parent and posixpath.normpath(posixpath.join(posixpath.dirname(name), parent))
        self.docs_dir = self._path(_text(self._get("docs_dir")) or "docs")

    def _compose(self, name: str) -> dict[str, Node]:
        path = shown(self._root / name)
        try:
            return _mapping(yaml.compose(read_text(self._root / name)[0], yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UsageError(f"{path}:{line}: not valid YAML: {error.problem}") from None
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            raise UsageError(f"{path}: can't be read: {error}") from None

    def _get(self, key: str) -> Node | None:
        return self._keys[key][1] if key in self._keys else None

    def _path(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, path))

    def _slug(self) -> Slug:
        node = self._extensions.get("toc", {}).get("slugify")
        if node and "pymdownx.slugs" in node.tag:
            case = _text(_mapping(_mapping(node).get("kwds")).get("case"))
            lower = case.startswith(("lower", "fold")) or node.tag.endswith("uslugify")
            return "pymdownx-lower" if lower else "pymdownx"
        return "mkdocs-unicode" if node and "slugify_unicode" in node.tag else "mkdocs"

    def _patterns(self, *keys: str) -> tuple[str, ...]:
        """The gitignore-style lists under these keys, as doclint's patterns."""
        lines = [line.strip() for key in keys for line in _text(self._get(key)).splitlines()]
        return tuple(
            sign + posixpath.normpath(f"{self.docs_dir}/{'' if '/' in body[:-1] else '**/'}{body}")
            for sign, body in (("!", line[1:]) if line[:1] == "!" else ("", line) for line in lines)
            if body and body[0] != "#"
        )

    def _dialect(self) -> Dialect:
        names = set(self._extensions)
        names |= {f"{name}.{key}" for name, options in self._extensions.items() for key in options}
        if names & {"extra", "pymdownx.extra"}:
            names |= {"attr_list", "footnotes"}
        separator = _text(self._extensions.get("toc", {}).get("separator")) or "-"
        return Dialect(True, tuple(sorted(names)), separator)

    def _unlisted(self) -> tuple[str, ...]:
        """The pages that need no entry in the nav."""
        folders = ["."] if _NAV_PLUGINS & self._plugins.keys() else []
        if "blog" in self._plugins:
            folders.append(_text(self._plugins["blog"].get("blog_dir")) or "blog")
        by_plugins = (posixpath.normpath(f"{self.docs_dir}/{folder}") for folder in folders)
        return *self._patterns("not_in_nav"), *by_plugins

    def _rewrites_pages(self) -> bool:
        """Whether a hook is handed the text of pages. Its file is read, and never run."""
        for hook in _items(self._get("hooks")):
            with contextlib.suppress(OSError, ValueError):
                if _PAGE_EVENT.search(read_text(self._root / self._path(_text(hook)))[0]):
                    return True
        return False

    def defaults(self, config: Config) -> dict[str, Any]:
        """The settings that follow from this file."""
        if not config.include and not (self._root / self.docs_dir).is_dir():
            file = shown(self._root / self._name)
            raise UsageError(f"{file}: docs_dir: '{self.docs_dir}' is not a folder")
        site_path = _SITE_PATH.search(_text(self._get("site_url")))
        snippets = self._extensions.get("pymdownx.snippets")
        bases = [_text(base) for base in _items((snippets or {}).get("base_path"))] or ["."]
        bases = [b.replace("$docs_dir", self.docs_dir).replace("$config_dir", ".") for b in bases]
        folders = [Path(os.path.normpath(self._root / self._path(base))) for base in bases]
        repository = _text(self._get("repo_url")).rstrip("/")
        views = ("blob/main", "tree/main", "blob/master", "tree/master") if repository else ()
        is_rewritten = config.outside_links == "auto" and self._rewrites_pages()
        return {
            "outside_links": "allow" if is_rewritten else config.outside_links,
            "mkdocs": self._name,
            "mkdocs_docs": self.docs_dir,
            "site_path": site_path[1].strip("/") if site_path else "",
            "dialect": self._dialect(),
            "pages": replace(config.pages, unlisted=config.pages.unlisted + self._unlisted()),
            "include": config.include or (self.docs_dir,),
            "slug": config.slug or (self._slug(),),
            "exclude": (
                *self._patterns("exclude_docs", "draft_docs"),
                *config.exclude,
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
            raise UsageError(f"{shown(self._root / file)}: nav: more than {_DEEPEST_NAV} levels")
        for item in _items(node):
            for title, value in (_mapping(item) or {_text(item): item}).items():
                url = _text(value).partition("#")[0]
                # Other entries are URLs, or folders and patterns that a plugin expands.
                is_page = url.endswith(".md") and not re.search("^/|[:*]", url)
                target = posixpath.normpath(f"{self.docs_dir}/{url}") if is_page else ""
                mark = item.start_mark
                yield NavEntry(file, mark.line + 1, mark.column + 1, depth, title, target)
                if not isinstance(value, ScalarNode):
                    yield from self._entries(file, value, depth + 1)
