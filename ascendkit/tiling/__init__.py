"""On the host: plans from a shape and a part, the solvers' task graphs, and tuning."""

from ascendkit.tiling.cube_memories import CubeCore, cube_core
from ascendkit.tiling.elementwise import ElementwisePlan, Scenario, plan_elementwise
from ascendkit.tiling.matmul import (
    MatmulPlan,
    MatmulTile,
    Traffic,
    plan_matmul,
)
from ascendkit.tiling.solvers import (
    PANEL_GROUP,
    SOLVER_BLOCK,
    GetrfPlan,
    TrsmPlan,
    plan_getrf,
    plan_trsm,
)
from ascendkit.tiling.spmm import SpmmPlan, plan_spmm
from ascendkit.tiling.task_graphs import (
    ScheduleBounds,
    Task,
    getrf_graph,
    schedule_bounds,
    trsm_graph,
)
from ascendkit.tiling.tuning import Ranking, Trial, tune

__all__ = [
    "PANEL_GROUP",
    "SOLVER_BLOCK",
    "CubeCore",
    "ElementwisePlan",
    "GetrfPlan",
    "MatmulPlan",
    "MatmulTile",
    "Ranking",
    "Scenario",
    "ScheduleBounds",
    "SpmmPlan",
    "Task",
    "Traffic",
    "Trial",
    "TrsmPlan",
    "cube_core",
    "getrf_graph",
    "plan_elementwise",
    "plan_getrf",
    "plan_matmul",
    "plan_spmm",
    "plan_trsm",
    "schedule_bounds",
    "trsm_graph",
    "tune",
]
