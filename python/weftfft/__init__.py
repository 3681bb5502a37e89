"""FFTs, DCTs and DSTs on GPUs, with CUDA or OpenCL.

`fftn`, `rfftn`, `dctn`, `dstn` and their kin are those of `scipy.fft`, on one device. `Plan`, `Filter` and
`Redistribute` work on arrays that are spread over the ranks of an mpi4py communicator. `Map`, `Reduce`
and `Halo` do the rest of a solver's work. `weftfft.tomo` has the operators of tomography.
PyTorch's gradients flow through the functions and the linear operators, and `weftfft.jax` serves JAX.
"""

from . import _native, _ranks, tomo
from ._array import Array
from ._box import box_shape, pencil_box
from ._device import Device, default_device, device_for_rank, set_default_device
from ._filter import Filter, next_fast_length
from ._formulas import NamedArray, TransformFormulas
from ._functions import (
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    idct,
    idctn,
    idst,
    idstn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._halo import Halo
from ._map import Map, Reduce
from ._memory_use import MemoryUse
from ._nufft import Nufft
from ._nufft_functions import nufft1d1, nufft1d2, nufft2d1, nufft2d2, nufft3d1, nufft3d2
from ._plan import Plan
from ._plan_cache import plan_cache
from ._redistribute import Redistribute
from ._scipy_backend import scipy_backend
from ._space import Space
from ._workspace import Workspace

__version__ = _native.version()
_ranks.tell_ranks_of_uncaught_exceptions()

__all__ = [
    "Array",
    "Device",
    "Filter",
    "Halo",
    "Map",
    "MemoryUse",
    "NamedArray",
    "Nufft",
    "Plan",
    "Redistribute",
    "Reduce",
    "Space",
    "TransformFormulas",
    "Workspace",
    "box_shape",
    "dct",
    "dctn",
    "default_device",
    "device_for_rank",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_length",
    "nufft1d1",
    "nufft1d2",
    "nufft2d1",
    "nufft2d2",
    "nufft3d1",
    "nufft3d2",
    "pencil_box",
    "plan_cache",
    "rfft",
    "rfft2",
    "rfftn",
    "scipy_backend",
    "set_default_device",
    "tomo",
]
