"""The solvers' task graphs, drawn from `ascendkit.tiling`."""

import networkx as nx

from ascendkit.tiling import SOLVER_BLOCK, getrf_graph, plan_getrf, plan_trsm, trsm_graph
from tools.figures.svg import BLUE, GREEN, arrow, box, save, text

_LEFT, _WIDTH, _HEIGHT, _COLUMN, _ROW = 56, 46, 32, 58, 58
_ROWS = {"near update": 1, "far update": 2}


def draw(name: str, title: str, graph: nx.DiGraph) -> None:
    """Each task stands one column to the right of its last input."""
    corners = {
        task: (_LEFT + column * _COLUMN, 6 + _ROWS.get(task.kind, 0) * _ROW)
        for column, tasks in enumerate(nx.topological_generations(graph))
        for task in tasks
    }
    shapes = [text(0, 26, "Vector", bold=True), text(0, 26 + 1.5 * _ROW, "Cube", bold=True)]
    for source, target in graph.edges:
        (x1, y1), (x2, y2) = corners[source], corners[target]
        if y1 == y2:
            shapes.append(arrow(x1 + _WIDTH, y1 + _HEIGHT / 2, x2, y2 + _HEIGHT / 2))
        else:
            start, end = y1 + _HEIGHT * (y2 > y1), y2 + _HEIGHT * (y2 < y1)
            shapes.append(arrow(x1 + _WIDTH - 2, start, x2 + 2, end))
    for task, unit in graph.nodes(data="unit"):
        colour = GREEN if unit == "Vector" else BLUE
        shapes.append(box(*corners[task], _WIDTH, _HEIGHT, colour, task.kind.split()[0], task.step))
    right = max(x for x, _ in corners.values()) + _COLUMN
    save(name, title, right, 12 + 2 * _ROW + _HEIGHT, shapes)


def main() -> None:
    draw("trsm_graph.svg", "The tasks of TRSM", trsm_graph(plan_trsm(5 * SOLVER_BLOCK, 1)))
    n = 3 * SOLVER_BLOCK
    draw("getrf_graph.svg", "The tasks of GETRF", getrf_graph(plan_getrf(n, 2 * n)))
