"""The Matmul API, built from the Cube's basic instructions.

A `Matmul` object describes products (`products`) and passes them over a `link` to a Cube core,
where a `service` runs them on an `engine`. In a mixed kernel the link carries messages to a
`server`.
"""
