"""Numba kernels on plain arrays: the ball, the players, and who gets there first."""
