"""Sharpens a blurred volume by the method of Richardson and Lucy. No array ever leaves the device.

mpirun -n 2 python examples/deconvolve.py
"""

from mpi4py import MPI

import weftfft

# A Gaussian of one voxel. A measured point spread function would go to set_multiplier().
blur = weftfft.Filter(
    (48, 40, 56),
    "r2c",
    multiplier="exp(-2 * (pi * width * f)^2)",
    parameters={"width": 1},
    comm=MPI.COMM_WORLD,
)
space = blur.space

beads = weftfft.Map(space, "x = 0.01 + (sin(pi * i0 / 12) * sin(pi * i1 / 10) * sin(pi * i2 / 14))^8", "x")
divide = weftfft.Map(space, "model = data / max(model, 1e-20)", "model data")
multiply = weftfft.Map(space, "x = x * correction", "x correction")
compare = weftfft.Reduce(space, "sum((x - truth)^2); sum(x); min(x)", "x truth")

truth = beads.apply()
data = blur.apply(truth)
estimate = weftfft.Map(space, "x = 1", "x").apply()
model, correction = (weftfft.Array(space.device, estimate.shape) for _ in range(2))
for _ in range(100):
    blur.apply(estimate, model)
    divide.apply(model, data)
    blur.adjoint(model, correction)
    multiply.apply(estimate, correction)

error_before, light_before, _ = compare.run(data, truth)
error, light, least = compare.run(estimate, truth)
if MPI.COMM_WORLD.rank == 0:
    print(f"The error has fallen to {(error / error_before) ** 0.5:.1%} of that of the blurred volume.")
# The method keeps the light, and keeps it positive.
assert error < 0.1**2 * error_before
assert abs(light / light_before - 1) < 1e-4
assert least > 0
