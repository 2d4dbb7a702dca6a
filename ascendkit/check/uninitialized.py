"""Follows data that nobody wrote, and reports it only where it reaches a result.

Every byte has a tag: 0 if it is good, 1 if it was never written, and otherwise the number of the
read that first picked it up, or of the copy that made it as filler. Padding lanes may carry such
data anywhere on the core.
"""

from collections.abc import Hashable

import numpy as np

from ascendkit.check.shadows import Shadow, Stores
from ascendkit.machine.findings import Finding, Note, Site
from ascendkit.machine.instruction import FILLER, UNDEFINED, Instruction, Kind
from ascendkit.machine.launch import Launch
from ascendkit.machine.memory import Array, Buffer, Memory, Region

_FILLER_TAGS, _READ_TAGS = range(FILLER + 1, 64), range(64, 256)
"""Where tags meet, the higher wins, so filler never hides what nobody wrote."""
_SCRATCH = "workspace"
"""An argument with this in its name is no result."""
_FIX = (
    "write those bytes first, for example with @duplicate or the padding of "
    "@data_copy_pad, or shorten the access so that it leaves them out"
)
_FILLER_FIX = (
    "leave those lanes out with a count or a mask, or have the copy pad with a neutral value"
)
_GAP_FIX = (
    "check the tails of the rows and of the cores' shares; if another launch writes the rest, "
    "pass only this launch's part"
)


def _worst(sources: list[Array]) -> int:
    return max((int(tags.max(initial=0)) for tags in sources), default=0)


