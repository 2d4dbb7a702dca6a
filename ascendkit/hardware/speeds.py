"""The constants of the cycle model. Times are core cycles, and rates are bytes per core cycle."""

from collections.abc import Mapping
from dataclasses import dataclass

from ascendkit.hardware.architectures import ARCH_2201, ARCH_3510
from ascendkit.hardware.banks import BANKS_2201, BANKS_3510, Banks
from ascendkit.hardware.constants import Constant, assumed, fitted, sourced
from ascendkit.hardware.parts import Part
from ascendkit.hardware.routines import Routine
from ascendkit.hardware.units import Space

LINE_BYTES = 512
"""One request to GM stays within one L2 line."""
SECTOR_BYTES = 128
"""The least that a request moves."""
DATA_CACHE_BYTES = 32 * 1024

_TABLES = "API reference, theoretical performance"
_TESTS = "asc-devkit, tests/perf"
_PLATFORM = "CANN runtime, platform files"
_SAMPLES = "asc-devkit, tuning samples"
_ONE_CORE = f"{_SAMPLES}: the task's time less the core's, in every run on one core"


@dataclass(frozen=True, eq=False)
class Speeds:
    """How fast one architecture is."""

    banks: Banks
    fill_bytes: int
    """What a miss brings into L2, as the programming guide gives it: a line or a sector."""
    vector_pairs_merge: bool
    """Whether the two Vector cores of an AI Core take one turn at a line that both want."""

    launch: Constant
    """From the launch to the start of the first block."""
    block_dispatch: Constant
    """From the start of one block to the start of the next."""
    core_start: Constant
    """A core's prologue, with its instruction cache cold."""
    start_per_core: Constant
    """What each core of the launch adds to every prologue, as all fetch the same lines."""

    issue: Constant
    """Scalar time to prepare and issue a copy or a computation."""
    flag_issue: Constant
    cross_core_latency: Constant
    routines: Mapping[Routine, Constant]

    vector_latency: Constant
    read_write_conflict: Constant
    """What a repeat loses when it writes to a bank that is being read."""
    cube_latency: Constant
    float32_depth: Constant
    """The k of the 16 x 16 x k float32 product that the Cube does in a cycle."""
    load_latency: Constant
    image_load_latency: Constant
    fixpipe_latency: Constant
    local_rates: Mapping[Space, Constant]
    """The rate of a copy between on-core memories, by destination."""

    copy_interval: Constant
    """The least time between the starts of two copies to or from GM on one pipe."""
    burst_gap: Constant
    """What each contiguous run in GM adds to a copy."""
    read_rate: Constant
    write_rate: Constant
    misaligned_l1_rate: Constant
    """The rate into L1 of a row that does not start on a 32-byte boundary in GM."""
    straddle_bytes: Constant
    """What HBM loses when a burst reaches into one more line than an aligned one would."""
    cube_requests: Constant
    vector_requests: Constant
    """The requests to GM that one pipe of a Cube or Vector core can have in flight."""
    request_bytes: Constant
    """The buffer behind each of those. A longer request takes more than one place."""
    l2_latency: Constant
    hbm_latency: Constant
    write_latency: Constant
    l2_line_turn: Constant
    """How long a request keeps other cores' requests from its line."""
    hbm_line_turn: Constant
    """The same for a request that bypasses L2."""

    l2_usable_share: Constant
    """How full L2 gets before it evicts, as its sets do not fill evenly."""
    l2_efficiency: Constant
    hbm_efficiency: Constant
    """The share of the peak bandwidth that reads attain."""
    hbm_write_cost: Constant
    """The time that HBM takes to write a byte, as a multiple of the time to read one."""


def _local_rates(into_l0b: int) -> dict[Space, Constant]:
    rates = {Space.L0A: 256, Space.L0B: into_l0b, Space.L1: 128, Space.UB: 128}
    rates |= {Space.BT: 32, Space.FB: 32}
    return {space: sourced(rate, _TABLES) for space, rate in rates.items()}


