"""A `scipy.fft` function as steps that PyTorch and JAX can differentiate."""

from typing import Any, Protocol

from ._forms import Element, Shape
from ._launch import fits_one_plan
from ._problem import Problem, Request, halves_of, problem_for


class Tracer(Protocol):
    """The steps that differ between the two."""

    def dtype_name(self, x: Any) -> str: ...

    def pad_and_convert(self, x: Any, zeros: Shape, element: Element) -> Any:
        """Appends so many zeros along each axis."""

    def solve(self, x: Any, problem: Problem) -> Any:
        """For a plain problem, whose source `x` is."""


def _conform(tracer: Tracer, x: Any, shape: Shape, element: Element) -> Any:
    if any(there > wanted for there, wanted in zip(x.shape, shape, strict=True)):
        x = x[tuple(map(slice, shape))]
    zeros = tuple(wanted - int(there) for there, wanted in zip(x.shape, shape, strict=True))
    return tracer.pad_and_convert(x, zeros, element)


def trace(tracer: Tracer, x: Any, request: Request) -> Any:
    # A plan is for one shape, so this pins extents that the compiler would leave open.
    shape = tuple(map(int, x.shape))
    problem = problem_for(request, shape, tracer.dtype_name(x))
    if problem is None:
        return x
    if 0 in problem.shape:
        return _conform(tracer, x.real, problem.result_shape, problem.result_element)
    if not fits_one_plan(problem):
        first, second = halves_of(request, shape)
        return trace(tracer, trace(tracer, x, first), second)

    plain = problem.plain()
    x = _conform(tracer, x, plain.source_shape, plain.source_element)
    if problem.conjugates:
        x = tracer.solve(x.conj(), plain) if problem.inverse else tracer.solve(x, plain).conj()
    else:
        x = tracer.solve(x, plain)
    return x if problem.scale == 1 else x * problem.scale
