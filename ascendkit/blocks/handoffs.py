"""Flag pairs that make one pipe of a Vector core wait for another, named by what has happened."""

from ascendkit import asc


@asc.jit
def compute_after_load() -> None:
    """Hold the Vector pipe until the loads so far have arrived in UB."""
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)


@asc.jit
def store_after_compute() -> None:
    """Hold the stores until the vector instructions so far are done."""
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)


@asc.jit
def load_after_store() -> None:
    """Hold the loads until the stores so far have left UB."""
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)


@asc.jit
def store_after_load() -> None:
    """Hold the stores until the loads so far have arrived in UB."""
    asc.set_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)


@asc.jit
def load_after_compute() -> None:
    """Hold the loads until the vector instructions so far are done."""
    asc.set_flag(asc.HardEvent.V_MTE2, 2)
    asc.wait_flag(asc.HardEvent.V_MTE2, 2)


@asc.jit
def compute_after_store() -> None:
    """Hold the Vector pipe until the stores so far have left UB."""
    asc.set_flag(asc.HardEvent.MTE3_V, 2)
    asc.wait_flag(asc.HardEvent.MTE3_V, 2)
