"""Non-uniform transforms in one call, with the signatures of FINUFFT's simple interface."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

from ._call import form_of
from ._forms import Shape, ShapeLike, for_each_axis
from ._libraries import admit, is_traced
from ._nufft import Nufft


def _values_of(x: Any) -> Any:
    return x.detach() if is_traced(x) else x


def _with_points(
    points: tuple[Any, ...], data: Any, modes: Shape, batch: Shape, eps: float, sign: int, modeord: int
) -> contextlib.AbstractContextManager[Nufft]:
    values = _values_of(data)
    if len(modes) != len(points) or len(batch) > 1:
        raise ValueError(
            f"The modes {modes} and data of the shape {form_of(values).shape} do not suit a transform of "
            f"{len(points)} axes. The data may have one more axis in front, for a batch."
        )
    if modeord not in (0, 1):
        raise ValueError(f"`modeord` is 0 for centred modes, or 1 for the FFT's order, not {modeord!r}.")
    library, array = admit(values)
    nufft = Nufft(
        modes,
        np.result_type(*(form_of(x).element for x in (values, *points))),
        tolerance=eps,
        sign=sign,
        order="fft" if modeord else "centered",
        batch=batch[0] if batch else None,
        points=math.prod(form_of(points[0]).shape),
        device=library.traits(array)[0],
    )
    nufft.set_points(*points)
    # A gradient needs the transform again, and keeps it alive.
    return contextlib.nullcontext(nufft) if is_traced(data) else nufft


def _to_modes(
    points: tuple[Any, ...], c: Any, n_modes: ShapeLike | None, out: Any, eps: float, isign: int, modeord: int
) -> Any:
    if n_modes is not None:
        modes = for_each_axis(n_modes, len(points))
    elif out is not None:
        modes = form_of(out).shape[-len(points) :]
    else:
        raise ValueError("Give `n_modes`, or an array `out` of that shape.")
    shape = form_of(_values_of(c)).shape
    batch = shape[: max(0, len(shape) - len(form_of(points[0]).shape))]
    with _with_points(points, c, modes, batch, eps, 1 if isign >= 0 else -1, modeord) as nufft:
        return nufft.type1(c, out)


def _to_points(points: tuple[Any, ...], f: Any, out: Any, eps: float, isign: int, modeord: int) -> Any:
    shape = form_of(_values_of(f)).shape
    modes, batch = shape[-len(points) :], shape[: -len(points)]
    with _with_points(points, f, modes, batch, eps, -1 if isign >= 0 else 1, modeord) as nufft:
        return nufft.type2(f, out)


def nufft1d1(
    x: Any,
    c: Any,
    n_modes: ShapeLike | None = None,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    *,
    modeord: int = 0,
) -> Any:
    """The sum of c exp(+-i k x) over the points, for each mode."""
    return _to_modes((x,), c, n_modes, out, eps, isign, modeord)


def nufft1d2(x: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, *, modeord: int = 0) -> Any:
    """The sum of f exp(+-i k x) over the modes, at each point."""
    return _to_points((x,), f, out, eps, isign, modeord)


def nufft2d1(
    x: Any,
    y: Any,
    c: Any,
    n_modes: ShapeLike | None = None,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    *,
    modeord: int = 0,
) -> Any:
    """The sum of c exp(+-i (k1 x + k2 y)) over the points, for each mode."""
    return _to_modes((x, y), c, n_modes, out, eps, isign, modeord)


def nufft2d2(
    x: Any, y: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, *, modeord: int = 0
) -> Any:
    """The sum of f exp(+-i (k1 x + k2 y)) over the modes, at each point."""
    return _to_points((x, y), f, out, eps, isign, modeord)


def nufft3d1(
    x: Any,
    y: Any,
    z: Any,
    c: Any,
    n_modes: ShapeLike | None = None,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    *,
    modeord: int = 0,
) -> Any:
    """The sum of c exp(+-i (k1 x + k2 y + k3 z)) over the points, for each mode."""
    return _to_modes((x, y, z), c, n_modes, out, eps, isign, modeord)


def nufft3d2(
    x: Any, y: Any, z: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, *, modeord: int = 0
) -> Any:
    """The sum of f exp(+-i (k1 x + k2 y + k3 z)) over the modes, at each point."""
    return _to_points((x, y, z), f, out, eps, isign, modeord)
