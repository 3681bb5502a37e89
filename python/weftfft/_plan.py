"""Transforms that are planned once and run many times, on one device or over many ranks."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._box import Box, box_at, box_shape, corners_of, frequencies_in, ghosts_of, kinds_of, with_ghosts
from ._call import Call, Form
from ._device import Device
from ._forms import NAMES, Element, ShapeLike, bytes_of, dense_strides, element_of, shape_of, tolerance_of
from ._formulas import TransformFormulas, forms_of, native_formulas
from ._libraries import is_traced
from ._operator import Job, both_ways
from ._space import Space
from ._workspace import Workspace, core_of

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


class Plan(Job):
    """A transform and its inverse. "Input" and "output" always refer to the forward direction.

    With `comm`, each rank holds a box of the array, and making and calling the plan are collective: what
    fails on one rank raises on all. Without, the plan is for one device and needs no MPI.

    Args:
        shape: The extents of the global input: 1 to 8 axes.
        kinds: "c2c", "r2c", "dct1" to "dct4", "dst1" to "dst4", or "none" for a batch axis. One for each
            axis, or one for all, where "r2c" means `rfftn`.
        dtype: The input's. With a "c2c" axis and no "r2c" axis, a real type means its complex one.
        norm: SciPy's "backward", "ortho" or "forward"; or "none", which scales neither direction.
        modes: Keeps only the lowest frequencies: along each axis, as many as a transform of this length
            has. The inverse pads with zeros, and the norm stays that of the full transform.
        comm: An mpi4py communicator.
        device: By default `device_for_rank(comm)`, or without `comm`, `default_device()`.
        placement: "out_of_place", "overwrite_input" or "in_place".
        residence: "device", or "host" to stream NumPy arrays through the device in pieces.
        memory_budget: All the bytes that a rank may take on its device, the arrays included.
        host_budget: The same on its host.
        arrays_allocated: The arrays exist already, so the default budget is what is free plus their size.
        mode: "fast", "lean" or "streamed". By default the fastest that fits.
        workspace: Memory that the plan shares with others, in place of a workspace of its own.
        ghosts: The input array is padded with so many ghost cells at each end of each axis, as a `Halo` has
            them. Calls leave them alone.
        formulas: What the plan applies as it loads its source and as it stores its result.
        grid: The ranks as P x Q pencils. This and the rest need `comm`.
        transport: "peer", "nccl", "mpi_device" or "mpi". By default the best that works.
        input_box: This rank's own part of the input, as a tuple of slices, in place of the planner's.
        output_box: The same for the output.
        output_like_input: Split the output as the input is split, at the cost of a transpose.
        tune: Time the best grids, transports and tilings, and remember the winner on disk.
        whole_axes: Axes that the planner never cuts, such as that of a vector field's components.
        tolerance: The relative L2 error that a call may have. Ranks then send each other as few bits as
            keep to it. By default they send exact values.
    """

    _core: _native.Plan | _native.LocalPlan

    def __init__(
        self,
        shape: ShapeLike,
        kinds: str | Sequence[str] = "c2c",
        dtype: DTypeLike = "float32",
        *,
        norm: str = "backward",
        modes: ShapeLike | None = None,
        comm: Comm | None = None,
        device: Device | None = None,
        placement: str = "out_of_place",
        residence: str = "device",
        memory_budget: int | None = None,
        host_budget: int | None = None,
        arrays_allocated: bool = False,
        mode: str | None = None,
        workspace: Workspace | None = None,
        ghosts: ShapeLike | None = None,
        formulas: TransformFormulas | None = None,
        grid: tuple[int, int] | None = None,
        transport: str | None = None,
        input_box: Box | None = None,
        output_box: Box | None = None,
        output_like_input: bool = False,
        tune: bool = False,
        whole_axes: Sequence[int] = (),
        tolerance: float | None = None,
    ) -> None:
        super().__init__(comm, device)

        def describe() -> tuple[_native.Transform, _native.Options]:
            self._shape = shape_of(shape)
            self._ghosts = ghosts_of(ghosts, len(self._shape))
            kept = self._shape if modes is None else shape_of(modes)
            if modes is not None and not kept:
                raise ValueError("The modes are empty. Give a number for each axis, or None to keep all.")
            element = NAMES[element_of(dtype)]
            transform = _native.Transform(self._shape, kinds_of(kinds, self._shape), element, norm, kept)
            return transform, _native.Options(
                placement=placement,
                residence=residence,
                memory_budget=bytes_of(memory_budget),
                host_budget=bytes_of(host_budget),
                arrays_allocated=bool(arrays_allocated),
                mode=mode,
                workspace=core_of(workspace),
                grid=grid,
                transport=transport,
                input_box=None if input_box is None else corners_of(input_box, self._shape),
                output_box=None
                if output_box is None
                else corners_of(output_box, tuple(transform.output_shape())),
                output_like_input=bool(output_like_input),
                tune=bool(tune),
                whole_axes=shape_of(whole_axes),
                tolerance=tolerance_of(tolerance),
                ghosts=self._ghosts,
                formulas=native_formulas(formulas, len(self._shape)),
            )

        transform, options = self._ranks.together(describe)
        if self._ranks.handle is not None:
            self._core = _native.Plan(self.device._core, self._ranks.handle, transform, options)
            if self._ranks.are_several:
                self._agreement = self._core.agreement()
        elif grid or transport or input_box or output_box or output_like_input or tolerance is not None:
            raise ValueError("The options for grids, transports, boxes and tolerance need a communicator.")
        else:
            # Left to itself, a plan in place on one device would pad the rows of real data.
            dense = _native.Layout(() if self._ghosts else dense_strides(self._shape), 0)
            self._core = _native.LocalPlan(
                self.device._core, transform, options, dense, _native.Layout((), 0)
            )

        self._placement, self._on_host = placement, residence == "host"
        self._input_box, self._output_box = box_at(*self._core.input_box()), box_at(*self._core.output_box())
        output = np.dtype(self._core.output_element())
        padded = with_ghosts(box_shape(self._input_box), self._ghosts)
        self._input = Form(padded, np.dtype(self._core.input_element()), output.itemsize, self._ghosts)
        self._output = Form(box_shape(self._output_box), output, output.itemsize)
        self._capacity = self._core.capacity_bytes()
        self._linear = both_ways("forward", "forward_adjoint", self._input, self._output)
        self._linear |= both_ways("inverse", "inverse_adjoint", self._output, self._input)
        self._has_formulas = formulas is not None
        formulas = formulas or TransformFormulas()
        self._array_forms = forms_of(formulas.input_arrays, self.space)
        self._array_forms |= forms_of(formulas.output_arrays, self.spectrum)
        self._arrays: dict[str, tuple[Call, _native.View]] = {}

    def forward(self, x: Any, out: Any = None) -> Any:
        """Transforms this rank's `input_box` into its `output_box`, and returns that.

        The result is `out`, or a new array of the library of `x`. In place, `x` is a contiguous array of
        `capacity_bytes`: a flat one that begins with the input, or one of the input's shape. The result is
        a view of it.
        """
        return self._map("forward", x, out)

    def inverse(self, x: Any, out: Any = None) -> Any:
        """The way back, from `output_box` to `input_box`. The arguments are those of `forward`."""
        return self._map("inverse", x, out)

    def forward_fields(self, fields: Sequence[Any], out: Sequence[Any] | None = None) -> list[Any]:
        """`forward` for several arrays, such as the components of a vector field, in one call."""
        return self._map_fields("forward", fields, out)

    def inverse_fields(self, fields: Sequence[Any], out: Sequence[Any] | None = None) -> list[Any]:
        """`inverse` for several arrays in one call."""
        return self._map_fields("inverse", fields, out)

    def forward_adjoint(self, x: Any, out: Any = None) -> Any:
        """The conjugate transpose of `forward`, from `output_box` to `input_box`."""
        return self._map("forward_adjoint", x, out)

    def inverse_adjoint(self, x: Any, out: Any = None) -> Any:
        """The conjugate transpose of `inverse`, from `input_box` to `output_box`."""
        return self._map("inverse_adjoint", x, out)

    def set(self, parameter: str, value: float) -> None:
        """Changes a parameter of the formulas for later calls, which raise unless all ranks agree on it."""
        self._core.set(parameter, float(value))

    def set_array(self, name: str, values: Any) -> None:
        """Collective. Provides an array that the formulas read, as `Filter.set_multiplier` does."""

        def replace() -> None:
            if name not in self._array_forms:
                raise ValueError(f"{name!r} is not among the formulas' arrays, {list(self._array_forms)}.")
            take = functools.partial(self._core.set_array, name)
            self._arrays[name] = self._provide(values, name, self._array_forms[name], take)

        self._change("set_array", lambda: self._ranks.together(replace))

    def _check_traceable(self) -> None:
        super()._check_traceable()
        if self._has_formulas:
            raise ValueError(
                "A plan with formulas can be neither differentiated nor compiled, since they need not be "
                "linear. Write them as operations on the arrays."
            )

    def _map_fields(self, direction: str, fields: Sequence[Any], out: Sequence[Any] | None) -> list[Any]:
        def targets() -> Sequence[Any]:
            if out is not None and len(out) != len(fields):
                raise ValueError(f"There are {len(fields)} fields, and `out` has {len(out)} arrays.")
            return [None] * len(fields) if out is None else out

        if any(is_traced(x) for x in fields):
            return [self._map(direction, x, target) for x, target in zip(fields, targets(), strict=True)]
        results: list[Any] = []

        def arguments(call: Call) -> tuple[list[_native.View], list[_native.View]]:
            pairs = []
            for x, target in zip(fields, targets(), strict=True):
                pairs.append(self._views(call, direction, x, target))
                results.append(call.result)
            return [pair[0] for pair in pairs], [pair[1] for pair in pairs]

        self._call(direction, arguments, "_fields")
        return results

    def frequencies(self, spacing: float | Sequence[float] = 1.0) -> tuple[NDArray[np.float64], ...]:
        """For each axis, the frequencies within `output_box`, shaped so as to broadcast over it.

        They are in cycles for each unit of `spacing`, the distance between samples, and 0 along batch axes.
        """
        return frequencies_in(self._core, len(self._shape), spacing)

    @property
    def space(self) -> Space:
        """That of the input, for a `Map`, a `Reduce` or a `Halo`."""
        return Space._of(self._core.space(), self._ranks, self.device)

    @property
    def spectrum(self) -> Space:
        """That of the output, in which formulas know the frequencies."""
        return Space._of(self._core.spectrum(), self._ranks, self.device)

    @property
    def input_box(self) -> Box:
        """This rank's part of the input, as a tuple of slices. It may be empty."""
        return self._input_box

    @property
    def output_box(self) -> Box:
        """This rank's part of the output. By default it is split along other axes than the input."""
        return self._output_box

    @property
    def input_dtype(self) -> Element:
        """The type of the input's elements."""
        return self._input.element

    @property
    def output_dtype(self) -> Element:
        """The type of the output's elements."""
        return self._output.element

    @property
    def capacity_bytes(self) -> int:
        """The size of an array that can hold this rank's input or output."""
        return self._capacity

    @property
    def grid(self) -> tuple[int, int]:
        """The ranks as P x Q pencils."""
        return self._core.grid() if isinstance(self._core, _native.Plan) else (1, 1)

    @property
    def transport(self) -> str | None:
        """What carries the transposes. None without a communicator."""
        return self._core.transport() if isinstance(self._core, _native.Plan) else None
