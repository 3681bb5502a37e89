"""Whole programs: on two ranks, the examples, and the manual."""

import importlib.metadata
import importlib.resources
import re
import subprocess
import sys
from pathlib import Path

import pytest

import weftfft

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)


def run(*arguments, ranks=None, folder=None):
    # The mpi4py runner aborts all ranks if one raises.
    start = ["mpirun", "-n", str(ranks), sys.executable, "-m", "mpi4py"] if ranks else [sys.executable]
    done = subprocess.run([*start, *arguments], capture_output=True, text=True, timeout=600, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_two_ranks():
    assert run(ROOT / "tests/python/on_two_ranks.py", ranks=2).count("All checks passed.") == 2


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            "plan = make()",
            "plan.forward(x)",
            "RuntimeError: On rank 1: Python has ended with KeyError: 'lost'",
        ),
        ("plan = make()", "make()", "RuntimeError: On rank 1: Python has ended with KeyError: 'lost'"),
        ("plan = make()", "comm.barrier()", "KeyError: 'lost'\nNot all ranks have answered"),
        ("", "make()", "Rank 1 has ended with an error"),
    ],
)
def test_a_rank_that_raises_ends_the_job(before, after, words):
    program = f"""
import numpy as np, weftfft
from mpi4py.MPI import COMM_WORLD as comm
make, x = lambda: weftfft.Plan((4, 4), comm=comm), np.ones((2, 4), "F")
{before}
if comm.rank == 1:
    raise KeyError("lost")
{after}
"""
    command = ["mpirun", "--timeout", "120", "-n", "2", sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert words in done.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example(name):
    if "import torch" in (ROOT / "examples" / name).read_text():
        pytest.importorskip("torch")
    assert run(ROOT / "examples" / name, ranks=2)


def test_benchmark_of_the_manual():
    assert "weftfft.Array" in run(ROOT / "bench/python_overhead.py")


@pytest.mark.parametrize("number", range(len(BLOCKS)))
def test_block_of_the_manual(number, device, tmp_path):
    block = BLOCKS[number]
    if "import cupy" in block:
        if device.backend != "cuda":
            pytest.skip("CuPy and PyTorch themselves need a CUDA GPU.")
        pytest.importorskip("cupy")
    run("-c", block, ranks=2 if "mpi4py" in block else None, folder=tmp_path)


def test_the_functions_need_no_other_package():
    loaded = run("-c", "import sys, weftfft; weftfft.fft([1, 2, 3]); print(*sys.modules)").split()
    assert not {"scipy", "mpi4py", "torch", "cupy", "jax"} & set(loaded)
    assert not weftfft._native.mpi_has_started()


def test_the_command_comes_with_the_package():
    command = Path(sys.executable).with_name("weftfft")
    assert subprocess.check_output([command, "--version"], text=True) == f"weftfft {weftfft.__version__}\n"


def test_a_build_without_jaxlib_says_so(monkeypatch):
    monkeypatch.delattr(weftfft._native, "xla_handler", raising=False)
    with pytest.raises(ImportError, match="built without JAX"):
        importlib.import_module("weftfft.jax")


def test_the_module_does_not_hide_the_interpreters_libraries():
    dynamic = subprocess.check_output(["readelf", "--dynamic", weftfft._native.__file__], text=True)
    assert "NEEDED" in dynamic
    assert "RUNPATH" not in dynamic


def test_mpi_that_has_not_started_is_noticed():
    program = """
import mpi4py, pytest, weftfft
mpi4py.rc.initialize = False
from mpi4py import MPI
with pytest.raises(RuntimeError, match="MPI is not running"):
    weftfft.Plan(8, comm=MPI.COMM_WORLD)
"""
    run("-c", program)


def test_a_forked_worker_raises_and_exits():
    program = """
import multiprocessing, os, sys
import numpy as np, pytest, weftfft
x = np.arange(8, dtype="F")
def check(transform):
    np.testing.assert_allclose(transform(x), np.fft.fft(x), atol=1e-5)
def in_worker(values):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(weftfft.fft, (values,)).get(timeout=120)
check(in_worker)  # No device has been opened yet.
plan = weftfft.Plan(8)
check(weftfft.fft)
with pytest.raises(RuntimeError, match="fork.*`spawn`"):
    in_worker(x)
with plan._turn:  # As if another thread were in a call.
    if os.fork() == 0:
        with pytest.raises(RuntimeError, match="fork"):
            plan.forward(x)
        weftfft.plan_cache.clear()
        sys.exit()
assert os.wait()[1] == 0
check(plan.forward)
"""
    run("-c", program)


def public_names(owner):
    return {name for name in dir(owner) if name[0] != "_"}


def test_the_package_is_versioned_typed_and_documented():
    assert weftfft.__version__ == importlib.metadata.version("weftfft")
    files = importlib.resources.files("weftfft")
    assert (files / "py.typed").is_file()
    for module in weftfft, weftfft.tomo:
        assert all(getattr(module, name).__doc__ for name in module.__all__)

    stub = {}
    exec((files / "_native.pyi").read_text().join(["from __future__ import annotations\n", ""]), stub)
    for name, real in vars(weftfft._native).items():
        if isinstance(real, type):
            assert public_names(stub[name]) == public_names(real)
        elif name[0] != "_":
            assert name in stub or name in stub["__annotations__"]