class Uninitialized:
    """Carries the tags through each instruction."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._name = launch.spec.front_end.name
        self._shadows: dict[Memory, Shadow] = {}
        self._blank: dict[Memory, Stores] = {}
        """GM that was all unwritten, and has needed no shadow so far."""
        self._epoch = object()
        """Replaced whenever bytes are tagged. A region marked with it has no tags."""
        self._tags: dict[range, dict[Hashable, int]] = {_FILLER_TAGS: {}, _READ_TAGS: {}}
        self._origins: dict[int, tuple[Site, str, str]] = {}
        """For each tag, the line that read the data, its API and what that did."""
        self._stores: dict[tuple[Memory, int], dict[str, Site]] = {}
        """The cores that put each tag into each stretch of GM, each with its last such line."""
        self._writers: dict[Buffer, Site] = {}
        self._read: set[Buffer] = set()
        """With `_writers`, what tells the outputs among the buffers that start unwritten."""

    def read(self, instruction: Instruction) -> None:
        if instruction.op.leaves_undefined:
            self._carry(instruction)
            return
        shadows, epoch = self._shadows, self._epoch
        for region in instruction.reads:
            if region.written is not epoch:
                memory = region.memory
                if memory.unwritten is not None:
                    self._read.add(region.buffer)
                elif memory.owner is None and memory not in shadows:
                    continue
                if not self._shadow(memory).is_good(region):
                    self._carry(instruction)
                    return
                region.written = epoch
        for region in instruction.writes:
            if region.written is epoch:
                continue
            if instruction.atomic is None:
                self._clear(instruction, region)
            elif self._is_followed(region) and not self._shadow(region.memory).is_good(region):
                self._carry(instruction)

    def finish(self) -> None:
        """Report the tagged bytes that the kernel leaves in its arguments."""
        for memory, stores in list(self._blank.items()):
            if stores.cover(memory.data.size):
                memory.unwritten.after_launch(memory.data, None)
            else:
                self._shadow(memory)
        in_gm = {memory: each for memory, each in self._shadows.items() if memory.owner is None}
        tagged = {memory: each.tags for memory, each in in_gm.items() if each.tags.max(initial=0)}
        for buffer in self._launch.spec.arguments:
            if buffer.memory in tagged and _SCRATCH not in buffer.name.lower():
                self._report_left(buffer, tagged[buffer.memory][buffer.start : buffer.end])
        for memory in in_gm:
            if memory.unwritten is not None:
                tags = tagged.get(memory)
                bad = None if tags is None else (tags == UNDEFINED) | (tags >= _READ_TAGS.start)
                memory.unwritten.after_launch(memory.data, bad)

    def _report_left(self, buffer: Buffer, tags: Array) -> None:
        for (memory, tag), stores in self._stores.items():
            if memory is buffer.memory and (count := np.count_nonzero(left := tags == tag)):
                result = f"{count:,} bytes of {buffer.name}, from byte {left.argmax()}"
                for core, site in stores.items():
                    self._report(tag, result, Note(site, "they are stored to GM here"), core)
        is_output = buffer in self._writers and buffer not in self._read
        if is_output and (unwritten := tags == UNDEFINED).any():
            self._report_gaps(buffer, unwritten)

    def _report_gaps(self, buffer: Buffer, unwritten: Array) -> None:
        edges = np.flatnonzero(np.diff(unwritten, prepend=False, append=False))
        gaps = "" if edges.size == 2 else f", the first of {edges.size // 2:,} gaps"
        message = (
            f"the kernel writes to {buffer.name}, but leaves {unwritten.sum():,} of its "
            f"{unwritten.size:,} bytes unwritten: bytes {edges[0]} to {edges[1] - 1}{gaps}."
        )
        site = self._writers[buffer]
        finding = Finding("uninitialized-read", message, site, "warning", _GAP_FIX)
        self._launch.findings.add(finding, topic=buffer)

    def _is_followed(self, region: Region) -> bool:
        memory = region.memory
        return memory.owner is not None or memory.unwritten is not None or memory in self._shadows

    def _shadow(self, memory: Memory) -> Shadow:
        shadow = self._shadows.get(memory)
        if shadow is None:
            stores = self._blank.pop(memory, None)
            unwritten: Array | bool = memory.owner is not None or stores is not None
            if memory.unwritten is not None and stores is None:
                unwritten = memory.unwritten.after_host(memory.data)
            shadow = Shadow(memory, UNDEFINED if unwritten is True else 0)
            if not isinstance(unwritten, bool):
                shadow.tags[unwritten] = UNDEFINED
            for start, end in stores.runs() if stores else ():
                shadow.tags[start:end] = 0
            self._shadows[memory] = shadow
        return shadow

    def _stays_blank(self, memory: Memory) -> bool:
        if memory in self._blank or memory in self._shadows:
            return memory in self._blank
        if memory.unwritten.after_host(memory.data) is True:
            self._blank[memory] = Stores()
        return memory in self._blank

    def _element_tags(self, region: Region) -> Array:
        if not self._is_followed(region):
            return np.zeros(region.shape, np.uint8)
        return self._shadow(region.memory).element_tags(region)

    def _carry(self, instruction: Instruction) -> None:
        op = instruction.op
        sources = [self._picked_up(instruction, region) for region in instruction.reads]
        if not instruction.writes:
            if op.kind is Kind.SCALAR and (worst := _worst(sources)):
                note = Note(instruction.site, f"{self._name(op.name)} takes the value here")
                self._report(worst, "the scalar unit", note, instruction.core.name)
            return
        if op.flow is None:
            worst = _worst(sources)
            results = [np.full(region.shape, worst, np.uint8) for region in instruction.writes]
        else:
            results = [self._element_tags(region) for region in instruction.writes]
            if op.flow_reads_values:
                self._launch.bursts.update_memories_before(instruction)
            op.flow(*results, *sources, *instruction.args)
        for region, tags in zip(instruction.writes, results, strict=True):
            if instruction.atomic is not None:
                np.maximum(tags, self._picked_up(instruction, region), out=tags)
            if op.leaves_undefined and np.count_nonzero(filler := tags == FILLER):
                tags[filler] = self._tag_for(instruction, region, filler, _FILLER_TAGS)
            if np.count_nonzero(tags):
                if region.memory.owner is None:
                    self._note_store(instruction, region, tags)
                self._shadow(region.memory).store(region, tags)
                self._epoch = object()
            else:
                self._clear(instruction, region)

    def _clear(self, instruction: Instruction, region: Region) -> None:
        if region.memory.unwritten is not None:
            self._writers[region.buffer] = instruction.site
            if type(region) is Region and not region.dims and self._stays_blank(region.memory):
                self._blank[region.memory].add(region)
                return
        if self._is_followed(region):
            self._shadow(region.memory).clear(region)
            region.written = self._epoch

    def _picked_up(self, instruction: Instruction, region: Region) -> Array:
        """The tags of a source, with this line's own tag on what nobody has read before."""
        tags = self._element_tags(region)
        if region.memory.unwritten is not None:
            self._read.add(region.buffer)
        fresh = tags == UNDEFINED
        if np.count_nonzero(fresh):
            tags[fresh] = self._tag_for(instruction, region, fresh)
        return tags

    def _tag_for(
        self, instruction: Instruction, region: Region, fresh: Array, kind: range = _READ_TAGS
    ) -> int:
        buffer = region.buffer
        key = (instruction.site, instruction.site.callers, buffer.name)
        known = self._tags[kind]
        tag = known.get(key)
        if tag is None:
            tag = known[key] = kind[min(len(known), len(kind) - 1)]
            verb = "reads" if kind is _READ_TAGS else "fills"
            starts = region.element_starts()[fresh] - buffer.start
            text = (
                f"({instruction.core.name} {instruction.pipe.name}) {verb} "
                f"bytes {starts.min()} to {starts.max() + region.dtype.itemsize - 1} of "
                f"{buffer.name} in {buffer.memory.space.name}"
            )
            self._origins.setdefault(tag, (instruction.site, instruction.op.name, text))
        return tag

    def _note_store(self, instruction: Instruction, region: Region, tags: Array) -> None:
        fresh = tags == UNDEFINED
        if np.count_nonzero(fresh):
            tags[fresh] = self._tag_for(instruction, region, fresh)
        for tag in np.flatnonzero(np.bincount(tags[tags != 0])).tolist():
            if tag in self._origins:
                stores = self._stores.setdefault((region.memory, tag), {})
                stores[instruction.core.name] = instruction.site

    def _report(self, tag: int, result: str, note: Note, core: str) -> None:
        site, read = note.site, "this line reads bytes"
        if tag in self._origins:
            site, api, action = self._origins[tag]
            read = f"{self._name(api)} {action}"  # Spelt late, as C++ loads every declaration.
        notes = () if note.site == site else (note,)
        if tag in _FILLER_TAGS:
            message = f"{read} only to complete a block, and that filler reaches {result}."
            finding = Finding(
                "uninitialized-read", message, site, "warning", _FILLER_FIX, "", notes
            )
        else:
            message = f"{read}, which nothing has written, and they reach {result}."
            finding = Finding("uninitialized-read", message, site, fix=_FIX, notes=notes)
        self._launch.findings.add(finding, core, finding.severity)
