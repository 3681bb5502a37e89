"""Reconstructs a volume from its projections by conjugate gradients on the least-squares problem.

Each rank holds some slices and their sinograms, which never leave its device.

mpirun -n 2 python examples/cgls.py
"""

import sys

import numpy as np
from mpi4py import MPI

from weftfft import Array, tomo

comm, rows, width = MPI.COMM_WORLD, 3, 128
geometry = tomo.Geometry(np.linspace(0, np.pi, 150, endpoint=False), rows, width, center=63.25)
projector = tomo.Projector(geometry, comm=comm)
algebra = tomo.Algebra(comm=comm)

# The specimen is a ball with a soft edge, and a denser one within it.
z, y, x = np.ogrid[comm.rank * rows : (comm.rank + 1) * rows, :width, :width]
edges = [np.sqrt(z**2 + (y - b) ** 2 + (x - a) ** 2) - r for b, a, r in [(62, 66, 45), (50, 80, 12)]]
truth = Array.from_numpy(projector.device, np.sum((1 - np.tanh(edges)) / 2, axis=0, dtype=np.float32))

# The volume starts at 0, so the residual starts as the scan.
volume = Array.from_numpy(projector.device, np.zeros(truth.shape, np.float32))
residual = projector.project(truth)
gradient, direction = projector.back_project(residual), projector.back_project(residual)
projected = Array(projector.device, residual.shape)
square = algebra.dot(gradient, gradient)

for _ in range(15):
    projector.project(direction, out=projected)
    step = square / algebra.dot(projected, projected)
    algebra.combine(1, volume, step, direction, out=volume)
    algebra.combine(1, residual, -step, projected, out=residual)
    projector.back_project(residual, out=gradient)
    square, last_square = algebra.dot(gradient, gradient), square
    algebra.combine(1, gradient, square / last_square, direction, out=direction)

error = algebra.norm(algebra.combine(1, volume, -1, truth)) / algebra.norm(truth)
if comm.rank == 0:
    print(f"The volume has a relative error of {error:.2g}; the bound is 0.01.")
sys.exit(0 if error < 0.01 else 1)
