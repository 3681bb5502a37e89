"""The operator `weftfft::transform`, which stands behind the functions of `scipy.fft`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .._forms import NAMES, Element, Shape, real_of
from .._problem import Problem, Request
from .._tracing import trace
from .._transform import solve


def _problem_of(
    x: torch.Tensor, shape: Sequence[int], kinds: str, norm: str, inverse: bool, adjoint: bool
) -> Problem:
    element = np.dtype(_TRACER.dtype_name(x))
    element = real_of(element) if "r2c" in kinds else element
    return Problem(tuple(map(int, shape)), tuple(kinds.split()), element, norm, inverse, adjoint)


def _run(
    x: torch.Tensor, shape: Sequence[int], kinds: str, norm: str, inverse: bool, adjoint: bool
) -> torch.Tensor:
    return solve(x.detach(), _problem_of(x, shape, kinds, norm, inverse, adjoint))


def _describe(x: torch.Tensor, *arguments: Any) -> torch.Tensor:
    problem = _problem_of(x, *arguments)
    return x.new_empty(problem.result_shape, dtype=getattr(torch, NAMES[problem.result_element]))


def _remember(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.problem = _problem_of(*inputs)


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
    return _TRACER.solve(gradient, ctx.problem.transposed()), None, None, None, None, None


_transform = torch.library.custom_op("weftfft::transform", _run, mutates_args=())
_transform.register_fake(_describe)
_transform.register_autograd(_backward, setup_context=_remember)


class _Tracer:
    def dtype_name(self, x: torch.Tensor) -> str:
        return str(x.dtype).removeprefix("torch.")

    def pad_and_convert(self, x: torch.Tensor, zeros: Shape, element: Element) -> torch.Tensor:
        x = x.to(getattr(torch, NAMES[element]))
        widths = [width for count in reversed(zeros) for width in (0, count)]
        return torch.nn.functional.pad(x, widths) if any(zeros) else x

    def solve(self, x: torch.Tensor, problem: Problem) -> torch.Tensor:
        kinds = " ".join(problem.kinds)
        return _transform(x, problem.shape, kinds, problem.norm, problem.inverse, problem.adjoint)


_TRACER = _Tracer()


def traced_function(x: torch.Tensor, *arguments: Any) -> torch.Tensor:
    """`arguments` are those of a `Request`."""
    return trace(_TRACER, x, Request(*arguments)).resolve_conj()


# The compiler's front end cannot read the library's rules for shapes. Its next stage runs them.
torch.compiler.allow_in_graph(traced_function)
