"""The call sites that a child has defined: how to run each one, and its line."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ascendkit.cpp import notation, registry, wire
from ascendkit.cpp.building import HOST, Build
from ascendkit.cpp.errors import ChannelError
from ascendkit.hardware.units import CoreKind
from ascendkit.isa.signatures import FUNCTIONS
from ascendkit.machine.findings import Site

MODULES = (CoreKind.AIC.name, CoreKind.AIV.name, HOST)
"""In the runtime's order."""
MODULE_SHIFT = 48
GARBLED = "sent a call that our headers do not make"


def _method_call(name: str) -> Callable[..., Any]:
    return lambda context, *arguments: getattr(context, name)(*arguments)


_RUNTIME_CALLS = {
    name: _method_call(name)
    for name in (
        *("end", "result", "access", "bare_address", "array", "lap", "overflow", "crash"),
        *("launch", "serve", "export", "parameter"),
    )
}
"""The calls that our runtime makes by itself. Each is a method of the context that may make it."""


class CallSites(dict[int, Site | None]):
    """The line of each site, by its number. A module's lines are read only if one is needed."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._frames: list[list[int]] = []
        self.decoders: list[wire.Decoder] = []

    def __missing__(self, number: int) -> Site | None:
        if not 0 <= number < len(self._frames):
            raise ChannelError(GARBLED)
        site = self[number] = self.site_of(self._frames[number])
        return site

    def define(self, words: list[int]) -> None:
        remaining = iter(words)
        take, architecture = remaining.__next__, self._build.architecture
        try:
            while remaining.__length_hint__():  # type: ignore[attr-defined]
                key, shape = wire.read_text(take), wire.read_shape(take)
                self._frames.append([take() for _ in range(take())])
                call = _RUNTIME_CALLS.get(key) or declared_call(key)
                self.decoders.append(wire.decoder(call, shape, architecture, key in _RUNTIME_CALLS))
        except (StopIteration, LookupError, TypeError, ValueError, ImportError) as error:
            raise ChannelError(GARBLED) from error

    def site_of(self, frames: Iterable[int]) -> Site | None:
        """The innermost of the user's lines among these return addresses, with the others."""
        lines = []
        for frame in frames:
            number, address = divmod(frame, 1 << MODULE_SHIFT)
            known = 0 < number <= len(MODULES)
            module = self._build.modules.get(MODULES[number - 1]) if known else None
            if module is not None and (line := module.line_at(address - 1)):
                lines.append(line)
        return lines[0].called_from(tuple(lines[1:])) if lines else None


@cache
def declared_call(key: str) -> Callable[..., Any]:
    group, _, number = key.rpartition(":")
    declared = registry.find(FUNCTIONS, group)
    return registry.compile_call(declared, notation.signature(declared, int(number)))
