"""The Matmul API's tiling, on the host."""
