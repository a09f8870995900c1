"""The trained networks, run from plain arrays in NumPy and numba."""
