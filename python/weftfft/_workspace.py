"""Device memory that several plans share."""

from __future__ import annotations

import operator

from . import _native
from ._device import Device, default_device


class Workspace:
    """Device memory that plans, filters and redistributions use in turn, in place of a workspace each.

    Their calls wait for each other, on whatever streams they run. The memory lives as long as one of them
    uses it.

    Args:
        nbytes: Its size. Each user takes a mode that fits into it.
        device: That of its users. By default `default_device()`.
    """

    def __init__(self, nbytes: int, device: Device | None = None) -> None:
        self._core = _native.Workspace((device or default_device())._core, operator.index(nbytes))

    @property
    def nbytes(self) -> int:
        """Its size."""
        return self._core.bytes()


def core_of(workspace: Workspace | None) -> _native.Workspace | None:
    if workspace is not None and not isinstance(workspace, Workspace):
        raise TypeError(f"`workspace` is a weftfft.Workspace, not {type(workspace).__name__}.")
    return None if workspace is None else workspace._core
