"""Measures what the model costs on this machine, and exits with 1 if a target is missed.

    python -m benchmarks.speed [--write] [--cpu-time] [PART ...]

The part `rivals` needs triton, torch and jax, which `nox -s speed` installs.
"""

import argparse
import os
import platform
import re
import resource
import sys
import time
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from benchmarks.pages import replace_sections
from benchmarks.speed import cpp, growth, memory, registers, release, rivals, startup

_PAGE = Path(__file__).parents[2] / "docs" / "reference" / "performance.md"
# On Linux a child inherits its parent's peak memory, so that is measured while the parent is small.
_PARTS = {
    "memory": memory,
    "startup": startup,
    "growth": growth,
    "registers": registers,
    "cpp": cpp,
    "release": release,
    "rivals": rivals,
}
_RIVALS = ("triton", "torch", "jax")


def _cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _machine(cpu_time: bool) -> str:
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", about.read_text() if about.exists() else "")
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", *_RIVALS))
    threads = os.environ.get("OPENBLAS_NUM_THREADS", "the default")
    return (
        f"Times are {'CPU' if cpu_time else 'wall-clock'} times on {os.cpu_count()} cores "
        f"({model[1] if model else platform.machine()}, {platform.system()}), with\n"
        f"Python {platform.python_version()}, {packages}.\n"
        f"BLAS threads: {threads}."
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"only: {', '.join(_PARTS)}")
    parser.add_argument("--write", action="store_true", help=f"put the tables into {_PAGE.name}")
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine")
    options = parser.parse_args()
    parts = options.parts or list(_PARTS)
    if unknown := sorted(set(parts) - set(_PARTS)):
        parser.error(f"there is no part {unknown[0]!r}; the parts are {', '.join(_PARTS)}")
    if options.write and options.parts:
        parser.error("--write takes no PART, since the page describes one run")
    if "rivals" in parts and (missing := [name for name in _RIVALS if not find_spec(name)]):
        parser.error(f"rivals needs {', '.join(missing)}: run `nox -s speed`, or name other parts")

    sections, misses = {}, []
    for name in filter(parts.__contains__, _PARTS):
        table = _PARTS[name].measure(_cpu_time if options.cpu_time else time.perf_counter)
        print(table, end="\n\n", flush=True)
        sections[name] = str(table)
        misses += table.misses
    if options.write:
        replace_sections(_PAGE, sections | {"machine": _machine(options.cpu_time)})
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
