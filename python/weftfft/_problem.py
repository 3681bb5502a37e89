"""From the arguments of a `scipy.fft` function to the transform that they ask for, with SciPy's errors."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from . import _native
from ._forms import Element, Shape, complex_of, promoted, real_of


class Request(NamedTuple):
    """A call's arguments, but for the array. With one axis, `sizes` and `axes` are no tuples."""

    family: str
    inverse: bool
    type: int
    sizes: Shape | int | None
    axes: Shape | int | None
    norm: str | None
    orthogonalize: bool | None

    @property
    def is_halved(self) -> bool:
        """Whether one side is real, and the other holds half of the last axis."""
        return self.family in ("r2c", "hermitian")

    @property
    def runs_inverse(self) -> bool:
        """Whether a plan's inverse serves it. `hfft` is `irfft` of the conjugate, with another norm."""
        return self.inverse != (self.family == "hermitian")


@dataclass(frozen=True)
class Problem:
    """A plan's transform, one of its calls, and the arrays on either side, after cropping or padding."""

    shape: Shape
    kinds: tuple[str, ...]
    # That of the plan's input.
    element: Element
    norm: str
    # The call goes from the plan's output to its input.
    inverse: bool
    # The call is the adjoint of the one in the other direction.
    adjoint: bool = False
    # The source is real, though the transform is complex.
    from_real: bool = False
    # The half spectrum is conjugated as it is read or written.
    conjugates: bool = False
    # What the result must be multiplied by.
    scale: float = 1

    @cached_property
    def call(self) -> str:
        """The name of the plan's method."""
        if self.adjoint:
            return "forward_adjoint" if self.inverse else "inverse_adjoint"
        return "inverse" if self.inverse else "forward"

    @cached_property
    def source_shape(self) -> Shape:
        return self._side(self.inverse)[0]

    @cached_property
    def source_element(self) -> Element:
        return real_of(self.element) if self.from_real else self._side(self.inverse)[1]

    @cached_property
    def result_shape(self) -> Shape:
        return self._side(not self.inverse)[0]

    @cached_property
    def result_element(self) -> Element:
        return self._side(not self.inverse)[1]

    def _side(self, output: bool) -> tuple[Shape, Element]:
        if output and "r2c" in self.kinds:
            return tuple(_native.output_shape(self.shape, self.kinds)), complex_of(self.element)
        return self.shape, self.element

    def plain(self) -> Problem:
        """The plan's call alone, which has an adjoint."""
        return dataclasses.replace(self, from_real=False, conjugates=False, scale=1)

    def transposed(self) -> Problem:
        """The conjugate transpose of a plain problem."""
        return dataclasses.replace(self, inverse=not self.inverse, adjoint=not self.adjoint)


def lengths_for(request: Request, shape: Shape) -> dict[int, int]:
    """The length of the transform along each of its axes, in the order of the request."""
    sizes, axes, count = request.sizes, request.axes, len(shape)
    halved = request.is_halved and request.runs_inverse
    if isinstance(axes, int):
        # SciPy's irfft takes n = 0 for 1.
        if isinstance(sizes, int) and sizes < (0 if halved else 1):
            raise ValueError(f"A transform needs at least 1 point, not {sizes}.")
        if not -count <= axes < count:
            raise IndexError(f"The array has {count} axes, so it has no axis {axes}.")
        if not isinstance(sizes, int):
            sizes = 2 * (shape[axes] - 1) if halved else shape[axes]
        elif sizes == 0:
            sizes = 1
        lengths = {axes % count: sizes}
    else:
        assert not isinstance(sizes, int)
        if axes is None:
            if sizes is not None and len(sizes) > count:
                raise ValueError(f"`s` has {len(sizes)} lengths, and the array has {count} axes.")
            axes = tuple(range(0 if sizes is None else count - len(sizes), count))
        if any(not -count <= axis < count for axis in axes):
            raise ValueError(f"The array has {count} axes, and `axes` is {axes}.")
        if sizes is not None and axes and len(sizes) != len(axes):
            raise ValueError(f"`s` has {len(sizes)} lengths for {len(axes)} axes.")
        pairs = zip(axes, sizes or [-1] * len(axes), strict=False)
        lengths = {axis % count: shape[axis] if size == -1 else size for axis, size in pairs}
        if len(lengths) < len(axes):
            raise ValueError(f"`axes` is {axes}, which names an axis twice.")
        if halved and sizes is None and axes and shape[axes[-1]] > 1:
            lengths[axes[-1] % count] = 2 * (shape[axes[-1]] - 1)
    if any(length < 1 for length in lengths.values()):
        raise ValueError(f"A transform needs at least 1 point on each axis, not {tuple(lengths.values())}.")
    return lengths


