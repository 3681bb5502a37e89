"""Fourier transforms between values at any points and a regular array of modes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from . import _native
from ._box import Box, box_at, box_shape
from ._call import Call, Form, form_of
from ._device import Device
from ._forms import (
    FLOAT32,
    FLOAT64,
    NAMES,
    Element,
    Shape,
    ShapeLike,
    bytes_of,
    complex_of,
    element_of,
    real_of,
    shape_of,
)
from ._operator import Linear, Planned, both_ways

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


class Nufft(Planned):
    """Type 1, f[k] = sum of c[j] exp(sign i k . x[j]), and its adjoint, type 2.

    With `comm`, each rank brings points of its own and holds a box of the modes, and calls are collective.

    Args:
        modes: Their number along each of 1 to 3 axes.
        dtype: That of the values and the modes. A real type means its complex one.
        tolerance: The relative L2 error is at most twice this.
        sign: 1 or -1.
        order: "centered" for modes from -(N // 2) up, or "fft" for the order of `fftfreq`.
        batch: With this, the values and the modes have a first axis of so many arrays over the same points.
        points: About how many all ranks will have together. By default, as many as modes.

    The other arguments are those of a `Plan`.
    """

    _core: _native.Nufft

    def __init__(
        self,
        modes: ShapeLike,
        dtype: DTypeLike = "complex64",
        *,
        tolerance: float = 1e-5,
        sign: int = 1,
        order: str = "centered",
        batch: int | None = None,
        points: int | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
        memory_budget: int | None = None,
        grid: tuple[int, int] | None = None,
        transport: str | None = None,
    ) -> None:
        super().__init__(comm, device)

        def describe() -> tuple[_native.NonuniformTransform, _native.Options, int | None]:
            self._element = complex_of(element_of(dtype))
            self._batch: Shape = () if batch is None else shape_of([batch])
            transform = _native.NonuniformTransform(
                shape_of(modes), NAMES[self._element], float(tolerance), sign, order, *self._batch or [1]
            )
            options = _native.Options(memory_budget=bytes_of(memory_budget), grid=grid, transport=transport)
            return transform, options, None if points is None else shape_of([points])[0]

        self._core = _native.Nufft(self.device._core, self._ranks.handle, *self._ranks.together(describe))
        if self._ranks.are_several:
            self._agreement = self._core.agreement()
        self._mode_box = box_at(*self._core.mode_box())
        self._modes = Form(self._batch + box_shape(self._mode_box), self._element)
        self._linear = {}

    def set_points(self, *coordinates: Any) -> None:
        """Takes a real array for each axis, with the period 2 pi, and waits. They all have the same shape.

        That is also the shape of the values. The arrays are not needed afterwards.
        """

        def arguments(call: Call) -> tuple[list[_native.View]]:
            shape = form_of(coordinates[0]).shape if coordinates else ()
            form = Form(shape, real_of(self._element))
            if form.element == FLOAT32 and any(form_of(x).element == FLOAT64 for x in coordinates):
                raise TypeError(
                    "The coordinates are float64, and rounding them would cost more than the tolerance. "
                    "Make the transform for complex128, or convert them to float32 yourself."
                )
            return ([call.read(x, f"coordinates[{axis}]", form) for axis, x in enumerate(coordinates)],)

        self._call("set_points", arguments)
        values = Form(self._batch + form_of(coordinates[0]).shape, self._element)
        self._linear = both_ways("type1", "type2", values, self._modes, "values", "modes")
        self._changes += 1

    def type1(self, values: Any, out: Any = None) -> Any:
        """From values at this rank's points to its `mode_box`, in `out` or a new array of their library."""
        return self._map("type1", values, out)

    def type2(self, modes: Any, out: Any = None) -> Any:
        """From this rank's `mode_box` to values at its points, with the opposite sign."""
        return self._map("type2", modes, out)

    def _as_linear(self, name: str) -> Linear:
        if not self._linear:
            raise ValueError("There are no points. Call set_points() first.")
        return self._linear[name]

    @property
    def mode_box(self) -> Box:
        """This rank's part of the modes of one array, which may be empty."""
        return self._mode_box

    @property
    def dtype(self) -> Element:
        """The type of the values and the modes."""
        return self._element
