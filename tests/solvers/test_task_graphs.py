"""The graphs state the algorithms' dependences, and the docs' theorems hold on them."""

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import lapack, solve_triangular

from ascendkit.tiling import SOLVER_BLOCK as B
from ascendkit.tiling import getrf_graph, plan_getrf, plan_trsm, schedule_bounds, trsm_graph

SEEDS = range(8)


def shuffled(graph, seed):
    """The tasks in a random order that the edges allow."""
    ranks = dict(zip(graph, np.random.default_rng(seed).random(len(graph)), strict=True))
    return nx.lexicographical_topological_sort(graph, ranks.get)


def with_costs(graph, cost):
    nx.set_node_attributes(graph, {task: cost(task) for task in graph}, "us")
    return graph


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_that_the_trsm_graph_allows_solves_the_system(seed):
    n = 300
    random = np.random.default_rng(0)
    t, b = np.tril(random.random((n, n))) + n * np.eye(n), random.random((n, 2))
    x = b.copy()
    for kind, step, _ in shuffled(trsm_graph(plan_trsm(n, 2)), seed):
        rows = slice(step * B, (step + 1) * B)
        if kind == "solve":
            x[rows] = solve_triangular(t[rows, rows], x[rows], lower=True)
        else:
            near = (step - 1) * B
            solved = slice(near, near + B) if kind == "near update" else slice(near)
            x[rows] -= t[rows, solved] @ x[solved]
    np.testing.assert_allclose(t @ x, b)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", [(260, 260), (270, 150), (140, 300)], ids=str)
def test_any_order_that_the_getrf_graph_allows_factors_the_matrix(shape, seed):
    a = np.random.default_rng(0).standard_normal(shape)
    expected, plan, pivots = lapack.dgetrf(a)[0], plan_getrf(*shape), {}
    steps = plan.steps
    for kind, step, _ in shuffled(getrf_graph(plan), seed):
        first, width, near, _ = steps[step]
        end = first + width
        panel = slice(first, end)
        if kind == "panel":
            a[first:, panel], pivots[step], _ = lapack.dgetrf(a[first:, panel])
        elif kind == "swap":
            for outside in (slice(first), slice(end, None)):
                for row, pivot in enumerate(pivots[step] + first, first):
                    a[[row, pivot], outside] = a[[pivot, row], outside]
        elif kind == "solve":
            a[panel, end:] = np.linalg.solve(
                np.tril(a[panel, panel], -1) + np.eye(width), a[panel, end:]
            )
        else:
            columns = (
                slice(end, end + near.n) if kind == "near update" else slice(end + near.n, None)
            )
            a[end:, columns] -= a[end:, panel] @ a[panel, columns]
    np.testing.assert_allclose(a, expected, atol=1e-9)


@pytest.mark.parametrize("steps", [1, 2, 5, 64])
@pytest.mark.parametrize("solve", [0.01, 1, 2.5, 20, 31.5, 500])
def test_trsm_is_within_five_quarters_of_the_lower_bound(steps, solve):
    def cost(task):
        return {"solve": solve, "near update": 1, "far update": task.step - 1}[task.kind]

    bounds = schedule_bounds(with_costs(trsm_graph(plan_trsm(steps * B, 1)), cost))
    stalls = sum(max(step - 1 - solve, 0) for step in range(steps))
    assert bounds.overlap == pytest.approx(steps * solve + steps - 1 + stalls)
    assert bounds.lower_bound <= bounds.overlap * (1 + 1e-12)
    assert bounds.overlap <= (5 / 4 + 2 / steps) * bounds.lower_bound


@pytest.mark.parametrize("seed", SEEDS)
def test_getrf_exceeds_its_critical_path_by_at_most_the_near_updates(seed):
    random = np.random.default_rng(seed)
    graph = with_costs(getrf_graph(plan_getrf(900, 900)), lambda _: int(random.integers(1, 99)))
    bounds = schedule_bounds(graph)
    near = sum(us for task, us in graph.nodes(data="us") if task.kind == "near update")
    assert bounds.lower_bound <= bounds.overlap <= bounds.critical_path + near
    assert bounds.overlap < bounds.serial == sum(bounds.work.values())


def test_the_cubes_work_is_every_multiply_add_at_its_peak_rate():
    bounds = schedule_bounds(trsm_graph(plan_trsm(128, 16, "910B3")))
    assert bounds.work["Cube"] == pytest.approx(64 * 64 * 16 / 1024 / 1800)
