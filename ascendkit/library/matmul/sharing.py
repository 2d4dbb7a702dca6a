"""IBShare: the rules under which two Vector cores use one L1 copy of an operand."""

from collections.abc import Hashable, Sequence

from ascendkit.hardware.parts import VECTOR_CORES_PER_CUBE
from ascendkit.isa.declarations import Api
from ascendkit.isa.enums import TPosition
from ascendkit.library.matmul import rules
from ascendkit.library.matmul.declaration import Declaration
from ascendkit.library.matmul.products import Product
from ascendkit.machine.core import Core
from ascendkit.machine.findings import Site


def check_sharing(core: Core, objects: Sequence[Declaration]) -> bool:
    """Check the objects that a server is to have. True if they share both A and B."""
    for declared in objects:
        matrices = {"A": declared.a, "B": declared.b, "C": declared.c, "the bias": declared.bias}
        for role, matrix in matrices.items():
            if matrix is None or not matrix.ib_share:
                continue
            if role not in ("A", "B") or matrix.position is not TPosition.GM:
                rules.SHARE_MIXED.stop(core, f"{role}, in {matrix.position.name}, has ib_share")
            if core.launch.spec.vectors_per_block != VECTOR_CORES_PER_CUBE:
                rules.SHARE_MIXED.stop(core, f"{role} has ib_share, but no second Vector core")
        if sum(declared.shared) == 1 and not declared.config.do_ib_share_norm:
            rules.SHARE_TEMPLATE.broken(core, "the config has another template")
    both = [all(declared.shared) for declared in objects]
    if any(both) and not all(both):
        rules.SHARE_ALL_OBJECTS.stop(core, f"{sum(both)} of {len(both)} objects share both")
    return all(both)


class Pairing:
    """Matches the products that the two Vector cores of one AI Core start on one object."""

    def __init__(self) -> None:
        self._counts = [0] * VECTOR_CORES_PER_CUBE
        self._finished: dict[str, int] = {}
        self._unmatched: dict[int, tuple[tuple[Hashable, ...] | None, Site, Api]] = {}

    @classmethod
    def of(cls, core: Core, number: int) -> "Pairing":
        pairing = core.launch.shared.setdefault(("IBShare", core.id.group, number), cls())
        assert isinstance(pairing, cls)
        core.at_exit.append(lambda: pairing._finish(core))
        return pairing

    def turn(self, core: Core) -> int:
        """How many products this core has started."""
        return self._counts[core.id.sub_block_idx]

    def start(self, core: Core, product: Product | None) -> None:
        """Count a product, or with None a fake one, and compare it with the other core's."""
        turn, mine = self.turn(core), _shared_parts(product) if product else None
        self._counts[core.id.sub_block_idx] += 1
        if turn not in self._unmatched:
            self._unmatched[turn] = (mine, core.site, core.api)
            self._expect_partner(core)
            return
        theirs, _, _ = self._unmatched.pop(turn)
        for role, one, other in zip("AB", mine or (), theirs or (), strict=False):
            if one != other:
                rules.SHARE_SAME.broken(core, f"the two cores' {role} differ in product {turn + 1}")

    def _finish(self, core: Core) -> None:
        self._finished[core.id.name] = self.turn(core)
        self._expect_partner(core)

    def _expect_partner(self, core: Core) -> None:
        for name, count in self._finished.items():
            if count in self._unmatched:
                _, core.site, core.api = self._unmatched[count]
                rules.SHARE_PAIRED.stop(core, f"{name} ends without starting product {count + 1}")


def _shared_parts(product: Product) -> tuple[Hashable, ...]:
    m, n, k = product.shape
    parts = (product.a.identity, m, k), (product.b.identity, n, k)
    return tuple(part if on else None for part, on in zip(parts, product.shared, strict=True))
