"""Places buffers in a core's memories, and checks that they fit."""

from ascendkit.hardware.sizes import round_up
from ascendkit.hardware.units import Space
from ascendkit.isa.declarations import Rule
from ascendkit.isa.enums import TPosition
from ascendkit.isa.memory.operands import SPACE_OF
from ascendkit.machine.core import Core
from ascendkit.machine.memory import Buffer

FITS = Rule(
    "Buffers must fit their memory",
    consequence="The part beyond its end cannot be read or written",
    fix="use smaller tiles or fewer buffers",
    code="capacity",
)
LEAVES_RESERVE = Rule(
    "Buffers should leave free the end of UB and L1 that the toolchain reserves by default",
    consequence="High-level APIs and the compiler's own data may overwrite it",
    fix="use smaller tiles, or free the reserve with the compiler's options",
    code="capacity",
    severity="warning",
)
OUTSIDE_THE_PIPE = Rule(
    "A tensor at an address of your own must not overlap what the `TPipe` gives out, from address "
    "0 upwards",
    consequence="The two overwrite each other",
    fix="take the tensor from a TBuf, or do without the TPipe",
    severity="warning",
)
CAPACITY_RULES = (FITS, LEAVES_RESERVE)
_GM = Space.GM


class Allocations:
    """The buffers that a core has placed."""

    def __init__(self) -> None:
        self.buffers: dict[tuple[Space, int, int], Buffer] = {}
        self.next_free = dict.fromkeys(Space, 0)
        self.taken_for_cube = 0
        """The bytes at the end of L1 that the Vector cores' TSCM queues have."""
        self.positions: dict[Buffer, TPosition] = {}
        self.user_tags: dict[Buffer, int] = {}
        self.pooled: dict[Space, int] = {}
        """Where the bytes that the TPipe has given out end."""
        self.lowest_fixed: dict[Space, Buffer] = {}
        """The first of the buffers whose address the kernel chose."""

    def fix(self, core: Core, buffer: Buffer, position: TPosition) -> None:
        """Note a buffer whose address the kernel chose."""
        self.positions[buffer] = position
        space = buffer.memory.space
        lowest = self.lowest_fixed.get(space)
        if buffer.end > buffer.start and (lowest is None or buffer.start < lowest.start):
            self.lowest_fixed[space] = buffer
            self.check_apart(core, space)

    def check_apart(self, core: Core, space: Space) -> None:
        fixed, end = self.lowest_fixed.get(space), self.pooled.get(space, 0)
        if fixed is not None and fixed.start < end:
            where = f"{fixed.name} starts at {space.name} address {fixed.start}"
            OUTSIDE_THE_PIPE.broken(core, f"{where}, and the TPipe's buffers end at {end}")


def local_space(position: TPosition) -> Space:
    if type(position) is not TPosition:
        raise TypeError(f"pos must be an asc.TPosition, not {position!r}")
    space = SPACE_OF.get(position, _GM)
    if space is _GM:
        raise ValueError(f"{position.name} is not a position in on-core memory")
    return space


def place(core: Core, space: Space, start: int, size: int, name: str) -> Buffer:
    """The buffer of `size` bytes at `start`, cut off at the memory's end if it does not fit."""
    buffers = core.state(Allocations).buffers
    buffer = buffers.get((space, start, size))
    if buffer is not None:
        return buffer
    if start < 0 or size < 0:
        raise ValueError(f"{name} has a negative address ({start}) or size ({size} bytes)")
    spec = core.architecture.memories[space]
    end = start + size
    # A buffer that starts beyond the end follows one that has been reported.
    if end > spec.usable and not spec.size < start == core.state(Allocations).next_free[space]:
        rule, available = (FITS, spec.size) if end > spec.size else (LEAVES_RESERVE, spec.usable)
        rule.broken(
            core,
            f"{name} takes {size} bytes at {space.name} address {start}, so {end} bytes are "
            f"needed and {available} are available on {core.launch.part.name}",
        )
    buffer = Buffer(core.memory(space), min(start, spec.size), min(end, spec.size), name)
    buffers[space, start, size] = buffer
    return buffer


def allocate(core: Core, space: Space, size: int, name: str) -> Buffer:
    """A buffer after the last one that was allocated in `space`, on that memory's grid."""
    grid = core.architecture.memories[space].alignment
    size = round_up(size, grid)
    next_free = core.state(Allocations).next_free
    buffer = place(core, space, next_free[space], size, name)
    next_free[space] += size
    return buffer


def allocate_for_cube(core: Core, size: int, name: str) -> Buffer:
    """A TSCM buffer. These grow down from the end of L1, with one for each Vector core."""
    spec, allocations = core.architecture.memories[Space.L1], core.state(Allocations)
    size = round_up(size, spec.alignment)
    allocations.taken_for_cube += size * max(core.launch.spec.vectors_per_block, 1)
    if allocations.taken_for_cube > spec.usable:
        needed = f"{allocations.taken_for_cube} bytes of L1 and {spec.usable} are available"
        FITS.stop(core, f"with {name}, the Vector cores need {needed}")
    start = spec.usable - allocations.taken_for_cube + core.id.sub_block_idx * size
    return place(core, Space.L1, start, size, name)
