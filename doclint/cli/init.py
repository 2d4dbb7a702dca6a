"""`doclint init`."""

import json
import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from doclint.config.load import CONFIG_NAME, detect
from doclint.config.reader import read_toml
from doclint.config.schema import DOCUMENT_TITLES, Config, Documents
from doclint.errors import UsageError
from doclint.fs.textfile import write_text

_TO_FILL_IN = """
# Levels by rule, name prefix or clause: "error", "warning" or "off".
# `doclint explain` lists the rules; a level here turns an opt-in rule on.
[severity]
# glossary-first-use = "warning"

# Each page, and the pages to read before it.
[prerequisites]
# "docs/guide/queues.md" = ["docs/guide/memory.md"]

# Concepts whose first mention links to the Programming Guide.
# [[concepts]]
# names = ["kernel function", "核函数"]
# page = "docs/guide/kernels.md"

# Concepts that a table or a diagram must tell apart.
# [[confusable]]
# names = ["SPMD", "SIMD", "SIMT"]
"""


def _line(key: str, values: Sequence[str]) -> str:
    return f"{key} = {json.dumps(list(values), ensure_ascii=False)}"


def _settings(config: Config, preset: str) -> str:
    lines = ["version = 1", f'preset = "{preset}"', ""]
    lines.append("# Found by itself on each run. Remove the # to set another value.")
    found = {"include": config.include, "slug": config.slug, "nav": config.nav}
    lines += [f"# {_line(key, values)}" for key, values in found.items() if values]
    if config.documents == Documents():
        lines += ["", "# Name the folders of your documents to get more than link and tag checks."]
    else:
        lines += ["", "# Found by their names. Setting them turns the Ascend C defaults off."]
    lines.append("# [documents]")
    lines += [f"# {_line(name, getattr(config.documents, name))}" for name in DOCUMENT_TITLES]
    return "\n".join(lines) + "\n" + _TO_FILL_IN


def execute(options: Namespace) -> int:
    folder: Path = options.folder
    file, pyproject = folder / CONFIG_NAME, folder / "pyproject.toml"
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder")
    if os.path.lexists(file):
        raise UsageError(f"{file}: already exists")
    if pyproject.is_file() and read_toml(pyproject) is not None:
        raise UsageError(f"{pyproject}: already has a [tool.doclint] table")
    config = detect(Config(root=Path(os.path.abspath(folder))), {}).config
    write_text(file, _settings(config, options.preset))
    print(f"Wrote {file}. Run `doclint check`; `doclint baseline` accepts today's findings.")
    return 0