SPEEDS_2201 = Speeds(
    banks=BANKS_2201,
    fill_bytes=LINE_BYTES,
    vector_pairs_merge=False,
    launch=sourced(900, _ONE_CORE),
    block_dispatch=fitted(7.11),
    core_start=fitted(1400),
    start_per_core=fitted(166),
    issue=fitted(7.95),
    flag_issue=sourced(1, "API reference: a scalar instruction takes a cycle"),
    cross_core_latency=assumed(200, "about one write to L2"),
    routines={
        Routine.ELEMENT_ACCESS: fitted(11.3),
        Routine.MATMUL_SETUP: fitted(2120),
        Routine.MATMUL_BLOCK: fitted(968),
        Routine.MATMUL_STEP: fitted(280),
        Routine.MATMUL_CONSTANT_STEP: fitted(106),
        Routine.MATMUL_LOAD: fitted(57.9),
        Routine.MESSAGE_SETUP: fitted(200),
        Routine.MESSAGE_SEND: fitted(308),
        Routine.MESSAGE_SERVE: fitted(51.2),
    },
    vector_latency=fitted(25.6),
    read_write_conflict=fitted(0.813),
    cube_latency=fitted(62.8),
    float32_depth=sourced(4, _TABLES),
    load_latency=sourced(28, _TESTS),
    image_load_latency=sourced(50, _TESTS),
    fixpipe_latency=sourced(20, _TESTS),
    local_rates=_local_rates(into_l0b=128),
    copy_interval=fitted(22),
    burst_gap=fitted(1.48),
    read_rate=sourced(110, _PLATFORM),
    write_rate=sourced(86, _PLATFORM),
    misaligned_l1_rate=fitted(14.5),
    straddle_bytes=fitted(512),
    cube_requests=fitted(61.9),
    vector_requests=fitted(43.3),
    request_bytes=fitted(347),
    l2_latency=fitted(230),
    hbm_latency=fitted(525),
    write_latency=fitted(207),
    l2_line_turn=fitted(0.446),
    hbm_line_turn=fitted(0.422),
    l2_usable_share=fitted(0.862),
    l2_efficiency=sourced(0.65, _SAMPLES),
    hbm_efficiency=fitted(0.792),
    hbm_write_cost=fitted(1.36),
)

# A constant that is taken from 2201 is one constant to the fit.
SPEEDS_3510 = Speeds(
    banks=BANKS_3510,
    fill_bytes=SECTOR_BYTES,
    vector_pairs_merge=True,
    launch=sourced(1300, _ONE_CORE),
    block_dispatch=fitted(4.62),
    core_start=fitted(1400),
    start_per_core=fitted(7.03),
    issue=fitted(10.3),
    flag_issue=SPEEDS_2201.flag_issue,
    cross_core_latency=SPEEDS_2201.cross_core_latency,
    routines={
        **SPEEDS_2201.routines,
        Routine.ELEMENT_ACCESS: fitted(9.99),
        Routine.MATMUL_STEP: fitted(186),
        Routine.MATMUL_CONSTANT_STEP: fitted(70.3),
        Routine.MATMUL_LOAD: fitted(94.9),
    },
    vector_latency=fitted(26.8),
    read_write_conflict=fitted(0.728),
    cube_latency=fitted(89.3),
    float32_depth=sourced(1, _TABLES),
    load_latency=sourced(30, _TESTS),
    image_load_latency=sourced(50, _TESTS),
    fixpipe_latency=sourced(26, _TESTS),
    local_rates=_local_rates(into_l0b=256),
    copy_interval=fitted(39.4),
    burst_gap=fitted(0.179),
    read_rate=sourced(100, _PLATFORM),
    write_rate=assumed(86, "as stated for 2201"),
    misaligned_l1_rate=assumed(100, "no slower than an aligned copy, like the copy into UB"),
    straddle_bytes=fitted(52.6),
    cube_requests=fitted(136),
    vector_requests=fitted(83.9),
    request_bytes=SPEEDS_2201.request_bytes,
    l2_latency=fitted(330),
    hbm_latency=fitted(659),
    write_latency=fitted(413),
    l2_line_turn=fitted(0.142),
    hbm_line_turn=fitted(0.279),
    l2_usable_share=fitted(0.889),
    l2_efficiency=sourced(1, _SAMPLES),
    hbm_efficiency=fitted(1),
    hbm_write_cost=fitted(1.3),
)

_SPEEDS = {ARCH_2201.name: SPEEDS_2201, ARCH_3510.name: SPEEDS_3510}


def speeds_of(part: Part) -> Speeds:
    return _SPEEDS[part.architecture.name]
