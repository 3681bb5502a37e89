"""What formulas name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from numpy.typing import DTypeLike

from . import _native
from ._box import box_shape, ghosts_of, with_ghosts
from ._call import Form
from ._forms import NAMES, ShapeLike, element_of
from ._space import Space


@dataclass(frozen=True)
class NamedArray:
    """An array that formulas read or write. A name alone stands for one with the defaults.

    Args:
        name: As the formulas write it.
        dtype: By default, that of the space.
        ghosts: For a padded array: the ghost cells at each end of each axis, as a `Halo` has them.
    """

    name: str
    dtype: DTypeLike | None = None
    ghosts: ShapeLike | None = None


# One string holds names with spaces or commas between them.
Arrays: TypeAlias = str | Sequence[str | NamedArray]


@dataclass(frozen=True, kw_only=True)
class TransformFormulas:
    """Formulas that a `Plan` applies as it loads its source and as it stores its result.

    Each changes the element `x`, as in "x = i * k0 * x". They may read further arrays over the input box and
    over the output box, which `Plan.set_array` provides.
    """

    forward_load: str = ""
    forward_store: str = ""
    inverse_load: str = ""
    inverse_store: str = ""
    input_arrays: Arrays = ()
    output_arrays: Arrays = ()
    parameters: Mapping[str, float] = field(default_factory=dict)


def _named(arrays: Arrays) -> list[NamedArray]:
    entries = arrays.replace(",", " ").split() if isinstance(arrays, str) else arrays
    named = [entry if isinstance(entry, NamedArray) else NamedArray(entry) for entry in entries]
    if not all(isinstance(array.name, str) for array in named):
        raise TypeError("Give the names of the arrays, or NamedArrays. Their values go to each call.")
    return named


def native_arrays(arrays: Arrays, axes: int) -> list[_native.NamedArray]:
    return [
        _native.NamedArray(
            array.name,
            None if array.dtype is None else NAMES[element_of(array.dtype)],
            ghosts_of(array.ghosts, axes),
        )
        for array in _named(arrays)
    ]


def native_parameters(parameters: Mapping[str, float] | None) -> dict[str, float]:
    return {name: float(value) for name, value in (parameters or {}).items()}


def native_formulas(formulas: TransformFormulas | None, axes: int) -> _native.TransformFormulas | None:
    if formulas is None:
        return None
    if not isinstance(formulas, TransformFormulas):
        raise TypeError(f"`formulas` must be a weftfft.TransformFormulas, not {type(formulas).__name__}.")
    return _native.TransformFormulas(
        formulas.forward_load,
        formulas.forward_store,
        formulas.inverse_load,
        formulas.inverse_store,
        native_arrays(formulas.input_arrays, axes),
        native_arrays(formulas.output_arrays, axes),
        native_parameters(formulas.parameters),
    )


def forms_of(arrays: Arrays, space: Space) -> dict[str, Form]:
    """By name, for arrays that the library has accepted."""
    forms = {}
    for array in _named(arrays):
        ghosts = ghosts_of(array.ghosts, len(space.shape))
        element = space.dtype if array.dtype is None else element_of(array.dtype)
        forms[array.name] = Form(with_ghosts(box_shape(space.box), ghosts), element, ghosts=ghosts)
    return forms
