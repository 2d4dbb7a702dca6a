"""What a launch runs, on which cores and under which settings."""

from dataclasses import dataclass, field

from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE, Part
from ascendkit.hardware.units import CoreKind
from ascendkit.machine.findings import Site
from ascendkit.machine.front_end import FrontEnd
from ascendkit.machine.instruction import CoreId
from ascendkit.machine.memory import Buffer

DEFAULT_LOOP_LIMIT = 1_000_000


@dataclass(frozen=True)
class LaunchSpec:
    """What to run, and under which settings."""

    kernel: str
    site: Site
    part: Part
    blocks: int
    cubes_per_block: int
    vectors_per_block: int
    arguments: tuple[Buffer, ...] = ()
    shown_arguments: tuple[tuple[str, str], ...] = ()
    """The name of each, and its type and shape or its value."""
    signals_between_cores: bool = True
    """Whether the device would start the unit that carries flags between cores."""
    auto_sync: bool = True
    insert_sync: bool = False
    checked: bool = True
    timing_only: bool = False
    loop_limit: int = DEFAULT_LOOP_LIMIT
    front_end: FrontEnd = field(default_factory=FrontEnd)

    @property
    def mixed(self) -> bool:
        return self.cubes_per_block > 0 and self.vectors_per_block > 0

    def core_ids(self) -> list[CoreId]:
        ids: list[CoreId] = []
        for block in range(self.blocks):
            if self.cubes_per_block:
                ids.append(CoreId(len(ids), CoreKind.AIC, block, block, 0))
            group = block if self.mixed else block // VECTOR_CORES_PER_CUBE
            for sub_block in range(self.vectors_per_block):
                block_idx = block * self.vectors_per_block + sub_block
                ids.append(CoreId(len(ids), CoreKind.AIV, block_idx, group, sub_block))
        return ids
