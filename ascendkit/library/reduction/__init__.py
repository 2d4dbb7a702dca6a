"""Reductions and running sums along one axis of a matrix."""
