"""The one path by which a front end launches a kernel."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from ascendkit.device import current_device
from ascendkit.isa.host_arrays import describe_argument
from ascendkit.isa.kernel_types import CORES_PER_BLOCK, KernelType, LeaveKernel, part_for
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site
from ascendkit.machine.front_end import FrontEnd
from ascendkit.machine.launch import rare_collections
from ascendkit.machine.launch_spec import LaunchSpec
from ascendkit.machine.memory import Buffer
from ascendkit.report.launch import LaunchReport


def launch(
    front_end: FrontEnd,
    kernel: str,
    site: Site,
    kernel_type: KernelType,
    blocks: int,
    arguments: Iterable[Buffer],
    body: Callable[[Core], None],
    *,
    auto_sync: bool = True,
    insert_sync: bool = False,
    given: Mapping[str, object] | None = None,
) -> LaunchReport:
    """Run `body` on each core of `blocks` blocks, on the current device.

    `given` are the arguments as the host gave them, for the report. It otherwise shows the buffers.
    """
    device = current_device()
    cubes, vectors = CORES_PER_BLOCK[kernel_type]
    buffers = tuple(arguments)
    if given is None:
        shown = [
            (each.name.removeprefix("argument "), f"{each.end - each.start:,} bytes")
            for each in buffers
        ]
    else:
        shown = [(name, describe_argument(value)) for name, value in given.items()]
    spec = LaunchSpec(
        kernel=kernel,
        site=site,
        part=part_for(kernel, kernel_type, blocks, device.part, device._larger_part),
        blocks=blocks,
        cubes_per_block=cubes,
        vectors_per_block=vectors,
        arguments=buffers,
        shown_arguments=tuple(shown),
        signals_between_cores=kernel_type.name.startswith("MIX"),
        auto_sync=auto_sync,
        insert_sync=insert_sync,
        front_end=front_end,
    )

    def run_core(core: Core) -> None:
        with suppress(LeaveKernel):
            body(core)

    with rare_collections():
        return device._launch(spec, run_core)
