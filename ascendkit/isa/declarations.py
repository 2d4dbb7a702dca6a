"""APIs and their constraints, declared once as data.

The run-time check, the link in its message, and the support, types and constraints on the API's
page all come from these declarations.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NoReturn, TypeVar

from ascendkit.hardware.architectures import ARCHITECTURES, Architecture
from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.dtypes import DataType
from ascendkit.machine.core import RUNNING_CORE, Core
from ascendkit.machine.findings import Code, Note, Severity

T = TypeVar("T")
_running_core = RUNNING_CORE.get

APIS: dict[str, "Api"] = {}
"""Every declared API, by its name below `asc`, such as `data_copy` or `TQue.enque`."""


@dataclass(frozen=True, eq=False)
class Constraint:
    """A condition of use. Texts are Markdown sentences without their final full stop."""

    _: KW_ONLY
    consequence: str
    """What the device does when the condition is broken."""
    fix: str = ""
    architectures: tuple[Architecture, ...] = ARCHITECTURES
    code: Code = "constraint"
    severity: Severity = "error"

    @property
    def statement(self) -> str:
        raise NotImplementedError

    def broken(self, core: Core, detail: str, notes: tuple[Note, ...] = ()) -> bool:
        """Report a breach. Return True if the constraint does not apply to this architecture."""
        if core.architecture not in self.architectures:
            return True
        core.report(
            self.code,
            self._message(core, detail),
            fix=self.fix.replace("`", ""),
            doc=f"{core.api.doc}#constraints",
            severity=self.severity,
            notes=notes,
            topic=self,
        )
        return False

    def stop(self, core: Core, detail: str) -> NoReturn:
        """Report a breach after which the kernel cannot run on."""
        core.stop(
            self.code,
            self._message(core, detail),
            fix=self.fix.replace("`", ""),
            doc=f"{core.api.doc}#constraints",
        )

    def _message(self, core: Core, detail: str) -> str:
        name = core.front_end.name(core.api.name)
        return f"{name}: {detail}. {self.statement}. {self.consequence}.".replace("`", "")


@dataclass(frozen=True, eq=False)
class Rule(Constraint):
    """A condition that the API tests itself, calling `broken` with the particulars."""

    text: str

    @property
    def statement(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class InRange(Constraint):
    subject: str
    low: int
    high: int

    @property
    def statement(self) -> str:
        return f"`{self.subject}` must be from {self.low} to {self.high}"

    def holds(self, core: Core, value: int) -> bool:
        return self.low <= value <= self.high or self.broken(core, f"{self.subject} is {value}")


SUPPORTED_TYPE = Rule(
    "The data type must be one that the architecture supports for this API",
    consequence="The kernel does not compile",
    fix="cast to a supported type first",
)
RIGHT_CORE = Rule(
    "The kernel's type must include the kind of core that runs this call",
    consequence="The call does nothing, so its destination is never written",
    fix="pass the `kernel_type` that has such a core to `@jit`",
)


@dataclass(eq=False)
class Api:
    """One callable of the language. Decorate the implementation with it to register both."""

    name: str
    page: str
    """Its page below `api/`, without the extension. A family may share one."""
    _: KW_ONLY
    pipes: tuple[Pipe, ...] = ()
    dtypes: Mapping[Architecture, Collection[DataType]] = field(default_factory=dict)
    constraints: Sequence[Constraint] = ()
    architectures: tuple[Architecture, ...] = ARCHITECTURES
    migration: str = ""
    """What to do on an architecture that lacks it."""
    decided_by: str = ""
    """The file that decides what it does: in asc-devkit, or after `pyasc/` in pyasc."""
    extension: bool = False
    """Whether it is this kit's own, and unknown to pyasc."""
    extension_parameters: tuple[str, ...] = ()
    """Keywords that are this kit's own, in an API that pyasc has."""
    target: Any = field(default=None, init=False)

    def __call__(self, target: T) -> T:
        self.target = target
        APIS[self.name] = self
        return target

    @property
    def doc(self) -> str:
        return f"api/{self.page}.md"

    def enter(self) -> Core:
        """The running core, with the caller's line noted. Call it first, from the API itself.

        When one API is built on another, findings and time go to the outer call's line.
        """
        core = _running_core()
        if core is None:
            raise RuntimeError(
                f"asc.{self.name} works only inside a kernel: launch one with kernel[cores](...)"
            )
        core.locate()
        core.api = self
        if core.architecture not in self.architectures:
            core.stop(
                "unsupported",
                f"{core.front_end.name(self.name)} does not exist on architecture "
                f"{core.architecture.name}",
                fix=self.migration,
                doc=self.doc,
            )
        return core

    def accepts(self, core: Core, dtype: DataType) -> bool:
        supported = self.dtypes[core.architecture]
        if dtype in supported:
            return True
        names = ", ".join(map(str, supported))
        return SUPPORTED_TYPE.broken(core, f"got {dtype}; {core.architecture.name} has {names}")


def everywhere(*dtypes: DataType) -> dict[Architecture, tuple[DataType, ...]]:
    """The `dtypes` of an API that takes the same types on every architecture."""
    return dict.fromkeys(ARCHITECTURES, dtypes)


def not_modelled(core: Core, what: str, fix: str = "") -> NoReturn:
    """End the launch at a form of the running API that the model lacks."""
    core.stop("unsupported", f"{what} is not modelled", fix=fix, doc=core.api.doc)


def runs_on(core: Core, kind: CoreKind) -> bool:
    """Whether `core` does work of this kind. In a mixed kernel each core skips the other's."""
    if core.kind is kind:
        return True
    if not core.launch.spec.mixed:
        RIGHT_CORE.broken(core, f"it needs an {kind.name}, and this kernel has none")
    return False
