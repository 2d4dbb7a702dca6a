"""A project in a scratch folder, and the command run inside it."""

import gc
import json
import subprocess
from typing import NamedTuple

import pytest

from doclint.cli import main

FIVE_DOCUMENTS = {
    "docs/index.md": "# Home\n",
    "docs/getting_started/index.md": "# Start\n",
    "docs/programming_guide/kernels.md": "# Kernels\n",
    "docs/programming_guide/glossary.md": (
        "# Glossary\n\n| Term | Meaning |\n|---|---|\n| Unified Buffer/UB | On-chip memory |\n"
    ),
    "docs/api/DataCopy.md": (
        "# DataCopy\n\n## Product Support\n\nAll.\n\n## Prototype\n\n`DataCopy(dst, src)`\n\n"
        "## Data Types\n\nAll.\n\n## Constraints\n\nNone.\n\n"
        "## Example\n\n[Add](../../examples/add)\n"
    ),
    "docs/operator_practice/index.md": "# Practice\n",
    "docs/migration/index.md": "# Migration\n",
    "examples/add/README.md": "# Add\n",
}


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *arguments):
        return Result(main(arguments), *self._capsys.readouterr())

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *who, *arguments], cwd=self.root, check=True, capture_output=True)
        return self

    def commit(self):
        return self.git("init").git("add", "-A").git("commit", "--no-gpg-sign", "-m", "Change")

    def findings(self, *arguments):
        result = self.run("check", "--format", "json", *arguments)
        assert result.status in (0, 1), result.err
        return json.loads(result.out)

    def places(self, *arguments):
        return [(f["rule"], f["line"], f["column"]) for f in self.findings(*arguments)]

    def messages(self, rules):
        return [finding["message"] for finding in self.findings("--select", rules)]


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    threshold = gc.get_threshold()
    yield Project(tmp_path, capsys)
    gc.set_threshold(*threshold)


@pytest.fixture
def site(project):
    """The small site with five documents that the rules' examples assume."""
    return project.write(FIVE_DOCUMENTS)
