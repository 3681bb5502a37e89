"""Moves an array between the ranks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from . import _native
from ._box import Box, corners_of
from ._call import Form
from ._device import Device
from ._forms import NAMES, Shape, ShapeLike, bytes_of, element_of, shape_of, tolerance_of
from ._operator import Job, both_ways
from ._workspace import Workspace, core_of

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


def _in_order(shape: Shape, order: Shape) -> Shape:
    """The library itself refuses an order that does not name each axis once."""
    return tuple(shape[axis] for axis in order) if sorted(order) == list(range(len(shape))) else shape


class Redistribute(Job):
    """Moves an array from some boxes to others, with no transform. It is collective as a `Plan` is.

    Args:
        shape: The extents of the global array.
        source_box: This rank's part before, as a tuple of slices. Those of all ranks must tile the array.
        target_box: This rank's part after. These may overlap, which gives halos, and may leave parts out.
        source_order: The axes as they lie in memory, the slowest first. The source array is then
            `values[source_box].transpose(source_order)`, made dense.
        target_order: The same for the target.

    The other arguments are those of a `Plan`, but `comm` is required.
    """

    _core: _native.Redistribute

    def __init__(
        self,
        shape: ShapeLike,
        source_box: Box,
        target_box: Box,
        dtype: DTypeLike = "float32",
        *,
        comm: Comm,
        source_order: Sequence[int] = (),
        target_order: Sequence[int] = (),
        device: Device | None = None,
        memory_budget: int | None = None,
        host_budget: int | None = None,
        arrays_allocated: bool = False,
        mode: str | None = None,
        workspace: Workspace | None = None,
        transport: str | None = None,
        tolerance: float | None = None,
    ) -> None:
        super().__init__(comm, device)

        def describe() -> tuple[_native.Redistribution, _native.Options]:
            whole, element = shape_of(shape), element_of(dtype)
            source, target = corners_of(source_box, whole), corners_of(target_box, whole)
            before, after = shape_of(source_order), shape_of(target_order)
            forms = Form(_in_order(source[1], before), element), Form(_in_order(target[1], after), element)
            self._linear = both_ways("run", "adjoint", *forms)
            options = _native.Options(
                memory_budget=bytes_of(memory_budget),
                host_budget=bytes_of(host_budget),
                arrays_allocated=bool(arrays_allocated),
                mode=mode,
                workspace=core_of(workspace),
                transport=transport,
                tolerance=tolerance_of(tolerance),
            )
            return _native.Redistribution(whole, NAMES[element], source, target, before, after), options

        handle = self._ranks.required_handle()
        self._core = _native.Redistribute(self.device._core, handle, *self._ranks.together(describe))
        if self._ranks.are_several:
            self._agreement = self._core.agreement()

    def run(self, x: Any, out: Any = None) -> Any:
        """Returns the target box, in `out` or a new array of the library of `x`, which holds the source."""
        return self._map("run", x, out)

    def adjoint(self, x: Any, out: Any = None) -> Any:
        """The way back. Where target boxes overlap their values add up, and what none holds becomes zero."""
        return self._map("adjoint", x, out)

    @property
    def transport(self) -> str:
        """What carries the data."""
        return self._core.transport()
