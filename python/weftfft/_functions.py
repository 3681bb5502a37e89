"""The functions of `scipy.fft`."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from operator import index
from typing import Any, Concatenate, Literal, ParamSpec, SupportsIndex, TypeAlias

from . import _transform

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Numbers: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None
_Parameters = ParamSpec("_Parameters")
# Takes the array, the members of a `Request`, and `overwrite_x`.
Transform: TypeAlias = Callable[[Any, tuple[Any, ...], bool], Any]

_DOCSTRING = """{name}{signature}

{summary}, as `scipy.fft.{name}`.

`x` is anything that NumPy takes, a CuPy array, a PyTorch tensor or an `Array`. The result is a new array
of the same library. Host arrays go through `default_device()`. Device arrays are used where they are, on
the library's current stream, and the call returns once its work is queued.

`n`, or `s` for several axes, crops the input or pads it with zeros. A half spectrum is halved along the last
of the axes. With `overwrite_x`, a device array may serve as workspace. `workers` has no effect, and `plan`
must be None.
"""


def _check_unused(workers: int | None, plan: object = None) -> None:
    if plan is not None:
        raise NotImplementedError("`plan` must be None, as in SciPy. A weftfft.Plan has calls of its own.")
    if workers is not None and (index(workers) == 0 or workers < -(os.cpu_count() or 1)):
        raise ValueError(f"`workers` cannot be {workers}.")


def _integers(numbers: Any, name: str) -> tuple[int, ...] | None:
    if numbers is None:
        return None
    try:
        return tuple(map(index, numbers))
    except TypeError:
        pass
    try:
        return (index(numbers),)
    except TypeError:
        raise ValueError(f"`{name}` must be an integer or several, not {numbers!r}.") from None


# SciPy's functions have six signatures between them.


def _like_fft(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Any:
    _check_unused(workers, plan)
    size = None if n is None else index(n)
    return transform(x, (family, inverse, 0, size, index(axis), norm, None), overwrite_x)


def _like_fft2(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    s: _Numbers = None,
    axes: _Numbers = (-2, -1),
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Any:
    return _like_fftn(transform, family, inverse, x, s, axes, norm, overwrite_x, workers, plan=plan)


def _like_fftn(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    s: _Numbers = None,
    axes: _Numbers = None,
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Any:
    _check_unused(workers, plan)
    sizes, chosen = _integers(s, "s"), _integers(axes, "axes")
    return transform(x, (family, inverse, 0, sizes, chosen, norm, None), overwrite_x)


def _like_dct(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Any:
    _check_unused(workers)
    size = None if n is None else index(n)
    return transform(x, (family, inverse, index(type), size, index(axis), norm, orthogonalize), overwrite_x)


def _like_dctn(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    type: int = 2,
    s: _Numbers = None,
    axes: _Numbers = None,
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    orthogonalize: bool | None = None,
) -> Any:
    return _like_dstn(transform, family, inverse, x, type, s, axes, norm, overwrite_x, workers, orthogonalize)


def _like_dstn(
    transform: Transform,
    family: str,
    inverse: bool,
    x: Any,
    type: int = 2,
    s: _Numbers = None,
    axes: _Numbers = None,
    norm: _Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Any:
    _check_unused(workers)
    sizes, chosen = _integers(s, "s"), _integers(axes, "axes")
    return transform(x, (family, inverse, index(type), sizes, chosen, norm, orthogonalize), overwrite_x)


def _define(
    name: str, family: str, like: Callable[Concatenate[Transform, str, bool, _Parameters], Any], summary: str
) -> Callable[_Parameters, Any]:
    """A public function with the parameters of `like`. A wrapper in Python would slow small transforms."""
    function = functools.partial(like, _transform.transform, family, name.startswith("i"))
    parameters = [
        each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()
    ]
    doc = _DOCSTRING.format(name=name, signature=inspect.Signature(parameters), summary=summary)
    vars(function).update(__name__=name, __qualname__=name, __module__=__name__, __doc__=doc)
    return function


def served_by(
    transform: Transform, function: Callable[_Parameters, Any], module: str
) -> Callable[_Parameters, Any]:
    """One of the functions below, for another module and another sort of array."""
    assert isinstance(function, functools.partial)
    twin = functools.partial(function.func, transform, *function.args[1:])
    head = "\n\n".join((function.__doc__ or "").split("\n\n")[:2])
    vars(twin).update(vars(function), __module__=module, __doc__=head)
    return twin


fft = _define("fft", "c2c", _like_fft, "The discrete Fourier transform along one axis")
ifft = _define("ifft", "c2c", _like_fft, "The inverse of `fft`")
fft2 = _define("fft2", "c2c", _like_fft2, "The discrete Fourier transform along two axes")
ifft2 = _define("ifft2", "c2c", _like_fft2, "The inverse of `fft2`")
fftn = _define("fftn", "c2c", _like_fftn, "The discrete Fourier transform along several axes")
ifftn = _define("ifftn", "c2c", _like_fftn, "The inverse of `fftn`")
rfft = _define("rfft", "r2c", _like_fft, "The half spectrum of real data along one axis")
irfft = _define("irfft", "r2c", _like_fft, "The inverse of `rfft`, with `n` points in the result")
rfft2 = _define("rfft2", "r2c", _like_fft2, "The half spectrum of real data along two axes")
irfft2 = _define("irfft2", "r2c", _like_fft2, "The inverse of `rfft2`, with the lengths `s` in the result")
rfftn = _define("rfftn", "r2c", _like_fftn, "The half spectrum of real data along several axes")
irfftn = _define("irfftn", "r2c", _like_fftn, "The inverse of `rfftn`, with the lengths `s` in the result")
hfft = _define("hfft", "hermitian", _like_fft, "The real spectrum of half a Hermitian signal along one axis")
ihfft = _define("ihfft", "hermitian", _like_fft, "The inverse of `hfft`")
hfft2 = _define("hfft2", "hermitian", _like_fft2, "The real spectrum of a Hermitian signal along two axes")
ihfft2 = _define("ihfft2", "hermitian", _like_fft2, "The inverse of `hfft2`")
hfftn = _define("hfftn", "hermitian", _like_fftn, "The real spectrum of a Hermitian signal along many axes")
ihfftn = _define("ihfftn", "hermitian", _like_fftn, "The inverse of `hfftn`")
dct = _define("dct", "dct", _like_dct, "The discrete cosine transform of type 1 to 4 along one axis")
idct = _define("idct", "dct", _like_dct, "The inverse of `dct` of the same type")
dctn = _define("dctn", "dct", _like_dctn, "The discrete cosine transform of type 1 to 4 along several axes")
idctn = _define("idctn", "dct", _like_dstn, "The inverse of `dctn` of the same type")
dst = _define("dst", "dst", _like_dct, "The discrete sine transform of type 1 to 4 along one axis")
idst = _define("idst", "dst", _like_dct, "The inverse of `dst` of the same type")
dstn = _define("dstn", "dst", _like_dstn, "The discrete sine transform of type 1 to 4 along several axes")
idstn = _define("idstn", "dst", _like_dstn, "The inverse of `dstn` of the same type")
