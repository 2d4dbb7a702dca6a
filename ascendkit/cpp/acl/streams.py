"""Streams, events and captured graphs.

Work runs as soon as it is submitted. What the device might still be doing is remembered, so that
a host which has not waited for it can be told.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from ascendkit.cpp.acl.codes import Error, RefusedError
from ascendkit.isa.signatures import Out

T = TypeVar("T")
Handle = int | None


class Ticket(NamedTuple):
    """A task's place in its stream."""

    stream: "Stream"
    number: int


class Task(NamedTuple):
    name: str
    run: Callable[[Ticket], None]


class _Clock(dict["Stream", int]):
    """How many tasks of each stream something comes after."""

    def follow(self, other: "_Clock") -> None:
        for stream, number in other.items():
            self[stream] = max(number, self.get(stream, 0))


@dataclass(eq=False)
class Stream:
    clock: _Clock = field(default_factory=_Clock)
    capture: list[Task] | None = None
    failure: str = ""
    """Why a kernel stopped, until the host hears of it."""


@dataclass
class _Event:
    clock: _Clock = field(default_factory=_Clock)
    capture: list[Task] | None = None
    at_us: float = 0.0


class Streams:
    def __init__(self, handles: Iterator[int]) -> None:
        self._handles = handles
        self._streams: dict[Handle, Stream] = {None: Stream()}
        self._events: dict[Handle, _Event] = {}
        self._graphs: dict[Handle, list[Task]] = {}
        self._host = _Clock()
        self.elapsed_us = 0.0
        """The modelled time of all launches so far."""

    def stream(self, handle: Handle) -> Stream:
        return _found(self._streams, handle or None, Error.ACL_ERROR_RT_STREAM_CONTEXT, "stream")

    def _event(self, handle: Handle) -> _Event:
        return _found(self._events, handle, Error.ACL_ERROR_RT_EVENT_NULL, "event")

    def _graph(self, handle: Handle) -> list[Task]:
        return _found(self._graphs, handle, Error.ACL_ERROR_INVALID_PARAM, "graph")

    def _add(self, table: dict[Handle, T], handle: Out[Handle], value: T) -> None:
        handle.value = next(self._handles)
        table[handle.value] = value

    def submit(self, handle: Handle, task: Task) -> None:
        stream = self.stream(handle)
        if stream.capture is not None:
            stream.capture.append(task)
            return
        stream.clock.follow(self._host)
        stream.clock[stream] = stream.clock.get(stream, 0) + 1
        task.run(Ticket(stream, stream.clock[stream]))

    def is_done(self, ticket: Ticket, seen_from: Stream | None) -> bool:
        """Whether the host, or another stream, has waited for a task."""
        clock = self._host if seen_from is None else seen_from.clock
        return clock.get(ticket.stream, 0) >= ticket.number

    def create(self, handle: Out[Handle]) -> None:
        self._add(self._streams, handle, Stream())

    def destroy(self, handle: Handle) -> None:
        if not handle:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, "the stream is null")
        self._host.follow(self.stream(handle).clock)
        del self._streams[handle]

    def synchronise(self, handle: Handle) -> None:
        stream = self.stream(handle)
        self._host.follow(stream.clock)
        if failure := stream.failure:
            stream.failure = ""
            raise RefusedError(Error.ACL_ERROR_RT_AICORE_EXCEPTION, failure)

    def synchronise_all(self) -> None:
        for handle in sorted(self._streams, key=lambda each: bool(self._streams[each].failure)):
            self.synchronise(handle)

    def create_event(self, handle: Out[Handle]) -> None:
        self._add(self._events, handle, _Event())

    def destroy_event(self, handle: Handle) -> None:
        self._event(handle)
        del self._events[handle]

    def record(self, event: Handle, handle: Handle) -> None:
        self._event(event)
        stream = self.stream(handle)
        self._events[event] = _Event(_Clock(stream.clock), stream.capture, self.elapsed_us)

    def reset_event(self, event: Handle) -> None:
        self._event(event)
        self._events[event] = _Event()

    def wait(self, handle: Handle, event: Handle) -> None:
        stream, awaited = self.stream(handle), self._event(event)
        stream.clock.follow(awaited.clock)
        if any(each.capture is awaited.capture is not None for each in self._streams.values()):
            stream.capture = awaited.capture

    def synchronise_event(self, event: Handle) -> None:
        self._host.follow(self._event(event).clock)

    def elapsed_time(self, milliseconds: Out[float], start: Handle, end: Handle) -> None:
        milliseconds.value = (self._event(end).at_us - self._event(start).at_us) / 1000

    def begin_capture(self, handle: Handle) -> None:
        self.stream(handle).capture = []

    def end_capture(self, handle: Handle, graph: Out[Handle]) -> None:
        tasks = self.stream(handle).capture
        if tasks is None:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, "the stream is not being captured")
        for stream in self._streams.values():
            if stream.capture is tasks:
                stream.capture = None
        self._add(self._graphs, graph, tasks)

    def execute(self, graph: Handle, handle: Handle) -> None:
        for task in self._graph(graph):
            self.submit(handle, task)

    def write_graph(self, graph: Handle, path: str) -> None:
        tasks = [{"name": task.name} for task in self._graph(graph)]
        try:
            Path(path).write_text(json.dumps(tasks, indent=2), encoding="utf-8")
        except OSError as error:
            raise RefusedError(Error.ACL_ERROR_INVALID_PARAM, str(error)) from None

    def destroy_graph(self, graph: Handle) -> None:
        self._graph(graph)
        del self._graphs[graph]


def _found(table: dict[Handle, T], handle: Handle, error: Error, noun: str) -> T:
    if handle not in table:
        raise RefusedError(error, f"there is no such {noun}")
    return table[handle]
