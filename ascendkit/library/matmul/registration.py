"""register_matmul, at which the cores of a mixed kernel part ways."""

from typing import Any

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.declarations import Api
from ascendkit.isa.kernel_types import LeaveKernel, MatmulMode
from ascendkit.isa.memory.pools import TPipe
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.links import Link, RemoteLink
from ascendkit.library.matmul.matmul import Matmul
from ascendkit.library.matmul.server import Server
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.sharing import check_sharing
from ascendkit.library.matmul.types import TCubeTiling

_REGISTER = Api(
    "adv.register_matmul",
    "matmul/register_matmul",
    pipes=(Pipe.S,),
    constraints=(
        *(rules.POSITIONS, rules.ONE_REGISTRATION, rules.VALID_TILING, rules.TILING_FITS),
        *(rules.SHARE_MIXED, rules.SHARE_TEMPLATE, rules.SHARE_ALL_OBJECTS),
    ),
)


class _Registered:
    link: Link | None = None


@_REGISTER
def register_matmul(
    pipe: TPipe,
    workspace: GlobalAddress,
    matmul: Matmul,
    tiling: TCubeTiling | None = None,
    *more: Matmul | TCubeTiling,
) -> None:
    """Make a Matmul object ready for use. Without a `tiling`, call its `init` next.

    In a mixed kernel the Cube core stays here to serve its Vector cores, and runs nothing after
    this call. `workspace` is then the GM through which data passes between UB and the Cube.

    Further objects, each optionally followed by its tiling, may come after `tiling`. Ascend C
    allows that too, but pyasc does not.
    """
    core = _REGISTER.enter()
    if not isinstance(pipe, TPipe) or not isinstance(workspace, GlobalAddress):
        raise TypeError("register_matmul takes a TPipe, then an array argument as its workspace")
    tilings = _pair_up(matmul, tiling, *more)
    spec, registered = core.launch.spec, core.state(_Registered)
    served = not core.state(MatmulMode).cube_only and spec.vectors_per_block > 0
    if not spec.cubes_per_block:
        rules.POSITIONS.stop(core, "the kernel has no Cube core")
    if served and registered.link is not None:
        rules.ONE_REGISTRATION.stop(core, "this is a second call")
    if served and len(tilings) > rules.MOST_OBJECTS:
        rules.ONE_REGISTRATION.stop(core, f"there are {len(tilings)} objects")
    lockstep = check_sharing(core, [each._declared for each in tilings], served)
    if served and core.kind is CoreKind.AIC:
        server = Server(core, lockstep)
        for _ in filter(None, tilings.values()):
            server.set_up()
        server.run()
        raise LeaveKernel
    link = registered.link or (RemoteLink(core, workspace, lockstep) if served else Link(core))
    registered.link = link
    for number, (each, its_tiling) in enumerate(tilings.items()):
        each._connect(link, number, its_tiling)
        if its_tiling is not None and not served:
            link.post(Session.set_up)


def _pair_up(*arguments: Any) -> dict[Matmul, TCubeTiling | None]:
    tilings: dict[Matmul, TCubeTiling | None] = {}
    for before, argument in zip((None, *arguments), arguments, strict=False):
        if isinstance(argument, Matmul):
            tilings[argument] = None
        elif isinstance(before, Matmul) and isinstance(argument, TCubeTiling | None):
            tilings[before] = argument
        else:
            raise TypeError(
                "register_matmul takes a Matmul and its TCubeTiling, not a "
                f"{type(argument).__name__} in this place"
            )
    return tilings
