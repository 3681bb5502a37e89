"""Where the elements of arrays lie, for the operators that are made on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._box import Box, box_at, corners_of
from ._device import Device, device_among
from ._forms import NAMES, Element, Shape, ShapeLike, element_of, shape_of
from ._ranks import Ranks

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


class Space:
    """A global shape, this rank's box, and the ranks and the device that hold arrays over it.

    A plan has two, `space` and `spectrum`. Whatever is made on a space of several ranks is collective.

    Args:
        shape: The global extents. On one device, None admits arrays of any shape, the same within a call.
        dtype: That of the arrays, unless they name another.
        comm: An mpi4py communicator. Making the space is then collective.
        box: With `comm`, this rank's part, as a tuple of slices. Those of all ranks must tile the array.
        device: As for a `Plan`.
    """

    _core: _native.Space

    def __init__(
        self,
        shape: ShapeLike | None,
        dtype: DTypeLike = "float32",
        *,
        comm: Comm | None = None,
        box: Box | None = None,
        device: Device | None = None,
    ) -> None:
        self._ranks = Ranks(comm)
        self._device = device_among(self._ranks, device)

        def describe() -> tuple[Shape, str, tuple[Shape, Shape]]:
            if (comm is None) != (box is None) or (comm is not None and shape is None):
                raise ValueError(
                    "A space over ranks needs a shape, `comm` and `box`; one on a device, no `box`."
                )
            extents = () if shape is None else shape_of(shape)
            return extents, NAMES[element_of(dtype)], corners_of(() if box is None else box, extents)

        extents, element, corners = self._ranks.together(describe)
        if self._ranks.handle is not None:
            self._core = _native.Space.over(self._ranks.handle, extents, element, corners)
        else:
            self._core = (
                _native.Space.flat(element) if shape is None else _native.Space.whole(extents, element)
            )

    @classmethod
    def _of(cls, core: _native.Space, ranks: Ranks, device: Device) -> Space:
        space = cls.__new__(cls)
        space._core, space._ranks, space._device = core, ranks, device
        return space

    @property
    def shape(self) -> Shape:
        """The global extents."""
        return tuple(self._core.shape())

    @property
    def box(self) -> Box:
        """This rank's part, which may be empty."""
        return box_at(*self._core.box())

    @property
    def dtype(self) -> Element:
        """The type of an array that names no other."""
        return np.dtype(self._core.element())

    @property
    def device(self) -> Device:
        """Where the operators on it run."""
        return self._device


def join(space: Space) -> tuple[Ranks, Device]:
    """Collective. The first step in making an operator on a space."""
    if not isinstance(space, Space):
        raise TypeError(f"Expected a weftfft.Space, such as plan.space, not {type(space).__name__}.")
    _native.refuse_forked_child()
    space._ranks.check_running()
    # Unlike mpi4py's collectives, this notices a rank that has failed or exited.
    space._core.begin_making()
    return space._ranks, space.device
