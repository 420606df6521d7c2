"""CPU kernels for the work between matrix products, compiled by Numba.

Each does in one pass over the features what takes PyTorch several. They compute in single
precision, whether features are stored in that or in bf16. A layer imports its kernel only when
:func:`tgait.nn.eager.suits_kernels` says so. Numba compiles each on its first use, and keeps it.
"""

LANES = 16
"""Floats that a kernel takes at a time."""
