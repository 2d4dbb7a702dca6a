"""Which published timings the fit may see. The rule was fixed before anything was fitted."""


def is_held_out(row: int) -> bool:
    """Every third row of the collected timings, counting from 1, whether or not it is rebuilt."""
    return row % 3 == 0
