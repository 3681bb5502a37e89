"""Devices, and the choice among them."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from . import _native
from ._ranks import Ranks

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

# DLPack's numbers for the kinds of device.
DLPACK_KINDS = {"cuda": 2, "opencl": 4}
DLPACK_BACKENDS = {2: "cuda", 13: "cuda", 4: "opencl"}


class Device:
    """A GPU, or a CPU under OpenCL. There is one object for each, and it stays open.

    `backend` is "cuda" or "opencl". Without one: a CUDA GPU, else an OpenCL GPU, else any OpenCL device.
    `index` counts among the devices of that back end which the process sees.
    """

    _open: ClassVar[dict[tuple[str, int], Device]] = {}
    _core: _native.Device

    def __new__(cls, backend: str | None = None, index: int = 0) -> Device:
        return cls._open.get((backend or "", index)) or cls._of(_native.Device.open(backend, index))

    @classmethod
    def _of(cls, core: _native.Device) -> Device:
        device = super().__new__(cls)
        device._core = core
        return cls._open.setdefault((core.backend, core.index), device)

    @property
    def backend(self) -> str:
        """Either "cuda" or "opencl"."""
        return self._core.backend

    @property
    def index(self) -> int:
        """Its position among its back end's devices."""
        return self._core.index

    @property
    def name(self) -> str:
        """The model, as its driver calls it."""
        return self._core.name

    @property
    def is_gpu(self) -> bool:
        """False for a CPU under OpenCL."""
        return self._core.is_gpu

    @property
    def memory(self) -> int:
        """All of its memory, in bytes."""
        return self._core.memory

    def free_memory(self) -> int:
        """The bytes that are free now."""
        return self._core.free_memory()

    def synchronize(self, timeout: float | None = None) -> None:
        """Waits for the work on `Array`s. Raises RuntimeError on a fault, or after `timeout` seconds."""
        self._core.synchronize(timeout)

    def __reduce__(self) -> tuple[type[Device], tuple[str, int]]:
        return Device, (self.backend, self.index)

    def __repr__(self) -> str:
        return f"Device({self.backend!r}, {self.index})"


_default: Device | None = None


def checked_device(device: Device) -> Device:
    if not isinstance(device, Device):
        raise TypeError(f"Expected a weftfft.Device, not {type(device).__name__}.")
    return device


def set_default_device(device: Device) -> None:
    """Chooses, for all threads, the device for host arrays and for operators with no communicator."""
    global _default
    _default = checked_device(device)


def default_device() -> Device:
    """The device that `set_default_device` chose, or else `Device()`."""
    global _default
    if _default is None:
        _default = Device()
    return _default


def device_for_rank(comm: Comm, backend: str | None = None) -> Device:
    """Collective. Deals a node's GPUs out by the rank within the node; ranks share if there are too few.

    Raises ValueError on all ranks if CUDA fails on one, or if they would get different kinds of device.
    """
    ranks = Ranks(comm)
    ranks.together(lambda: None if backend is None else _native.check_backend(backend))
    return Device._of(_native.Device.for_rank(ranks.required_handle(), backend))


def device_among(ranks: Ranks, device: Device | None) -> Device:
    """Collective. The device that an operator runs on."""
    if ranks.handle is None:
        return default_device() if device is None else checked_device(device)
    ranks.together(lambda: device is None or checked_device(device))
    backends = ranks.gather(None if device is None else device.backend)
    # Dealing is collective, so all ranks take part if one needs it. It follows the ranks that have a device.
    if None in backends:
        dealt = Device._of(_native.Device.for_rank(ranks.handle, next(filter(None, backends), None)))
        return device or dealt
    assert device is not None
    return device
