"""The Scalar unit's values, functions, caches and printing."""
