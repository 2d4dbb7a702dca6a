"""Rewrites the modelled figures of the practice pages.

    python -m benchmarks.practice [BENCHMARK ...]

A benchmark lists its tables and paragraphs in `SECTIONS`, and the tests rerun the quick ones.
"""

import argparse
from importlib import import_module
from typing import Any

from benchmarks.pages import Paragraph, Table, publish

BENCHMARKS = ("attention", "gemm", "rms_norm", "solvers", "spmm", "tuning_steps")


def sections_of(benchmark: str) -> list[Table[Any] | Paragraph]:
    return list(import_module(f"benchmarks.{benchmark}").SECTIONS)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    known = ", ".join(BENCHMARKS)
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"any of {known}")
    chosen = parser.parse_args().benchmarks or BENCHMARKS
    if unknown := set(chosen) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {known}")
    for benchmark in chosen:
        publish(sections_of(benchmark), write=True)


if __name__ == "__main__":
    main()
