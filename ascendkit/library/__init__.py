"""The high-level APIs, built from the instruction set, each beside its host tiling."""
