"""Kernels that issue the instructions of the vendor's samples, in the same order."""
