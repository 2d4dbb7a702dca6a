"""What a kernel's language gives a launch: the running line, variables' names, and spelling."""

from collections.abc import Callable, Iterable
from typing import Protocol

from ascendkit.machine.findings import Site


class Runner(Protocol):
    """A core, as far as its running line goes."""

    site: Site


class FrontEnd:
    """A language that has nothing to add. Each real one overrides what it knows."""

    def locator(self, core: Runner) -> Callable[[], None]:
        """What `Api.enter` calls to bring `core.site` up to date."""
        return _stay

    def running_site(self, core: Runner) -> Site:
        """The user's line, from any depth of the model. It may be slow."""
        return core.site

    def variable_at(self, site: Site) -> str:
        """The variable that holds the tensor, queue or buffer which `site` creates, if any."""
        return ""

    def files(self) -> Iterable[str]:
        """The source files whose lines have run so far."""
        return ()

    def name(self, api: str) -> str:
        """The bare name of an API or an operation, such as `data_copy`, in this language."""
        return api

    def spell(self, text: str) -> str:
        """A finding's text in this language.

        The model writes `@name` for a name of the language, with any members and arguments in
        the order of the declaration: `@set_flag(@HardEvent.MTE2_V, 0)`.
        """
        return text


def _stay() -> None:
    pass
