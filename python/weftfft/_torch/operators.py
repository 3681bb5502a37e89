"""The operator `weftfft::call`, which stands behind the linear calls of plans, filters and their kin."""

from collections.abc import Sequence
from typing import Any

import torch

from .._filter import Filter
from .._forms import NAMES, Element
from .._operator import Collective, operator_with
from .multiplier import gradient_maker_for

_Tensors = tuple[torch.Tensor, torch.Tensor]


def _run(
    x: torch.Tensor,
    multiplier: torch.Tensor | None,
    changes: torch.Tensor | None,
    key: str,
    name: str,
    shape: Sequence[int],
    dtype: torch.dtype,
) -> _Tensors:
    """Also returns the operator's count of changes, which a gradient's call passes back as `changes`."""
    operator = operator_with(key)
    if changes is not None and int(changes) != operator._changes:
        raise RuntimeError(
            "The operator's points, parameters or multiplier were set anew after the call whose gradient is "
            "asked for. Call backward() before such a change."
        )
    source = x.detach()
    if operator._placement != "out_of_place":
        source = source.clone(memory_format=torch.contiguous_format)
    out = x.new_zeros(shape, dtype=dtype) if operator._as_linear(name).target.has_ghosts else None
    further = () if multiplier is None else (multiplier.detach(),)
    result = operator._call(name, lambda call: operator._views(call, name, source, out, *further))
    return result, torch.tensor(operator._changes, device="cpu")


def _describe(
    x: torch.Tensor, multiplier: Any, changes: Any, key: str, name: str, shape: Sequence[int], dtype: Any
) -> _Tensors:
    return x.new_empty(shape, dtype=dtype), torch.empty((), dtype=torch.int64, device="cpu")


def _remember(ctx: Any, inputs: tuple[Any, ...], output: _Tensors) -> None:
    x, multiplier, _, key, ctx.call_name = inputs[:5]
    ctx.operator, ctx.source = operator_with(key), (x.shape, x.dtype)
    needs_source = multiplier is not None and multiplier.requires_grad
    ctx.save_for_backward(x if needs_source else None, multiplier, output[1])


def _backward(ctx: Any, gradient: torch.Tensor, _: None) -> tuple[torch.Tensor | None, ...]:
    x, multiplier, changes = ctx.saved_tensors
    operator, name = ctx.operator, ctx.call_name
    to_source = to_multiplier = None
    if ctx.needs_input_grad[0]:
        adjoint = operator._as_linear(name).adjoint
        to_source = _call(gradient, multiplier, changes, operator._key, adjoint, *ctx.source)[0]
    if x is not None:
        pair = (x, gradient) if name == "apply" else (gradient, x)
        to_multiplier = gradient_maker_for(operator).gradient(*pair, _call_of)
    return to_source, to_multiplier, None, None, None, None, None


_call = torch.library.custom_op("weftfft::call", _run, mutates_args=())
_call.register_fake(_describe)
_call.register_autograd(_backward, setup_context=_remember)
# A compiler that reordered or dropped collective calls on one rank would pair the wrong arrays.
_call.register_effect(torch.library.EffectType.ORDERED)


def _call_of(operator: Collective, name: str, x: torch.Tensor, multiplier: Any = None) -> torch.Tensor:
    target = operator._as_linear(name).target
    dtype = getattr(torch, NAMES[target.element])
    return _call(x, multiplier, None, operator._key, name, target.shape, dtype)[0]


def _converted(x: torch.Tensor, element: Element) -> torch.Tensor:
    """Operators convert host arrays themselves, but then the gradient would have the wrong type."""
    dtype = getattr(torch, NAMES[element])
    return x.to(dtype) if not x.is_cuda and torch.can_cast(x.dtype, dtype) else x


def _in_graph(
    x: torch.Tensor, multiplier: torch.Tensor | None, key: str, name: str, shape: Sequence[int]
) -> torch.Tensor:
    """`shape` is that of the values, so that a graph is compiled anew for another number of points."""
    operator = operator_with(key)
    operator._check_traceable()
    if multiplier is not None:
        assert isinstance(operator, Filter)
        multiplier = _converted(multiplier, operator._multiplier_form.element)
        if multiplier.requires_grad and torch.is_grad_enabled():
            # Making it is collective, which is best not left to the thread of the backward pass.
            gradient_maker_for(operator)
    return _call_of(operator, name, _converted(x, operator._as_linear(name).source.element), multiplier)


torch.compiler.allow_in_graph(_in_graph)
_between_graphs = torch.compiler.disable(_in_graph)
# The compiler of PyTorch 2.11 ignores the order of effects, and 2.16 is the first that is known to keep it.
KEEPS_ORDER = bool(torch.__version__ >= (2, 16))


def traced_call(operator: Collective, name: str, x: Any, out: Any, multiplier: Any = None) -> torch.Tensor:
    if not all(isinstance(array, torch.Tensor) for array in (x, out, multiplier) if array is not None):
        raise TypeError("Where one array of a call needs a gradient, all must be PyTorch's tensors.")
    target = operator._as_linear(name).target
    if out is None:
        target.check_can_be_made("out")
    run = _in_graph if KEEPS_ORDER or not operator._ranks.are_several else _between_graphs
    result = run(x, multiplier, operator._key, name, target.shape)
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"`out` has the shape {tuple(out.shape)}, and the call needs {target.shape}.")
    if target.has_ghosts and out.numel() > 0:
        ghosts = zip(target.ghosts, target.shape, strict=True)
        interior = tuple(slice(width, extent - width) for width, extent in ghosts)
        out[interior] = result[interior]
        return out
    return out.copy_(result)
