"""Host-side tiling helpers: pure functions from a shape and a part to a plan."""

from ascendkit.tiling.elementwise import ElementwisePlan, Scenario, plan_elementwise
from ascendkit.tiling.matmul import (
    CubeCore,
    MatmulPlan,
    MatmulTile,
    Traffic,
    cube_core,
    plan_matmul,
)
from ascendkit.tiling.solvers import SOLVER_BLOCK, GetrfPlan, TrsmPlan, plan_getrf, plan_trsm

__all__ = [
    "SOLVER_BLOCK",
    "CubeCore",
    "ElementwisePlan",
    "GetrfPlan",
    "MatmulPlan",
    "MatmulTile",
    "Scenario",
    "Traffic",
    "TrsmPlan",
    "cube_core",
    "plan_elementwise",
    "plan_getrf",
    "plan_matmul",
    "plan_trsm",
]
