"""Time doclint beside lychee on a checkout of the Ascend C docs (asc-devkit).

    python -m benchmarks.doclint_speed CHECKOUT [--lychee PATH] [--runs N] [--scale N] [--write]

It works on a copy, so the checkout is not written to. Needs Linux or macOS.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.pages import markdown_table, replace_sections

PAGE = Path(__file__).parents[1] / "docs" / "doclint" / "measurements.md"
HEADING = ("Run", "Wall time", "CPU time", "Largest process", "Against", "Wall ratio", "CPU ratio")
UNCACHED = "No page cached"
DOCLINT = [sys.executable, "-m", "doclint", "check", "--format", "json"]
MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""
    output: bytes


def measure(command: list[str], folder: Path) -> Run:
    # An installed package has its bytecode, so let a source tree have it too.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=subprocess.DEVNULL
        )
        _, _, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MEGABYTE, output.read())


def copy_pages(source: Path, target: Path) -> None:
    """Files that doclint does not read only have to exist, so they are left empty."""

    def copy(old: str, new: str) -> None:
        Path(new).write_bytes(
            Path(old).read_bytes() if old.endswith((".md", ".h", ".gitignore")) else b""
        )

    shutil.copytree(
        source, target, symlinks=True, copy_function=copy, ignore=shutil.ignore_patterns(".git")
    )


def median(runs: list[Run]) -> Run:
    wall, cpu, megabytes = map(statistics.median, zip(*(run[:3] for run in runs), strict=True))
    return Run(wall, cpu, megabytes, runs[-1].output)


def row(name: str, run: Run, other_name: str, other: Run) -> list[str]:
    figures = f"{run.wall:.2f} s", f"{run.cpu:.2f} s", f"{run.megabytes:.0f} MB"
    return [
        name,
        *figures,
        other_name,
        f"{run.wall / other.wall:.1f}",
        f"{run.cpu / other.cpu:.1f}",
    ]


def without_page_cache(tree: Path) -> Run:
    """Every page is read, and the headers come from their own cache."""
    for part in ("pages", "answers"):
        (tree / ".doclint_cache" / part).unlink(missing_ok=True)
    return measure([*DOCLINT, "docs"], tree)


def compare(tree: Path, lychee: str, count: int) -> dict[str, Run]:
    page = max((tree / "docs").rglob("*.md"), key=str)
    measure([*DOCLINT, "docs"], tree)
    links, cold, warm = [], [], []
    for number in range(count):
        page.write_bytes(page.read_bytes() + f"\n[new](gone-{number}.md)\n".encode())
        links.append(measure([lychee, "--offline", "--include-fragments", "docs"], tree))
        warm.append(measure([*DOCLINT, "docs"], tree))
        cold.append(without_page_cache(tree))
        if warm[-1].output != cold[-1].output or f"gone-{number}".encode() not in warm[-1].output:
            raise SystemExit("the cached findings differ from the uncached ones")
    first = measure([*DOCLINT, "docs", "--no-cache"], tree)
    if first.output != cold[-1].output:
        raise SystemExit("the findings differ when the headers are read afresh")
    return {
        "lychee": median(links),
        UNCACHED: median(cold),
        "Cached, one page changed": median(warm),
        "Nothing cached, so the headers are read too": first,
    }


def scale_up(tree: Path, times: int, once: Run) -> Run:
    folders = ["docs", *(f"docs{number}" for number in range(1, times))]
    for folder in folders[1:]:
        copy_pages(tree / "docs", tree / folder)
    (tree / "doclint.toml").write_text(f"include = {json.dumps(folders)}\n")
    run = measure(DOCLINT, tree)  # New settings discard the cache of pages, but not of headers.
    if len(json.loads(run.output)) < (times - 1) * len(json.loads(once.output)):
        raise SystemExit("the copies were not all checked")
    return run


def with_broken_links(folder: Path, count: int) -> Run:
    """As many renamed pages, misspelt anchors and links to a namesake. Each gets a hint."""
    pages = {f"api/api_function_{n}.md": "# Page" for n in range(count)}
    pages |= {f"part{n}/README.md": "[x](../gone/README.md)" for n in range(count)}
    pages["index.md"] = "".join(
        f"## Section {n}\n\n[a](api/api-function-{n}.md) [b](#sectoin-{n})\n\n"
        for n in range(count)
    )
    for name, text in pages.items():
        (folder / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "docs" / name).write_text(text)
    run = measure([*DOCLINT, "--no-cache"], folder)
    if run.output.count(b"did you mean") != 3 * count:
        raise SystemExit("not every broken link got its hint")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description="Time doclint beside lychee.")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--lychee", default="lychee", help="the path of the lychee program")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, default=10, help="1 leaves the large run out")
    parser.add_argument("--write", action="store_true", help="put the table into the docs")
    options = parser.parse_args()
    lychee = shutil.which(options.lychee)
    if lychee is None:
        parser.error(f"{options.lychee} was not found")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        copy_pages(options.checkout, tree)
        runs = compare(tree, os.path.abspath(lychee), options.runs)
        rows = [row(name, run, "lychee", runs["lychee"]) for name, run in runs.items()]
        if options.scale > 1:
            large = scale_up(tree, options.scale, runs[UNCACHED])
            rows.append(row(f"{options.scale} copies of the pages", large, "One", runs[UNCACHED]))
        few, many = (with_broken_links(Path(scratch, str(n)), n) for n in (500, 5000))
        rows.append(row("15,000 broken links, each with a hint", many, "1,500", few))
    version = subprocess.check_output([lychee, "--version"], text=True).strip()
    conditions = (
        f"Measured with {version} and Python {platform.python_version()} on {platform.system()}, "
        f"with {os.cpu_count()} cores\nand a load average of {os.getloadavg()[1]:.1f}. "
        f"The first three rows are medians of {options.runs} runs, and the others are one run."
    )
    text = f"{markdown_table(HEADING, '<>>><>>', rows)}\n\n{conditions}"
    print(text)
    if options.write:
        replace_sections(PAGE, {"speed": text})


if __name__ == "__main__":
    main()
