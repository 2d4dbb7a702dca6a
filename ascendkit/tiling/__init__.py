"""Host-side tiling helpers: pure functions from a shape and a part to a plan."""

from ascendkit.tiling.elementwise import ElementwisePlan, Scenario, plan_elementwise

__all__ = ["ElementwisePlan", "Scenario", "plan_elementwise"]
