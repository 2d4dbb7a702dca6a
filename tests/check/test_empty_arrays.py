"""Finding the `empty` array that holds some host bytes."""

import gc

import ascendkit
from ascendkit.machine.unwritten import unwritten_at


def test_an_array_is_found_while_the_collector_frees_others():
    usual = gc.get_threshold()
    try:
        gc.set_threshold(0)
        cycle = [ascendkit.empty(1) for _ in range(5000)]
        cycle.append(cycle)
        kept = ascendkit.empty(8)
        address = kept[2:].ctypes.data
        del cycle
        gc.set_threshold(gc.get_count()[0] + 100)  # Due once the search is under way.
        found = unwritten_at(address, 4)
    finally:
        gc.set_threshold(*usual)
    assert (found.allocation.size, found.start) == (32, 8)
