"""Shapes, strides and element types."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Element: TypeAlias = np.dtype[Any]

FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = _ELEMENTS = tuple(map(np.dtype, "fdFD"))
# A dtype works out its name anew each time, which takes microseconds.
NAMES: dict[Element, str] = {element: element.name for element in _ELEMENTS}


def shape_of(extents: ShapeLike) -> Shape:
    """One integer or several, as a tuple."""
    try:
        entries = tuple(extents)  # type: ignore[arg-type]
    except TypeError:
        entries = (extents,)  # type: ignore[assignment]
    try:
        shape = tuple(map(operator.index, entries))
    except TypeError as error:
        raise TypeError(f"The extents {extents!r} must be integers: {error}.") from None
    if any(abs(extent) >= 2**63 for extent in shape):
        raise ValueError(f"The numbers {shape} do not fit 64 bits.")
    return shape


def for_each_axis(numbers: ShapeLike, axes: int) -> Shape:
    """One integer stands for all axes."""
    return shape_of(numbers) * (1 if np.iterable(numbers) else axes)


def bytes_of(budget: int | None) -> int | None:
    """A budget. The bindings would refuse a bad one too, but less plainly."""
    return None if budget is None else shape_of([operator.index(budget)])[0]


def tolerance_of(tolerance: float | None) -> float | None:
    """As a Python float, since the bindings take no NumPy scalar."""
    if isinstance(tolerance, str | bytes):
        raise TypeError(f"The tolerance {tolerance!r} must be a number.")
    return None if tolerance is None else float(tolerance)


def element_of(dtype: DTypeLike) -> Element:
    """One of the four types that devices work in."""
    element = np.dtype(dtype)
    if element not in NAMES:
        raise TypeError(f"The dtype {element} is none of {', '.join(NAMES.values())}.")
    return element


def promoted(name: str) -> Element:
    """The type in which SciPy transforms data of the type with this name."""
    if name in ("float96", "float128", "complex192", "complex256"):
        raise NotImplementedError("Devices have no long double. Convert the array to float64 or complex128.")
    if name.startswith("complex"):
        return COMPLEX128 if name == "complex128" else COMPLEX64
    return FLOAT32 if "float" in name and name != "float64" else FLOAT64


def real_of(element: Element) -> Element:
    return FLOAT32 if element.char in "fF" else FLOAT64


def complex_of(element: Element) -> Element:
    return COMPLEX64 if element.char in "fF" else COMPLEX128


def dense_strides(shape: Sequence[int], itemsize: int = 1) -> Shape:
    strides = []
    for extent in reversed(shape):
        strides.append(itemsize)
        itemsize *= extent
    return tuple(reversed(strides))


@functools.lru_cache(maxsize=256)
def is_dense(shape: Shape, strides: Shape, itemsize: int = 1) -> bool:
    """Whether the elements lie row-major with no gaps. The stride of a single element means nothing."""
    steps = zip(shape, strides, dense_strides(shape, itemsize), strict=True)
    return 0 in shape or all(extent == 1 or stride == dense for extent, stride, dense in steps)


def holds_densely(x: NDArray[Any], element: Element) -> bool:
    """Whether the library can read it where it is. NumPy aligns complex numbers only as their parts."""
    return x.dtype == element and x.flags.c_contiguous and x.ctypes.data % element.itemsize == 0
