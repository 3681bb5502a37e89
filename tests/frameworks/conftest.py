"""These tests run on any number of ranks. Every rank draws the same numbers, and makes the same calls."""

import os

import pytest
from mpi4py import MPI

import weftfft

# Between them, every kind. The last axis is too short to give each of three ranks a part.
KINDS = [("dct1", "dst1", "r2c"), ("dct2", "dst2", "c2c"), ("dct3", "dst3", "none"), ("dct4", "dst4", "none")]
FUNCTIONS = [("fftn", {}), ("rfftn", {}), ("hfftn", {})]
FUNCTIONS += [(name, {"type": number}) for name in ("dctn", "dstn") for number in (1, 2, 3, 4)]


@pytest.fixture(scope="session", autouse=True)
def device():
    chosen = weftfft.device_for_rank(MPI.COMM_WORLD, os.environ.get("WEFTFFT_TEST_BACKEND") or None)
    weftfft.set_default_device(chosen)
    return chosen


@pytest.fixture
def comm():
    return MPI.COMM_WORLD


@pytest.fixture(params=["backward", "ortho", "forward", "none"])
def plan(request, kinds, comm):
    return weftfft.Plan((5, 4, 2), kinds, "float64", norm=request.param, comm=comm)


@pytest.fixture(params=KINDS, ids="-".join)
def kinds(request):
    return request.param


@pytest.fixture(params=FUNCTIONS, ids=lambda pair: pair[0] + str(pair[1].get("type", "")))
def function(request):
    """The name of a forward function, and its further arguments."""
    return request.param
