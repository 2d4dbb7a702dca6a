"""What each measurement gives: a table, and the targets that it missed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmarks.pages import markdown_table


@dataclass
class Table:
    heading: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)

    def add(self, *cells: str, target: str = "", met: bool = True) -> None:
        """Add a row that starts with its name and ends with the figure that `target` is for."""
        self.rows.append(cells)
        if not met:
            self.misses.append(f"{cells[0]}: {cells[-1]}, and the target is {target}")

    def __str__(self) -> str:
        return markdown_table(self.heading, "<".ljust(len(self.heading), ">"), self.rows)


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 0.1 else f"{value * 1e3:.2g} ms"
