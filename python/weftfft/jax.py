"""The functions of `scipy.fft`, and the calls of a `Plan`, for JAX's `jit`, `grad` and `vmap`.

On a GPU they run on XLA's stream and in its buffers. Arrays on the CPU go through `default_device()`.
"""

from typing import Any

from . import _functions, _native
from ._forms import Element, Shape
from ._plan import Plan
from ._problem import Problem, Request
from ._tracing import trace

if not hasattr(_native, "xla_handler"):
    raise ImportError(
        "weftfft was built without JAX, since it found no jaxlib to take XLA's headers from. Install jax, "
        "and then build weftfft again: pip install --force-reinstall --no-deps --no-cache-dir SOURCE"
    )

import jax
import jax.numpy as jnp

from ._primitive import PlanCall, primitive


class _Tracer:
    def dtype_name(self, x: jax.Array) -> str:
        # Integers become doubles only where JAX has them.
        return str(x.dtype if jnp.issubdtype(x.dtype, jnp.inexact) else jnp.result_type(float))

    def pad_and_convert(self, x: jax.Array, zeros: Shape, element: Element) -> jax.Array:
        x = x.astype(element)
        return jnp.pad(x, [(0, count) for count in zeros]) if any(zeros) else x

    def solve(self, x: jax.Array, problem: Problem) -> jax.Array:
        return primitive.bind(x, work=problem)


def _transform(x: Any, arguments: tuple[Any, ...], overwrite: bool) -> jax.Array:
    return trace(_Tracer(), jnp.asarray(x), Request(*arguments))


def _call(plan: Plan, name: str, x: Any) -> jax.Array:
    if not isinstance(plan, Plan):
        raise TypeError(f"Expected a weftfft.Plan, not {type(plan).__name__}.")
    plan._check_traceable()
    if plan._placement != "out_of_place" or plan._on_host or any(plan._ghosts):
        raise ValueError("JAX needs a plan with the default placement and residence, and no ghost cells.")
    shape, element = plan._as_linear(name).source[:2]
    if jax.dtypes.canonicalize_dtype(element) != element:
        raise TypeError(f"The plan is for {element}, which JAX has only with jax_enable_x64.")
    x = jnp.asarray(x)
    if x.shape != shape:
        raise ValueError(f"`x` has the shape {x.shape}, and the call needs {shape}.")
    if jnp.iscomplexobj(x) and element.kind != "c":
        raise TypeError(f"`x` holds {x.dtype}, and the call needs {element}.")
    return primitive.bind(x.astype(element), work=PlanCall(plan, name))


def forward(plan: Plan, x: Any) -> jax.Array:
    """`plan.forward(x)`. With several ranks it is collective, and so is its gradient."""
    return _call(plan, "forward", x)


def inverse(plan: Plan, x: Any) -> jax.Array:
    """`plan.inverse(x)`."""
    return _call(plan, "inverse", x)


fft = _functions.served_by(_transform, _functions.fft, __name__)
ifft = _functions.served_by(_transform, _functions.ifft, __name__)
fft2 = _functions.served_by(_transform, _functions.fft2, __name__)
ifft2 = _functions.served_by(_transform, _functions.ifft2, __name__)
fftn = _functions.served_by(_transform, _functions.fftn, __name__)
ifftn = _functions.served_by(_transform, _functions.ifftn, __name__)
rfft = _functions.served_by(_transform, _functions.rfft, __name__)
irfft = _functions.served_by(_transform, _functions.irfft, __name__)
rfft2 = _functions.served_by(_transform, _functions.rfft2, __name__)
irfft2 = _functions.served_by(_transform, _functions.irfft2, __name__)
rfftn = _functions.served_by(_transform, _functions.rfftn, __name__)
irfftn = _functions.served_by(_transform, _functions.irfftn, __name__)
hfft = _functions.served_by(_transform, _functions.hfft, __name__)
ihfft = _functions.served_by(_transform, _functions.ihfft, __name__)
hfft2 = _functions.served_by(_transform, _functions.hfft2, __name__)
ihfft2 = _functions.served_by(_transform, _functions.ihfft2, __name__)
hfftn = _functions.served_by(_transform, _functions.hfftn, __name__)
ihfftn = _functions.served_by(_transform, _functions.ihfftn, __name__)
dct = _functions.served_by(_transform, _functions.dct, __name__)
idct = _functions.served_by(_transform, _functions.idct, __name__)
dctn = _functions.served_by(_transform, _functions.dctn, __name__)
idctn = _functions.served_by(_transform, _functions.idctn, __name__)
dst = _functions.served_by(_transform, _functions.dst, __name__)
idst = _functions.served_by(_transform, _functions.idst, __name__)
dstn = _functions.served_by(_transform, _functions.dstn, __name__)
idstn = _functions.served_by(_transform, _functions.idstn, __name__)

__all__ = [
    "dct",
    "dctn",
    "dst",
    "dstn",
    "fft",
    "fft2",
    "fftn",
    "forward",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "inverse",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
]
