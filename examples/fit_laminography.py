"""Fits a volume to its tilted projections with torch.optim, on any number of ranks."""

import sys

import numpy as np
import torch
from mpi4py import MPI

from weftfft import tomo

comm = MPI.COMM_WORLD
angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
geometry = tomo.Geometry(angles, rows=48, columns=64, tilt=np.radians(25), height=16)
projector = tomo.Projector(geometry, comm=comm)
place = f"cuda:{projector.device.index}" if projector.device.backend == "cuda" else "cpu"

z, y, x = np.ogrid[projector.slice_box]
spots = sum(np.exp(-((z - 8) ** 2 + (y - b) ** 2 + (x - a) ** 2) / 12) for a, b in [(22, 26), (40, 36)])
truth = torch.tensor(spots, dtype=torch.float32, device=place)
measured = projector.project(truth)

# A rank's loss is over its own projections. Its gradient is that of the sum of all ranks' losses.
volume = torch.zeros_like(truth, requires_grad=True)
optimizer = torch.optim.Adam([volume], lr=0.03)
for _ in range(150):
    optimizer.zero_grad()
    loss = (projector.project(volume) - measured).square().sum()
    loss.backward()
    optimizer.step()
    with torch.no_grad():
        volume.clamp_(min=0)


def norm(part: torch.Tensor) -> float:
    return float(np.sqrt(comm.allreduce(part.detach().square().sum().item())))


error = norm(volume - truth) / norm(truth)
if comm.rank == 0:
    print(f"The volume's relative error is {error:.3f}.")
sys.exit(error > 0.1)
