"""The Matmul API's own scalar work, as instructions that the cycle model prices."""

from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Pipe
from ascendkit.machine.core import Core
from ascendkit.machine.instruction import Instruction, Kind, Operation

_OPERATIONS = {
    routine: Operation(routine.name.lower(), Kind.SCALAR, price=routine) for routine in Routine
}


def spend(core: Core, routine: Routine) -> None:
    core.issue(Instruction(_OPERATIONS[routine], Pipe.S))
