"""Published timings, rebuilt as kernels, to fit the cycle model and to measure its error."""
