"""Squares a field without aliasing, by the 3/2 rule, and then again with fewer bits between the ranks.

mpirun -n 2 python examples/dealias.py
"""

import numpy as np
from mpi4py import MPI

import weftfft


def error_of_square(plan: weftfft.Plan) -> float:
    """Of a wave's square, whose frequency of 60 would appear as -4 on a grid of 64 points."""
    kz, ky, kx = (np.rint(96 * f) for f in plan.frequencies())
    wave = ((abs(kz) == 30) & (ky == 0) & (kx == 0)).astype("complex64") * 96**3
    field = plan.inverse(wave)  # 2 cos(30 z), on the grid of 96.
    square = plan.forward(field**2) / 96**3
    # Of 2 + 2 cos(60 z), the modes that are kept hold only the constant.
    return float(abs(square - 2 * ((kz == 0) & (ky == 0) & (kx == 0))).max(initial=0))


# The spectrum has the shape 64 x 64 x 33.
plan = weftfft.Plan((96, 96, 96), "r2c", modes=(64, 64, 64), comm=MPI.COMM_WORLD)
assert error_of_square(plan) < 1e-5

plan = weftfft.Plan((96, 96, 96), "r2c", modes=(64, 64, 64), tolerance=1e-3, comm=MPI.COMM_WORLD)
print(plan.report())  # Each exchange has its bytes, "with 16-bit mantissas".
assert error_of_square(plan) < 1e-2
