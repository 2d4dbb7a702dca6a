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
_AS_2201 = "as fitted for 2201"


@dataclass(frozen=True, eq=False)
class Speeds:
    """How fast one architecture is."""

    banks: Banks

    launch: Constant
    """From the launch to the start of the first block."""
    block_dispatch: Constant
    """From the start of one block to the start of the next."""
    core_start: Constant
    """A core's prologue, with its instruction cache cold."""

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
    """The rate into L1 when the rows in GM do not start on 32-byte boundaries."""
    cube_requests: Constant
    vector_requests: Constant
    """The requests to GM that one pipe of a Cube or Vector core can have in flight."""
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
    launch=fitted(1400),
    block_dispatch=fitted(16.7),
    core_start=fitted(2820),
    issue=fitted(5.58),
    flag_issue=sourced(1, "API reference: a scalar instruction takes a cycle"),
    cross_core_latency=assumed(200, "about one write to L2"),
    routines={
        Routine.ELEMENT_ACCESS: fitted(11.3),
        Routine.MATMUL_SETUP: fitted(4770),
        Routine.MATMUL_BLOCK: fitted(768),
        Routine.MATMUL_STEP: fitted(188),
        Routine.MATMUL_CONSTANT_STEP: fitted(101),
        Routine.MATMUL_LOAD: fitted(99.3),
        Routine.MESSAGE_SETUP: fitted(748),
        Routine.MESSAGE_SEND: fitted(267),
        Routine.MESSAGE_SERVE: fitted(47.5),
    },
    vector_latency=fitted(25.6),
    read_write_conflict=fitted(0.815),
    cube_latency=fitted(65.8),
    float32_depth=sourced(4, _TABLES),
    load_latency=sourced(28, _TESTS),
    image_load_latency=sourced(50, _TESTS),
    fixpipe_latency=sourced(20, _TESTS),
    local_rates=_local_rates(into_l0b=128),
    copy_interval=fitted(20.8),
    burst_gap=fitted(2.02),
    read_rate=sourced(110, _PLATFORM),
    write_rate=sourced(86, _PLATFORM),
    misaligned_l1_rate=fitted(14.8),
    cube_requests=fitted(97.2),
    vector_requests=fitted(44.4),
    l2_latency=fitted(272),
    hbm_latency=fitted(539),
    write_latency=fitted(195),
    l2_line_turn=fitted(0.37),
    hbm_line_turn=fitted(0.42),
    l2_usable_share=fitted(0.831),
    l2_efficiency=sourced(0.65, _SAMPLES),
    hbm_efficiency=fitted(0.803),
    hbm_write_cost=fitted(1.41),
)

SPEEDS_3510 = Speeds(
    banks=BANKS_3510,
    launch=fitted(1190),
    block_dispatch=fitted(5.88),
    core_start=fitted(895),
    issue=fitted(10.3),
    flag_issue=SPEEDS_2201.flag_issue,
    cross_core_latency=SPEEDS_2201.cross_core_latency,
    routines={
        **{routine: assumed(cycles, _AS_2201) for routine, cycles in SPEEDS_2201.routines.items()},
        Routine.ELEMENT_ACCESS: fitted(9.99),
        Routine.MATMUL_STEP: fitted(152),
        Routine.MATMUL_CONSTANT_STEP: fitted(68.4),
        Routine.MATMUL_LOAD: fitted(118),
    },
    vector_latency=fitted(30.2),
    read_write_conflict=fitted(0.812),
    cube_latency=fitted(90.4),
    float32_depth=sourced(1, _TABLES),
    load_latency=sourced(30, _TESTS),
    image_load_latency=sourced(50, _TESTS),
    fixpipe_latency=sourced(26, _TESTS),
    local_rates=_local_rates(into_l0b=256),
    copy_interval=assumed(SPEEDS_2201.copy_interval, _AS_2201),
    burst_gap=fitted(0.229),
    read_rate=sourced(100, _PLATFORM),
    write_rate=assumed(86, "as stated for 2201"),
    misaligned_l1_rate=assumed(100, "no slower than an aligned copy, like the copy into UB"),
    cube_requests=fitted(127),
    vector_requests=assumed(100, "enough to fill HBM with 128-byte bursts, as was measured"),
    l2_latency=fitted(317),
    hbm_latency=fitted(639),
    write_latency=fitted(688),
    l2_line_turn=fitted(0.149),
    hbm_line_turn=fitted(0.289),
    l2_usable_share=fitted(0.903),
    l2_efficiency=sourced(1, _SAMPLES),
    hbm_efficiency=fitted(1.01),
    hbm_write_cost=fitted(1.37),
)

_SPEEDS = {ARCH_2201.name: SPEEDS_2201, ARCH_3510.name: SPEEDS_3510}


def speeds_of(part: Part) -> Speeds:
    return _SPEEDS[part.architecture.name]
