"""The JAX primitive for one call of a plan, with its rules."""

from __future__ import annotations

import dataclasses
import functools
import weakref
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax._src import effects  # JAX has no public way to declare an ordered effect.
from jax._src.core import abstract_token
from jax.extend import core
from jax.interpreters import ad, batching, mlir

from . import _native
from ._device import Device, default_device
from ._forms import Element, Shape
from ._launch import dense_transform, fits_one_plan
from ._plan import Plan
from ._problem import Problem

_TARGET = "weftfft"
# These exist only in a build that had jaxlib's headers.
_xla: Any = _native


@dataclass(frozen=True)
class PlanCall:
    """Has what the rules read of a `Problem`, for a plan of the caller's."""

    plan: Plan
    call: str

    @property
    def result_shape(self) -> Shape:
        return self.plan._as_linear(self.call).target.shape

    @property
    def result_element(self) -> Element:
        return self.plan._as_linear(self.call).target.element

    def transposed(self) -> PlanCall:
        return PlanCall(self.plan, self.plan._as_linear(self.call).adjoint)


_Work = Problem | PlanCall


class _Collective(effects.Effect):  # type: ignore[misc]
    """XLA may otherwise drop calls, or run them in another order on each rank."""


_COLLECTIVE = _Collective()
for _effects in (
    effects.lowerable_effects,
    effects.ordered_effects,
    effects.control_flow_allowed_effects,
    effects.custom_derivatives_allowed_effects,
    effects.remat_allowed_effects,
):
    _effects.add_type(_Collective)

primitive = core.Primitive(_TARGET)
# Programs that have the same transform share its plans.
_targets: weakref.WeakValueDictionary[tuple[Problem, Device | None], _Kept] = weakref.WeakValueDictionary()
_targets_of_plans: weakref.WeakKeyDictionary[Plan, _Kept] = weakref.WeakKeyDictionary()


@dataclass
class _Kept:
    target: Any


def _is_collective(work: _Work) -> bool:
    return isinstance(work, PlanCall) and work.plan._ranks.are_several


def _target_for(work: _Work, on_gpu: bool) -> _Kept:
    if isinstance(work, PlanCall):
        plan = work.plan
        if plan not in _targets_of_plans:
            _targets_of_plans[plan] = _Kept(_xla.XlaTarget(plan._core, plan.device._core))
        return _targets_of_plans[plan]
    device = None if on_gpu else default_device()
    key = dataclasses.replace(work, inverse=False, adjoint=False), device
    return _targets.get(key) or _targets.setdefault(
        key, _Kept(_xla.XlaTarget(dense_transform(work), None if device is None else device._core))
    )


def _describe(x: Any, *, work: _Work) -> tuple[Any, frozenset[effects.Effect]]:
    result = x.update(shape=work.result_shape, dtype=work.result_element, weak_type=False)
    return result, frozenset([_COLLECTIVE] if _is_collective(work) else [])


def _lower(ctx: Any, x: Any, *, work: _Work, on_gpu: bool) -> Any:
    kept = _target_for(work, on_gpu)
    ctx.module_context.add_keepalive(kept)
    call = functools.partial(
        jax.ffi.ffi_lowering(_TARGET, has_side_effect=_is_collective(work)),
        callee=np.int64(kept.target.number),
        call=work.call,
    )
    if not _is_collective(work):
        return call(ctx, x)
    with_tokens = ctx.replace(
        avals_in=[*ctx.avals_in, abstract_token], avals_out=[*ctx.avals_out, abstract_token]
    )
    result, after = call(with_tokens, x, ctx.tokens_in.get(_COLLECTIVE))
    ctx.set_tokens_out(ctx.tokens_in.update_tokens(mlir.TokenSet({_COLLECTIVE: after})))
    return [result]


def _transpose(cotangent: Any, x: Any, *, work: _Work) -> list[Any]:
    # Other ranks may have a gradient where this one has none.
    if isinstance(cotangent, ad.Zero) and not _is_collective(work):
        return [ad.Zero(x.aval)]
    cotangent = ad.instantiate_zeros(cotangent)
    # JAX transposes without conjugating.
    return [primitive.bind(cotangent.conj(), work=work.transposed()).conj()]


def _batch(arrays: tuple[Any], axes: tuple[int], *, work: _Work) -> tuple[Any, int]:
    x = jax.numpy.moveaxis(arrays[0], axes[0], 0)
    if isinstance(work, Problem) and len(x) > 0:
        batch = dataclasses.replace(work, shape=(len(x), *work.shape), kinds=("none", *work.kinds))
        if fits_one_plan(batch):
            return primitive.bind(x, work=batch), 0
    return jax.lax.map(functools.partial(primitive.bind, work=work), x), 0


@functools.partial(jax.jit, static_argnames="work")
def _compiled(x: Any, *, work: _Work) -> Any:
    return primitive.bind(x, work=work)


def _run(x: Any, *, work: _Work) -> Any:
    with jax.disable_jit(False):
        return _compiled(x, work=work)


primitive.def_impl(_run)
primitive.def_effectful_abstract_eval(_describe)
ad.deflinear2(primitive, _transpose)
ad.primitive_transposes[primitive] = _transpose
batching.primitive_batchers[primitive] = _batch
for _platform, _name in ("cpu", "cpu"), ("cuda", "CUDA"):
    jax.ffi.register_ffi_target(_TARGET, _xla.xla_handler(_platform == "cuda"), platform=_name)
    mlir.register_lowering(primitive, functools.partial(_lower, on_gpu=_platform == "cuda"), _platform)
