"""`asc.lib.runtime`: streams. Launches here finish before they return, so one stream is enough."""

from ascendkit.isa.declarations import Api

__all__ = ["current_stream", "synchronize"]


@Api("lib.runtime.current_stream", "host/streams")
def current_stream() -> None:
    """The stream to launch on, as in `kernel[cores, current_stream()](...)`."""


@Api("lib.runtime.synchronize", "host/streams")
def synchronize(timeout: int = 0) -> None:
    """Wait for earlier launches, which in the model are already done."""
