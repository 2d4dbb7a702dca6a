"""The Matmul API, built from the Cube's basic instructions.

A `Matmul` object has `settings`, which describe `products`, and a runner (`running`), which passes
those over a `link` to a Cube core. There a `service` computes them on an `engine`. In a mixed
kernel the link carries messages to a `server`. `methods` declares the calls of both languages.
"""
