"""Numba kernels of the clustering methods."""
