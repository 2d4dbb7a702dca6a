"""Follows data that nobody wrote, and reports it only where it reaches a result.

Every byte has a tag: 0 if it is good, 1 if it was never written, and otherwise the number of the
read that first picked it up. Padding lanes may carry such data anywhere on the core.
"""

from functools import reduce

import numpy as np

from ascendkit.check.geometry import cells_of, layout_of
from ascendkit.machine.findings import Finding, Note, Site
from ascendkit.machine.instruction import UNDEFINED, Instruction, Kind
from ascendkit.machine.launch import Launch
from ascendkit.machine.memory import Array, Memory, Region

_LAST_TAG = 255
_ZEROS = memoryview(bytes(1 << 20))
_SCRATCH = "workspace"
"""An argument with this in its name is no result."""
_FIX = (
    "write those bytes first, for example with @duplicate or the padding of "
    "@data_copy_pad, or shorten the access so that it leaves them out"
)


class _Shadow:
    """The tags of one memory."""

    __slots__ = ("raw", "tags")

    def __init__(self, memory: Memory) -> None:
        self.raw = bytearray([0 if memory.owner is None else UNDEFINED]) * memory.data.size
        self.tags = np.frombuffer(self.raw, np.uint8)

    def is_good(self, region: Region) -> bool:
        size = region.end - region.start
        if size <= len(_ZEROS) and self.raw.startswith(_ZEROS[:size], region.start):
            return True
        layout = layout_of(region)
        if layout is None:
            return not self.element_tags(region).any()
        return not cells_of(self.tags, region.start, layout).any()

    def element_tags(self, region: Region) -> Array:
        elements = np.ascontiguousarray(region.open(self.tags, 0))
        by_byte = elements.view(np.uint8).reshape(*elements.shape, elements.itemsize)
        lanes = (by_byte[..., byte] for byte in range(1, elements.itemsize))
        tags: Array = reduce(np.maximum, lanes, by_byte[..., 0].copy())
        return tags

    def clear(self, region: Region) -> None:
        layout = layout_of(region)
        if layout is None:
            self.store(region, np.zeros(region.shape, np.uint8))
        else:
            cells_of(self.tags, region.start, layout).fill(0)

    def store(self, region: Region, tags: Array) -> None:
        size = region.dtype.itemsize
        if size in (1, 2, 4, 8):
            in_every_byte = tags.astype(f"u{size}") * np.frombuffer(b"\1" * size, f"u{size}")
        else:
            in_every_byte = np.repeat(tags, size, axis=-1)
        elements = region.open(self.tags, 0)
        elements[...] = in_every_byte.view(region.dtype)
        region.close(self.tags, elements)


