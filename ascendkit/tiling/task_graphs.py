"""TRSM and GETRF as task graphs, and what a graph says about any schedule of it.

A node is a `Task`, with the attributes "unit" and "us". It runs on all the cores of its unit at
once, for at least that long. An edge is a dependence through data. The nodes are in the order
in which the kernels issue them.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from ascendkit.tiling.solver_costs import SolverCosts
from ascendkit.tiling.solvers import SOLVER_BLOCK, GetrfPlan, TrsmPlan

if TYPE_CHECKING:
    import networkx as nx

Kind = Literal["panel", "swap", "solve", "near update", "far update"]
_UNITS: dict[Kind, str] = {
    "panel": "Vector",
    "swap": "Vector",
    "solve": "Vector",
    "near update": "Cube",
    "far update": "Cube",
}


class Task(NamedTuple):
    """One phase of one step. The next step needs a near update at once, and a far one later."""

    kind: Kind
    step: int
    tile: int = 0
    """In TRSM, which of an AI Core's tiles of right-hand sides it belongs to."""


@dataclass(frozen=True)
class ScheduleBounds:
    """A task graph's limits and the lengths of its two schedules, in microseconds."""

    work: dict[str, float]
    """The sum of the tasks of "Vector", and of "Cube"."""
    critical_path: float
    overlap: float
    """When each unit takes its tasks in order, as soon as their inputs are ready."""
    serial: float
    """When one task runs at a time."""

    @property
    def lower_bound(self) -> float:
        """No schedule is shorter than this."""
        return max(self.critical_path, *self.work.values())


def trsm_graph(plan: TrsmPlan) -> "nx.DiGraph":
    """The tasks of the AI Core with the widest strip, in a forward solve with a full diagonal."""
    graph, costs = _new_graph(), SolverCosts(plan.part)
    strip, tile_n = min(plan.strip, plan.count), plan.update.tile_n
    for tile, first in enumerate(range(0, strip, tile_n)):
        width = min(strip - first, tile_n)
        for step, row in enumerate(range(0, plan.order, SOLVER_BLOCK)):
            size = min(plan.order - row, SOLVER_BLOCK)
            far, near = Task("far update", step, tile), Task("near update", step, tile)
            if step > 1:
                cost = costs.product(size * width * (row - SOLVER_BLOCK), cores=1)
                _add(graph, far, cost, Task("solve", step - 2, tile))
            if step > 0:
                cost = costs.product(size * width * SOLVER_BLOCK, cores=1)
                _add(graph, near, cost, far, Task("solve", step - 1, tile))
            cost = costs.substitution(size, width, cores=1, divides=True)
            _add(graph, Task("solve", step, tile), cost, near)
    return graph


def getrf_graph(plan: GetrfPlan) -> "nx.DiGraph":
    """The tasks of a factorisation. A near update is that of the next panel's columns."""
    graph, costs = _new_graph(), SolverCosts(plan.part)
    for step, (offset, width, near, far) in enumerate(plan.steps):
        panel, swap, solve = Task("panel", step), Task("swap", step), Task("solve", step)
        _add(graph, panel, costs.panel(plan.m - offset, width), Task("near update", step - 1))
        if plan.n > width:
            cost = costs.swaps(width, plan.n, plan.cores)
            _add(graph, swap, cost, panel, Task("far update", step - 1))
            cost = costs.substitution(width, plan.n - offset - width, plan.cores, divides=False)
            _add(graph, solve, cost, swap)
        for task, product in (Task("near update", step), near), (Task("far update", step), far):
            if product:
                cost = costs.product(product.m * product.n * product.k, plan.cores)
                _add(graph, task, cost, solve)
    return graph


def schedule_bounds(graph: "nx.DiGraph") -> ScheduleBounds:
    """The work of each unit, the critical path, and the lengths of both schedules."""
    queued = graph.copy()
    work = {}
    for unit in ("Vector", "Cube"):
        tasks = [task for task, its_unit in graph.nodes(data="unit") if its_unit == unit]
        queued.add_edges_from(pairwise(tasks))
        work[unit] = sum(graph.nodes[task]["us"] for task in tasks)
    return ScheduleBounds(work, _longest_path(graph), _longest_path(queued), sum(work.values()))


def _new_graph() -> "nx.DiGraph":
    # Importing networkx takes longer than most kernels run, and only these graphs need it.
    import networkx as nx

    return nx.DiGraph()


def _add(graph: "nx.DiGraph", task: Task, us: float, *inputs: Task) -> None:
    """Add a task after those of its inputs that exist."""
    graph.add_node(task, unit=_UNITS[task.kind], us=us)
    graph.add_edges_from((earlier, task) for earlier in inputs if earlier in graph)


def _longest_path(graph: "nx.DiGraph") -> float:
    ends: dict[Task, float] = {}
    for task, us in graph.nodes(data="us"):
        ends[task] = us + max((ends[earlier] for earlier in graph.predecessors(task)), default=0)
    return max(ends.values())
