"""The built-in description of the Ascend C doc tree, used when its folder names are found."""

import dataclasses
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doclint.config.schema import Config, Documents, Subject

_FOLDERS = {
    "tutorial": ("入门教程", "getting_started"),
    "guide": ("编程指南", "技术附录", "programming_guide", "technical_appendix"),
    "api": ("api",),
    "practice": ("算子实践参考", "operator_practice"),
    "migration": ("跨代迁移兼容性指南", "cross_gen_migration_guide", "migration"),
}
_DOCUMENT_OF = {name: document for document, names in _FOLDERS.items() for name in names}
# Any project may have these, so they count only beside one of the others.
_COMMON = frozenset({"api", "getting_started", "migration"})
_LEVELS = 3

_CONCEPTS = (
    Subject(("核函数", "kernel function")),
    Subject(("编程范式", "programming paradigm")),
)
_TOPICS = (
    Subject(("bank冲突", "bank conflict")),
    Subject(("DoubleBuffer", "Double Buffer", "double buffer", "double buffering", "双缓冲")),
    Subject(("VF融合", "VF fusion")),
)
_REPOSITORY = tuple(f"https://gitcode.com/cann/asc-devkit/{v}/master/" for v in ("blob", "tree"))
_NOT_API = ("**/*简介.md",)
_HOST = ("**/Utils-API", "**/*Tiling*", "**/*tiling*", "**/*Get*Tmp*")


def _named_folders(root: Path, folder: str, levels: int) -> Iterator[str]:
    if posixpath.basename(folder) in _DOCUMENT_OF:
        yield folder
    elif levels:
        for name in sorted(next(os.walk(root / folder), ("", [], []))[1]):
            if not name.startswith(".") and name != "node_modules":
                child = posixpath.normpath(f"{folder}/{name}")
                yield from _named_folders(root, child, levels - 1)


def find_documents(config: Config) -> Documents:
    """The five documents by their folder names, or none if this is some other site."""
    found = [f for top in config.include for f in _named_folders(config.root, top, _LEVELS)]
    if all(posixpath.basename(f) in _COMMON and not f.endswith("zh/api") for f in found):
        return Documents()
    return Documents(
        **{
            document: tuple(folder for folder in found if posixpath.basename(folder) in names)
            for document, names in _FOLDERS.items()
        }
    )


def defaults(config: Config, given: dict[str, Any]) -> dict[str, Any]:
    """The preset's settings for a tree with these documents, where `given` has none."""
    preset: dict[str, Any] = {"concepts": _CONCEPTS, "topics": _TOPICS}
    if not config.mkdocs:
        folders = config.documents
        guides = (*folders.tutorial, *folders.guide, *folders.practice, *folders.migration)
        lists = [posixpath.join(posixpath.dirname(folder), "index.md") for folder in guides]
        lists += [f"{folder}/README.md" for folder in folders.api]
        preset |= {
            "slug": ("github", "ascend"),
            "nav": tuple(page for page in dict.fromkeys(lists) if (config.root / page).is_file()),
            "repository_urls": _REPOSITORY,
        }
    chosen = {key: value for key, value in preset.items() if key.replace("_", "-") not in given}
    if not config.mkdocs:
        pages = config.pages
        not_api, host = pages.not_api or _NOT_API, pages.host or _HOST
        chosen["pages"] = dataclasses.replace(pages, not_api=not_api, host=host)
    return chosen
