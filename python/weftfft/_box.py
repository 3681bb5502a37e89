"""A rank's part of a global array, and of its spectrum."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._forms import Shape, ShapeLike, for_each_axis, shape_of

# A plain tuple, since h5py reads with no subclass of one.
Box: TypeAlias = tuple[slice, ...]


def box_shape(box: Box) -> Shape:
    """The extents of a box that a plan or a filter gave: the shape of the array that holds it."""
    return shape_of([part.stop - part.start for part in box])


def pencil_box(shape: ShapeLike, grid: tuple[int, int], rank: int, axis: int) -> Box:
    """A rank's pencil on a grid of P x Q ranks, in which `axis` is whole.

    P cuts the first of the other axes, and Q the second. An array of two axes has slabs.
    """
    return box_at(*_native.pencil_box(shape_of(shape), grid, rank, axis))


def with_ghosts(shape: Shape, ghosts: Shape) -> Shape:
    """The extents of a padded array. An empty box has no ghost cells."""
    if not ghosts or 0 in shape:
        return shape
    return tuple(extent + 2 * width for extent, width in zip(shape, ghosts, strict=True))


def ghosts_of(widths: ShapeLike | None, axes: int) -> Shape:
    return () if widths is None else for_each_axis(widths, axes)


def box_at(start: Sequence[int], shape: Sequence[int]) -> Box:
    return tuple(slice(first, first + extent) for first, extent in zip(start, shape, strict=True))


def corners_of(box: Box | slice, whole: Shape) -> tuple[Shape, Shape]:
    """The start and the extents. As in NumPy, ends and trailing axes may be left out."""
    parts = (box,) if isinstance(box, slice) else box
    if not isinstance(parts, tuple) or not all(isinstance(part, slice) for part in parts):
        raise TypeError(f"A box is a tuple of slices, such as numpy.s_[0:4, :], not {box!r}.")
    if len(parts) > len(whole) or any(part.step not in (None, 1) for part in parts):
        raise ValueError(f"The box {box} has steps, or more axes than the shape {whole}.")
    parts += (slice(None),) * (len(whole) - len(parts))
    start = shape_of([part.start or 0 for part in parts])
    stop = shape_of([n if part.stop is None else part.stop for part, n in zip(parts, whole, strict=True)])
    if not all(0 <= first <= end for first, end in zip(start, stop, strict=True)):
        raise ValueError(f"The box {box} has a negative index, or ends before it starts.")
    return start, tuple(end - first for first, end in zip(start, stop, strict=True))


def kinds_of(kinds: str | Sequence[str], shape: Shape) -> tuple[str, ...]:
    """One kind for all axes becomes one for each."""
    return tuple(_native.kind_for_each_axis([kinds] if isinstance(kinds, str) else list(kinds), len(shape)))


def frequencies_in(
    core: _native.Plan | _native.LocalPlan | _native.Filter, axes: int, spacing: float | Sequence[float]
) -> tuple[NDArray[np.float64], ...]:
    lines = [
        np.array(core.frequencies(axis)) / step for axis, step in enumerate(np.broadcast_to(spacing, axes))
    ]
    return tuple(np.meshgrid(*lines, indexing="ij", sparse=True))
