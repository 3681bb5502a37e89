"""Transforms a plane wave that is spread over the ranks, checks its spectrum, and transforms it back.

mpirun -n 2 python examples/wave.py
"""

import numpy as np
from mpi4py import MPI

import weftfft

plan = weftfft.Plan((64, 64, 64), kinds="r2c", dtype="float32", comm=MPI.COMM_WORLD)
z, y, x = np.ogrid[plan.input_box]  # This rank's part.
volume = np.cos(2 * np.pi * (3 * z + 5 * y + 7 * x) / 64)

spectrum = plan.forward(volume)  # As scipy.fft.rfftn.
back = plan.inverse(spectrum)

# The wave's other peak is in the half that r2c leaves out.
fz, fy, fx = plan.frequencies()
peak = (fz == 3 / 64) & (fy == 5 / 64) & (fx == 7 / 64)
np.testing.assert_allclose(spectrum / (64**3 / 2), peak, rtol=0, atol=1e-5)
np.testing.assert_allclose(back, volume, rtol=0, atol=1e-5)
print("This rank's values are right.")
