"""Turns kernels into Ascend C text by handing them to the vendor's own translator, pyasc."""
