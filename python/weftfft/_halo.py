"""Ghost cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._box import Box, box_at, box_shape, ghosts_of, with_ghosts
from ._call import Call, Form
from ._forms import Shape, ShapeLike, bytes_of
from ._operator import Planned, both_ways
from ._space import Space, join
from ._workspace import Workspace, core_of


class Halo(Planned):
    """Keeps the ghost cells around a rank's box equal to the cells that they stand for.

    Args:
        space: Where the cells lie, such as `plan.space`.
        widths: The ghost cells at each end: a number for each axis, or one for all.
        periodic: For each axis, or one for all. Ghost cells beyond the end of any other axis are left alone.

    The other arguments are those of a `Plan`.
    """

    _core: _native.Halo
    _placement = "in_place"

    def __init__(
        self,
        space: Space,
        widths: ShapeLike,
        periodic: bool | Sequence[bool] = False,
        *,
        memory_budget: int | None = None,
        host_budget: int | None = None,
        arrays_allocated: bool = False,
        workspace: Workspace | None = None,
        transport: str | None = None,
    ) -> None:
        self._start(*join(space))

        def describe() -> tuple[Shape, _native.HaloOptions]:
            flags = np.atleast_1d(periodic)
            if flags.dtype != bool:
                raise TypeError(
                    f"`periodic` is True or False, or one of them for each axis, not {periodic!r}."
                )
            return ghosts_of(widths, len(space.shape)), _native.HaloOptions(
                flags.tolist(),
                bytes_of(memory_budget),
                bytes_of(host_budget),
                bool(arrays_allocated),
                core_of(workspace),
                transport,
            )

        ghosts, options = self._ranks.together(describe)
        self._core = _native.Halo(self.device._core, space._core, ghosts, options)
        if self._ranks.are_several:
            self._agreement = self._core.agreement()
        shape = box_shape(space.box)
        self._form = Form(with_ghosts(shape, ghosts), space.dtype)
        self._linear = both_ways("update", "accumulate", self._form, self._form)
        self._interior = box_at([0] * len(shape) if 0 in shape else ghosts or [0] * len(shape), shape)

    def update(self, x: Any) -> Any:
        """Fills the ghost cells of `x`, which has `padded_shape`, and returns it."""
        return self._map("update", x, x)

    def accumulate(self, x: Any) -> Any:
        """The adjoint of `update`. Adds each ghost cell to the cell that it stands for, and zeroes it."""
        return self._map("accumulate", x, x)

    def _views(self, call: Call, name: str, x: Any, out: Any) -> tuple[_native.View, ...]:
        return (call.update(x, "x", self._form),)

    @property
    def padded_shape(self) -> Shape:
        """The extents of this rank's box with its ghost cells. An empty box has none."""
        return self._form.shape

    @property
    def interior(self) -> Box:
        """Where this rank's own cells lie in the padded array."""
        return self._interior
