"""Transform, multiply and return, in one call."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._box import Box, box_at, box_shape, corners_of, frequencies_in, kinds_of
from ._call import Call, Form
from ._device import Device
from ._forms import (
    NAMES,
    Element,
    ShapeLike,
    bytes_of,
    complex_of,
    element_of,
    real_of,
    shape_of,
    tolerance_of,
)
from ._formulas import native_parameters
from ._operator import Job, both_ways
from ._padding import Padding
from ._space import Space
from ._workspace import Workspace, core_of

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


def next_fast_length(least: int, kind: str = "c2c") -> int:
    """A length from `least` up, and little above it, at which a transform of this kind is fast."""
    return _native.next_fast_length(least, kind)


class Filter(Job):
    """crop(inverse(multiplier * forward(pad(x)))), and its adjoint, on one device or over many ranks.

    Args:
        shape: The global extents of the input, and of the output.
        kinds: As for a `Plan`. All the items along a "none" axis share the multiplier.
        dtype: As for a `Plan`.
        multiplier: A formula such as "1 / (1 + alpha * f^2)", where f0 to f7 are the axes' frequencies in
            cycles per sample and f is their length. Or `float` or `complex`, for an array of that sort
            which `set_multiplier` provides.
        parameters: The other names in the formula, with their first values.
        padded_shape: The extents that are transformed. By default `shape`.
        padding: "zero", "edge", "reflect" or "symmetric", as in `numpy.pad`.
        data_start: Where the data starts within the padded array. By default it is centred.
        box: This rank's own part of the input and the output. It needs `comm`.

    The other arguments are those of a `Plan`. With `comm`, all methods that take arguments are collective,
    but for `synchronize` and `frequencies`.
    """

    _core: _native.Filter

    def __init__(
        self,
        shape: ShapeLike,
        kinds: str | Sequence[str] = "c2c",
        dtype: DTypeLike = "float32",
        *,
        multiplier: str | type[float] | type[complex] = "1",
        parameters: Mapping[str, float] | None = None,
        padded_shape: ShapeLike | None = None,
        padding: str = "zero",
        data_start: ShapeLike | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
        placement: str = "out_of_place",
        residence: str = "device",
        memory_budget: int | None = None,
        host_budget: int | None = None,
        arrays_allocated: bool = False,
        mode: str | None = None,
        workspace: Workspace | None = None,
        grid: tuple[int, int] | None = None,
        transport: str | None = None,
        box: Box | None = None,
        tune: bool = False,
        whole_axes: Sequence[int] = (),
        tolerance: float | None = None,
    ) -> None:
        super().__init__(comm, device)

        def describe() -> tuple[_native.Filtering, _native.Options]:
            extents = shape_of(shape)
            self._kinds = kinds_of(kinds, extents)
            values = None
            if isinstance(multiplier, str):
                text, values = multiplier, native_parameters(parameters)
            elif (multiplier is float or multiplier is complex) and not parameters:
                text = "real" if multiplier is float else "complex"
            else:
                raise TypeError(
                    "`multiplier` is a formula, or `float` or `complex` with no parameters. An array goes to "
                    "set_multiplier()."
                )
            start = () if data_start is None else shape_of(data_start)
            padded = extents if padded_shape is None else shape_of(padded_shape)
            self._padding = Padding(extents, padded, padding, start)
            filtering = _native.Filtering(
                extents, self._kinds, NAMES[element_of(dtype)], text, values, padded, padding, start
            )
            return filtering, _native.Options(
                placement=placement,
                residence=residence,
                memory_budget=bytes_of(memory_budget),
                host_budget=bytes_of(host_budget),
                arrays_allocated=bool(arrays_allocated),
                mode=mode,
                workspace=core_of(workspace),
                grid=grid,
                transport=transport,
                input_box=None if box is None else corners_of(box, extents),
                tune=bool(tune),
                whole_axes=shape_of(whole_axes),
                tolerance=tolerance_of(tolerance),
            )

        self._core = _native.Filter(self.device._core, self._ranks.handle, *self._ranks.together(describe))
        if self._ranks.are_several:
            self._agreement = self._core.agreement()
        self._placement, self._on_host = placement, residence == "host"
        self._box, self._spectrum_box = box_at(*self._core.box()), box_at(*self._core.spectrum_box())
        element = np.dtype(self._core.element())
        in_pairs = (comm is not None or self.mode == "lean") and "r2c" in self._kinds
        self._form = Form(
            box_shape(self._box), element, (complex_of(element) if in_pairs else element).itemsize
        )
        self._capacity = math.prod(self._form.shape) * element.itemsize
        weight = complex_of(element) if multiplier is complex else real_of(element)
        self._multiplier_form = Form(box_shape(self._spectrum_box), weight)
        self._linear = both_ways("apply", "adjoint", self._form, self._form)
        # What set_multiplier has provided, and whether a call has since given the library another.
        self._multiplier: tuple[Call, _native.View] | None = None
        self._multiplier_is_replaced = False

    def apply(self, x: Any, out: Any = None, *, multiplier: Any = None) -> Any:
        """Filters this rank's `box` into `out`, or a new array of the library of `x`, or in place `x`.

        `multiplier` is an array over `spectrum_box` for this call alone. PyTorch's gradients flow to it.
        """
        return self._map("apply", x, out, multiplier)

    def adjoint(self, x: Any, out: Any = None, *, multiplier: Any = None) -> Any:
        """The conjugate transpose of `apply`."""
        return self._map("adjoint", x, out, multiplier)

    def _views(
        self, call: Call, name: str, x: Any, out: Any, multiplier: Any = None
    ) -> tuple[_native.View, ...]:
        views = super()._views(call, name, x, out)
        if multiplier is not None:
            if self._on_host:
                raise ValueError("A filter for host arrays takes its multiplier from set_multiplier().")
            self._core.set_multiplier(call.read(multiplier, "multiplier", self._multiplier_form))
            self._multiplier_is_replaced = True
        elif self._multiplier_is_replaced:
            if self._multiplier is None:
                raise ValueError("The filter has no multiplier. Pass one, or call set_multiplier() first.")
            self._core.set_multiplier(self._multiplier[1])
            self._multiplier_is_replaced = False
        return views

    def set(self, parameter: str, value: float) -> None:
        """Changes a parameter of the formula for later calls. It compiles nothing."""

        def change() -> None:
            setting = self._ranks.together(lambda: (str(parameter), float(value)))
            settings = self._ranks.gather(setting)
            if len({repr(other) for other in settings}) > 1:
                raise ValueError(f"All ranks must set the same parameter to the same value: {settings}.")
            self._core.set(*setting)

        self._change("set", change)

    def set_multiplier(self, multiplier: Any) -> None:
        """Provides the array over `spectrum_box`, and waits for the calls that read the last one.

        A host array is broadcast and copied. A contiguous device array is kept, and each call reads it anew.
        """

        def replace() -> None:
            take = self._core.set_multiplier
            self._multiplier = self._provide(multiplier, "multiplier", self._multiplier_form, take)
            self._multiplier_is_replaced = False

        self._change("set_multiplier", lambda: self._ranks.together(replace))

    def frequencies(self, spacing: float | Sequence[float] = 1.0) -> tuple[NDArray[np.float64], ...]:
        """For each axis, the frequencies within `spectrum_box`, as `Plan.frequencies` gives them."""
        return frequencies_in(self._core, len(self._box), spacing)

    @property
    def space(self) -> Space:
        """That of the input and the output, for a `Map`, a `Reduce` or a `Halo`."""
        return Space._of(self._core.space(), self._ranks, self.device)

    @property
    def box(self) -> Box:
        """This rank's part of the input and the output, which may be empty."""
        return self._box

    @property
    def spectrum_box(self) -> Box:
        """This rank's part of the padded array's spectrum. Along "none" axes it has the extent 1."""
        return self._spectrum_box

    @property
    def dtype(self) -> Element:
        """The type of the input's and the output's elements."""
        return self._form.element
