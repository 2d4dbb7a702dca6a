"""Registration, at which the cores of a mixed kernel part ways."""

from collections.abc import Mapping

from ascendkit.hardware.units import CoreKind, Pipe
from ascendkit.isa.declarations import Api
from ascendkit.isa.kernel_types import MatmulMode
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.isa.sync.cross_core import ids_set_by
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.links import DualLink, Link, RemoteLink
from ascendkit.library.matmul.matmul import MatmulObject
from ascendkit.library.matmul.methods import TILING_RULES
from ascendkit.library.matmul.planning import is_constant
from ascendkit.library.matmul.server import Server
from ascendkit.library.matmul.service import Session
from ascendkit.library.matmul.sharing import check_sharing
from ascendkit.library.matmul.types import TCubeTiling
from ascendkit.library.matmul.workspace import Workspace
from ascendkit.machine.core import Core

REGISTER = Api(
    "adv.register_matmul",
    "matmul/register_matmul",
    pipes=(Pipe.S,),
    constraints=(
        *(rules.POSITIONS, rules.ONE_REGISTRATION, rules.ON_THE_CUBE, *TILING_RULES),
        rules.FREE_FLAG_IDS,
        *(rules.SHARE_MIXED, rules.SHARE_TEMPLATE, rules.SHARE_ALL_OBJECTS),
    ),
    decided_by="impl/adv_api/detail/kfc/kfc_register_obj.h",
)

Tilings = Mapping[MatmulObject, TCubeTiling | None]


class _Links:
    direct: Link | None = None
    between_cores: Link | None = None


def register(
    core: Core, tilings: Tilings, workspace: GlobalAddress | None, most: int | None = None
) -> bool:
    """Connect the objects. False for the Cube core that has served its Vector cores meanwhile.

    At most `most` bytes of `workspace` are used.
    """
    spec, objects = core.launch.spec, [each._declared for each in tilings]
    if not spec.cubes_per_block:
        rules.POSITIONS.stop(core, "the kernel has no Cube core")
    links = core.state(_Links)
    if all(declared.cube_only for declared in objects) or not spec.vectors_per_block:
        links.direct = links.direct or Link(core, idle=core.kind is CoreKind.AIV)
        _connect(links.direct, tilings)
        return True
    if links.between_cores is not None:
        rules.ONE_REGISTRATION.stop(core, "this is a second call")
    if len(objects) > rules.MOST_OBJECTS:
        rules.ONE_REGISTRATION.stop(core, f"there are {len(objects)} objects")
    if len({declared.config.is_a2b2_shared for declared in objects}) > 1:
        rules.DOCUMENTED_USE.broken(core, "is_a2b2_shared must be the same on every object")
    direct = any(declared.is_direct(core) for declared in objects)
    if not direct:
        _reserve_flag_ids(core, 2 * len(objects))
    dual = [declared.config.enable_mix_dual_master for declared in objects]
    if any(dual):
        paired = spec.vectors_per_block == 1 or all(all(each.shared) for each in objects)
        if not (all(dual) and paired):
            rules.SUPPORTED_MODE.stop(
                core,
                "enable_mix_dual_master must be on every object, and with two Vector cores needs "
                "IBShare on A and B",
            )
        links.between_cores = DualLink(core, direct)
        _connect(links.between_cores, tilings)
        return True
    lockstep = check_sharing(core, objects)
    if core.kind is CoreKind.AIV:
        link = RemoteLink(core, Workspace(core, workspace, most), lockstep, direct)
        links.between_cores = link
        core.state(MatmulMode).relay = link.relay
        _connect(link, tilings)
        return True
    server = Server(core, lockstep)
    links.between_cores = Link(core, idle=True)
    _connect(links.between_cores, tilings)
    for each, tiling in tilings.items():
        if tiling is not None or is_constant(each._declared):
            server.set_up()
    server.run()
    return False


def _reserve_flag_ids(core: Core, count: int) -> None:
    """When the core ends, report any of the first `count` ids that the kernel has set itself."""
    site = core.site

    def check() -> None:
        if taken := [flag_id for flag_id in ids_set_by(core) if flag_id < count]:
            core.site, core.api = site, REGISTER
            rules.FREE_FLAG_IDS.broken(core, f"the kernel also sets flag {taken[0]}")

    core.at_exit.append(check)


def _connect(link: Link, tilings: Tilings) -> None:
    for each, tiling in tilings.items():
        each._connect(link, tiling)
        if each._has_tiling and not link.remote:
            link.post(Session.set_up)