class Uninitialized:
    """Carries the tags through each instruction."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._name = launch.spec.front_end.name
        self._shadows: dict[Memory, _Shadow] = {}
        self._epoch = object()
        """Replaced whenever bytes are tagged. A region marked with it has no tags."""
        self._tags: dict[tuple[Site, str], int] = {}
        self._origins: dict[int, tuple[Site, str]] = {}
        """For each tag, the line that read the data and what it did."""
        self._stores: dict[tuple[Memory, int], dict[str, Site]] = {}
        """The cores that put each tag into each stretch of GM, each with its last such line."""

    def read(self, instruction: Instruction) -> None:
        if instruction.op.leaves_undefined:
            self._carry(instruction)
            return
        shadows, epoch = self._shadows, self._epoch
        for region in instruction.reads:
            if region.written is not epoch:
                memory = region.memory
                if memory.owner is None and memory not in shadows:
                    continue
                if not self._shadow(memory).is_good(region):
                    self._carry(instruction)
                    return
                region.written = epoch
        if instruction.atomic is None:
            for region in instruction.writes:
                if region.written is not epoch:
                    self._clear(region)

    def finish(self) -> None:
        """Report the tagged bytes that the kernel leaves in its arguments."""
        for buffer in self._launch.spec.arguments:
            shadow = self._shadows.get(buffer.memory)
            if shadow is None or _SCRATCH in buffer.name.lower():
                continue
            for (memory, tag), stores in self._stores.items():
                first = shadow.raw.find(tag, buffer.start, buffer.end)
                if memory is buffer.memory and first >= 0:
                    count = shadow.raw.count(tag, first, buffer.end)
                    result = f"{count:,} bytes of {buffer.name}, from byte {first - buffer.start}"
                    for core, site in stores.items():
                        self._report(tag, result, Note(site, "they are stored to GM here"), core)

    def _shadow(self, memory: Memory) -> _Shadow:
        shadow = self._shadows.get(memory)
        if shadow is None:
            shadow = self._shadows[memory] = _Shadow(memory)
        return shadow

    def _element_tags(self, region: Region) -> Array:
        if region.memory.owner is None and region.memory not in self._shadows:
            return np.zeros(region.shape, np.uint8)
        return self._shadow(region.memory).element_tags(region)

    def _carry(self, instruction: Instruction) -> None:
        op = instruction.op
        sources = [self._picked_up(instruction, region) for region in instruction.reads]
        worst = max((int(tags.max(initial=0)) for tags in sources), default=0)
        if not instruction.writes:
            if worst and op.kind is Kind.SCALAR:
                note = Note(instruction.site, f"{self._name(op.name)} takes the value here")
                self._report(worst, "the scalar unit", note, instruction.core.name)
            return
        if op.flow is None:
            results = [np.full(region.shape, worst, np.uint8) for region in instruction.writes]
        else:
            results = [self._element_tags(region) for region in instruction.writes]
            self._launch.update_memories()  # A flow may depend on values, as `select`'s does.
            op.flow(*results, *sources, *instruction.args)
        for region, tags in zip(instruction.writes, results, strict=True):
            if instruction.atomic is not None:
                np.maximum(tags, self._element_tags(region), out=tags)
            if tags.any():
                if region.memory.owner is None:
                    self._note_store(instruction, region, tags)
                self._shadow(region.memory).store(region, tags)
                self._epoch = object()
            else:
                self._clear(region)

    def _clear(self, region: Region) -> None:
        if region.memory.owner is not None or region.memory in self._shadows:
            self._shadow(region.memory).clear(region)
            region.written = self._epoch

    def _picked_up(self, instruction: Instruction, region: Region) -> Array:
        """The tags of a source, with this line's own tag on what nobody has read before."""
        tags = self._element_tags(region)
        fresh = tags == UNDEFINED
        if fresh.any():
            tags[fresh] = self._tag_for(instruction, region, fresh)
        return tags

    def _tag_for(self, instruction: Instruction, region: Region, fresh: Array) -> int:
        buffer = region.buffer
        key = (instruction.site, buffer.name)
        tag = self._tags.get(key)
        if tag is None:
            tag = self._tags[key] = min(UNDEFINED + 1 + len(self._tags), _LAST_TAG)
            starts = region.element_starts()[fresh] - buffer.start
            text = (
                f"{self._name(instruction.op.name)} "
                f"({instruction.core.name} {instruction.pipe.name}) reads "
                f"bytes {starts.min()} to {starts.max() + region.dtype.itemsize - 1} of "
                f"{buffer.name} in {buffer.memory.space.name}"
            )
            self._origins.setdefault(tag, (instruction.site, text))
        return tag

    def _note_store(self, instruction: Instruction, region: Region, tags: Array) -> None:
        fresh = tags == UNDEFINED
        if fresh.any():
            tags[fresh] = self._tag_for(instruction, region, fresh)
        for tag in np.flatnonzero(np.bincount(tags[tags != 0])).tolist():
            if tag in self._origins:
                stores = self._stores.setdefault((region.memory, tag), {})
                stores[instruction.core.name] = instruction.site

    def _report(self, tag: int, result: str, note: Note, core: str) -> None:
        site, read = self._origins.get(tag) or (note.site, "this line reads bytes")
        message = f"{read}, which nothing has written, and they reach {result}."
        notes = () if note.site == site else (note,)
        self._launch.findings.add(
            Finding("uninitialized-read", message, site, fix=_FIX, notes=notes), core
        )
