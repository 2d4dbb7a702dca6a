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

__all__ = [
    "CubeCore",
    "ElementwisePlan",
    "MatmulPlan",
    "MatmulTile",
    "Scenario",
    "Traffic",
    "cube_core",
    "plan_elementwise",
    "plan_matmul",
]
