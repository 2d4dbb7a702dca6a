"""Sizes in whole units. Code that runs for each instruction spells these out, to save a call."""


def ceil_div(size: int, unit: int) -> int:
    return -(-size // unit)


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
