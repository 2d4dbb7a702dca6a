"""The built-in description of the Ascend C doc tree, used when its folder names are found."""

import dataclasses
import os
import posixpath
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from doclint.config.schema import Config, Documents, Source, Subject

_FOLDERS = {
    "tutorial": ("入门教程", "getting_started"),
    "guide": ("编程指南", "技术附录", "programming_guide", "technical_appendix", "tutorials"),
    "api": ("api",),
    "practice": ("算子实践参考", "operator_practice"),
    "migration": ("跨代迁移兼容性指南", "cross_gen_migration_guide", "migration"),
}
_DOCUMENT_OF = {name: document for document, names in _FOLDERS.items() for name in names}
# Any project may have these, so they count only beside one of the others.
_COMMON = frozenset({"api", "getting_started", "migration", "tutorials"})
# `tutorials` is a whole guide, and these folders in it are its Getting Started.
_FIRST_STEPS = ("introduction", "quick_start")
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
_CONFUSABLE = tuple(
    Subject(tuple(names.split()), is_built_in=True)
    for names in (
        "SPMD SIMD SIMT",
        "Tiling 搬入 AllocTensor EnQue",
        "DMA MTE DataCopy",
        "membase regbase",
        "Block CTA",
        "LocalTensor GlobalTensor TBuf",
        "__ubuf__ __cbuf__ __gm__",
        "asc_ AscendC:: cce::",
    )
)
# The learning path, and the one page that the principles name. Each page follows the one before.
_SIMD = "*/编程模型/AI-Core-SIMD编程"
_READING_ORDERS = (
    (
        "*/编程模型/异构系统.md",
        "*/编程模型/编程模型概述.md",
        f"{_SIMD}/核函数.md",
        f"{_SIMD}/*/*编程范式.md",
        "算子实践参考/SIMD算子性能优化/*总览*.md",
    ),
    ("*/*/Aclnn算子工程化开发/概述.md", "*/*/Aclnn算子工程化开发/*/算子功能设计.md"),
    (
        "*/programming_model/*overview.md",
        "*/programming_model/ai_core_simd_programming/kernel_function.md",
        "*/programming_model/ai_core_simd_programming/*/*paradigm.md",
        "operator_practice/simd_operator_optimization/*overview*.md",
    ),
)
_REPOSITORY = tuple(f"https://gitcode.com/cann/asc-devkit/{v}/master/" for v in ("blob", "tree"))
_NOT_API = ("**/*简介.md",)
_HOST = ("**/Utils-API", "**/*Tiling*", "**/*tiling*", "**/*Get*Tmp*")
_FOLDER_OF_PRODUCT = {
    "950": "dav_3510",
    "A3": "dav_c220",
    "910b": "dav_c220",
    "310b": "dav_m300",
    "310p": "dav_m200",
    "910": "dav_c100",
    "x90": "dav_l300",
    "9030": "dav_l311",
    "other": "dav_m[35]10",
}
_SOURCE = Source(
    headers=("include",),
    implementation=("impl",),
    macros=("ASC_DEPRECATED",),
    prefixes=("asc_",),
    external=("GmAlloc", "GmFree", "SetKernelMode", "KernelMode"),  # The CPU debugger's.
    products={value: (f"**/{folder}",) for value, folder in _FOLDER_OF_PRODUCT.items()},
)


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
    documents = Documents(
        **{
            document: tuple(folder for folder in found if posixpath.basename(folder) in names)
            for document, names in _FOLDERS.items()
        }
    )
    inner = (f"{f}/{name}" for f in found if f.endswith("tutorials") for name in _FIRST_STEPS)
    first_steps = tuple(folder for folder in inner if (config.root / folder).is_dir())
    return dataclasses.replace(documents, tutorial=documents.tutorial + first_steps)


def _prerequisites(config: Config) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for top in sorted({(config.root / folder).parent for folder in config.documents.guide}):
        for order in _READING_ORDERS:
            steps = (sorted(top.glob(pattern)) for pattern in order)
            pages = [step[0].relative_to(config.root).as_posix() for step in steps if step]
            found |= {later: (earlier,) for earlier, later in pairwise(pages)}
    return found


def defaults(config: Config, given: dict[str, Any]) -> dict[str, Any]:
    """The preset's settings for a tree with these documents, where `given` has none."""
    preset: dict[str, Any] = {
        "concepts": _CONCEPTS,
        "topics": _TOPICS,
        "confusable": _CONFUSABLE,
        "prerequisites": _prerequisites(config),
    }
    if not config.mkdocs:
        folders = config.documents
        guides = (*folders.tutorial, *folders.guide, *folders.practice, *folders.migration)
        guides = tuple(folder for folder in guides if "tutorials" not in folder.split("/"))
        lists = [posixpath.join(posixpath.dirname(folder), "index.md") for folder in guides]
        lists += [f"{folder}/README.md" for folder in folders.api]
        preset |= {
            "slug": ("github", "ascend"),
            "nav": tuple(page for page in dict.fromkeys(lists) if (config.root / page).is_file()),
            "repository_urls": _REPOSITORY,
        }
    if (config.root / "include/kernel_operator.h").is_file():
        # A key that is set under [source] replaces the preset's, and leaves the others.
        own = {key.replace("-", "_") for key in given.get("source", ())}
        inner = tuple(
            folder for folder in _SOURCE.implementation if (config.root / folder).is_dir()
        )
        source = dataclasses.replace(_SOURCE, implementation=inner)
        source = dataclasses.replace(source, **{key: getattr(config.source, key) for key in own})
        given, preset["source"] = {key: given[key] for key in given.keys() - {"source"}}, source
    chosen = {key: value for key, value in preset.items() if key.replace("_", "-") not in given}
    if not config.mkdocs:
        pages = config.pages
        not_api, host = pages.not_api or _NOT_API, pages.host or _HOST
        chosen["pages"] = dataclasses.replace(pages, not_api=not_api, host=host)
    return chosen
