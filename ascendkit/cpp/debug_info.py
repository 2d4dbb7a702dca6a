"""Reads lines and symbols from a built module. They are kept in the cache, as reading is slow."""

import json
import os
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ascendkit.cpp.cache import cached
from ascendkit.machine.findings import Site

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

DWARF_VERSION = 5
Row = tuple[int, str, int]
"""An address, and the file and line of the code from there on. No file means not the user's."""


class Module:
    """A program, or a shared library for one kind of core."""

    def __init__(self, path: Path, files: Collection[str]) -> None:
        self.path = path
        self._files = {os.path.normpath(file) for file in files}

    def line_at(self, address: int) -> Site | None:
        """The user's line that the code at `address` comes from."""
        position = bisect_right(self._rows, address, key=lambda row: row[0])
        _, file, line = self._rows[position - 1] if position else (0, "", 0)
        return Site(file, line) if file and line else None

    def function_at(self, address: int) -> str:
        functions = self.functions.items()
        return next((name for name, (low, high) in functions if low <= address < high), "")

    @cached_property
    def functions(self) -> dict[str, tuple[int, int]]:
        """Where each function starts and ends, by its mangled name."""
        functions: dict[str, tuple[int, int]] = self.read("functions", _functions)
        return functions

    @cached_property
    def _rows(self) -> list[Row]:
        rows: list[Row] = self.read("lines", lambda elf: _rows(elf, self._files))
        return rows

    def read(self, kind: str, reader: Callable[["ELFFile"], Any]) -> Any:
        """What `reader` finds in the module, after a trip through JSON."""

        def write(folder: Path) -> None:
            from elftools.elf.elffile import ELFFile

            with self.path.open("rb") as file:
                (folder / "facts.json").write_text(json.dumps(reader(ELFFile(file))))

        return json.loads((cached(kind, [self.path], write) / "facts.json").read_bytes())


def _functions(elf: Any) -> dict[str, tuple[int, int]]:
    return {
        symbol.name: (symbol["st_value"], symbol["st_value"] + symbol["st_size"])
        for symbol in elf.get_section_by_name(".symtab").iter_symbols()
        if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
    }


def _rows(elf: Any, users: Collection[str]) -> list[Row]:
    if not elf.has_dwarf_info(strict=True):
        return []
    dwarf = elf.get_dwarf_info()
    # A compiler's own libraries may be in an older format, and hold none of the user's lines.
    units = (unit for unit in dwarf.iter_CUs() if unit["version"] == DWARF_VERSION)
    programs = filter(None, map(dwarf.line_program_for_CU, units))
    sequences = sorted(each for program in programs for each in _sequences(program, users))
    rows: list[Row] = []
    for sequence in sequences:
        for row in sequence:
            if not rows or row[1:] != rows[-1][1:]:
                rows.append(row)
    return rows


def _sequences(program: Any, users: Collection[str]) -> Iterator[list[Row]]:
    folders = [os.fsdecode(each) for each in program["include_directory"]]
    files = []
    for entry in program["file_entry"]:
        path = os.path.join(folders[0], folders[entry.dir_index], os.fsdecode(entry.name))
        files.append(os.path.normpath(path) if os.path.normpath(path) in users else "")
    sequence: list[Row] = []
    for state in filter(None, (entry.state for entry in program.get_entries())):
        file = "" if state.end_sequence else files[state.file]
        sequence.append((state.address, file, state.line if file else 0))
        if state.end_sequence:
            if sequence[0][0]:  # The linker leaves the functions that it drops at address 0.
                yield sequence
            sequence = []