def _norm_and_scale(request: Request, kind: str, lengths: dict[int, int], is_real: bool) -> tuple[str, float]:
    norm = "backward" if request.norm is None else request.norm
    if norm not in ("backward", "ortho", "forward"):
        raise ValueError(f"The norm {norm!r} is none of backward, ortho, forward.")
    if request.family == "hermitian":
        return {"backward": "forward", "forward": "backward"}.get(norm, norm), 1
    # A plan weights the end points with "ortho" alone. SciPy heeds `orthogonalize` for real input only.
    if request.orthogonalize is None or not is_real or request.orthogonalize == (norm == "ortho"):
        return norm, 1
    points = math.prod(_native.logical_length(kind, length) for length in lengths.values())
    root = math.sqrt(max(points, 1))
    if norm == "ortho":
        return "forward" if request.inverse else "backward", 1 / root
    return "ortho", 1 / root if (norm == "backward") == request.inverse else root


def problem_for(request: Request, shape: Shape, dtype_name: str) -> Problem | None:
    """None if there is no axis to transform."""
    family, inverse = request.family, request.runs_inverse
    element = promoted(dtype_name)
    if request.is_halved and not inverse and element.kind == "c":
        raise TypeError(f"A real transform takes real input, not {dtype_name}.")
    lengths = lengths_for(request, shape)
    if not lengths:
        if request.is_halved:
            raise ValueError("A real transform needs at least one axis.")
        return None

    kind = "c2c"
    if family in ("dct", "dst"):
        if request.type not in (1, 2, 3, 4):
            raise ValueError(f"The type is {request.type}; it must be 1, 2, 3 or 4.")
        kind = f"{family}{request.type}"
    norm, scale = _norm_and_scale(request, kind, lengths, element.kind == "f")
    whole = tuple(lengths.get(axis, extent) for axis, extent in enumerate(shape))
    if kind == "dct1" and 1 in lengths.values() and 0 not in whole:
        raise RuntimeError("A DCT of type 1 needs at least 2 points.")

    kinds = [kind if axis in lengths else "none" for axis in range(len(shape))]
    from_real = family == "c2c" and element.kind == "f"
    if request.is_halved:
        kinds[next(reversed(lengths))] = "r2c"
        element = real_of(element)
    elif from_real:
        element = complex_of(element)
    conjugates = family == "hermitian"
    return Problem(
        whole, tuple(kinds), element, norm, inverse, from_real=from_real, conjugates=conjugates, scale=scale
    )


def halves_of(request: Request, shape: Shape) -> tuple[Request, Request]:
    """Two requests, over half of the axes each, that do the work of this one in turn."""
    lengths = lengths_for(request, shape)
    axes, sizes, middle = tuple(lengths), tuple(lengths.values()), len(lengths) // 2
    family = "c2c" if request.is_halved else request.family
    leading = request._replace(family=family, sizes=sizes[:middle], axes=axes[:middle])
    trailing = request._replace(sizes=sizes[middle:], axes=axes[middle:])
    return (leading, trailing) if request.runs_inverse else (trailing, leading)
