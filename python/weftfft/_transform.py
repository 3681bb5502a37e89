"""Carries out a call of a `scipy.fft` form. What does not depend on the values is worked out once."""

from __future__ import annotations

import contextlib
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._array import Array
from ._device import Device
from ._forms import Shape, complex_of, dense_strides, holds_densely
from ._launch import Launch, launch_for
from ._libraries import NUMPY, OWN_STREAM, Library, admit, is_traced
from ._plan_cache import plan_cache
from ._problem import Problem, Request, halves_of, problem_for


@dataclass(frozen=True, slots=True)
class _CallPlan:
    problem: Problem
    # For a dense copy of the source, which may be overwritten.
    copied: Launch
    # For the caller's array where it is, if a plan can read that.
    direct: Launch | None
    result_size: int
    alignment: int


@functools.lru_cache(maxsize=1024)
def _call_plan_for(
    asked: tuple[Any, ...] | Problem,
    overwrite: bool,
    library: Library,
    device: Device,
    shape: Shape,
    strides: Shape | None,
    dtype: Any,
) -> _CallPlan | Problem | None:
    """The problem alone if it is empty or has too many axes for one plan, and None if it has no axes."""
    shape = tuple(shape)
    name = library.dtype_name(dtype)
    problem = asked if isinstance(asked, Problem) else problem_for(Request(*asked), shape, name)
    copied = None if problem is None or 0 in problem.shape else launch_for(problem, device, None, True)
    if problem is None or copied is None:
        return problem

    element = problem.source_element
    unit = element.itemsize if library.strides_in_bytes else 1
    direct = None
    is_there = all(wanted <= there for wanted, there in zip(problem.source_shape, shape, strict=True))
    if not library.on_host and is_there and dtype == library.dtype_for(element):
        strides = strides or dense_strides(shape, unit)
        if all(stride % unit == 0 for stride in strides):
            direct = launch_for(problem, device, tuple(stride // unit for stride in strides), overwrite)
    # A plan that is short of memory takes pairs of reals as complex numbers.
    alignment = (complex_of(element) if "r2c" in problem.kinds else element).itemsize
    return _CallPlan(problem, copied, direct, math.prod(problem.result_shape), alignment)


def _on_device(library: Library, x: Any, call_plan: _CallPlan) -> Any:
    problem, launch = call_plan.problem, call_plan.direct
    source = None if launch is None else library.view(x, launch.first, launch.span, call_plan.alignment)
    if launch is None or source is None:
        launch = call_plan.copied
        x = library.conform(x, problem.source_shape, problem.source_element)
        source = library.view(x, 0, launch.span, 1)
    result = library.empty(x, problem.result_shape, problem.result_element)
    target = library.view(result, 0, call_plan.result_size, 1)
    assert source is not None
    assert target is not None
    plan_cache._run(launch, problem.call, source, target, library.stream(x, launch.device))
    if not library.has_stream:
        launch.device.synchronize()
    return result


def _through_device(x: NDArray[Any], call_plan: _CallPlan) -> NDArray[Any]:
    problem, device = call_plan.problem, call_plan.copied.device
    source = Array(device, problem.source_shape, problem.source_element)
    result = Array(device, problem.result_shape, problem.result_element)
    source.set(x)
    plan_cache._run(call_plan.copied, problem.call, source._view, result._view, OWN_STREAM)
    return result.get()


def _from_host(x: NDArray[Any], call_plan: _CallPlan) -> NDArray[Any]:
    problem, device = call_plan.problem, call_plan.copied.device
    if x.shape != problem.source_shape or not holds_densely(x, problem.source_element):
        x = NUMPY.conform(x, problem.source_shape, problem.source_element)
    needed = x.nbytes + call_plan.result_size * problem.result_element.itemsize
    if needed <= device.memory:
        with contextlib.suppress(MemoryError):
            return _through_device(x, call_plan)
    streamed = launch_for(problem, device, None, False, "host")
    assert streamed is not None
    # Having streamed this problem before, it knows that emptying the cache does not make it fit.
    if not plan_cache._holds(streamed):
        plan_cache.clear()
        if needed <= device.memory:
            with contextlib.suppress(MemoryError):
                return _through_device(x, call_plan)
    result = np.empty(problem.result_shape, problem.result_element)
    source, target = _native.view_host(x, False), _native.view_host(result, True)
    if problem.from_real:
        result[...], source = x, target
    plan_cache._run(streamed, problem.call, source, target, OWN_STREAM)
    return result


def _carry_out(library: Library, x: Any, call_plan: _CallPlan) -> Any:
    if library.on_host:
        result = _from_host(x, call_plan)
    else:
        try:
            result = _on_device(library, x, call_plan)
        except library.shortage:
            result = None
        # Outside the handler, whose traceback still holds the arrays of the first try.
        if result is None:
            plan_cache.clear()
            library.release_memory(x)
            result = _on_device(library, x, call_plan)
    if call_plan.problem.scale != 1:
        library.scale(result, call_plan.problem.scale)
    return library.deliver(result)


def solve(x: Any, problem: Problem) -> Any:
    """For a problem that is not empty, and that one plan serves."""
    library, array = admit(x)
    call_plan = _call_plan_for(problem, False, library, *library.traits(array))
    assert isinstance(call_plan, _CallPlan)
    return _carry_out(library, array, call_plan)


def transform(x: Any, arguments: tuple[Any, ...], overwrite: bool) -> Any:
    """`arguments` are those of a `Request`, as a plain tuple, which is quicker to make."""
    if is_traced(x):
        from ._torch.functions import traced_function

        return traced_function(x, *arguments)
    library, array = admit(x)
    call_plan = _call_plan_for(arguments, overwrite, library, *library.traits(array))
    if isinstance(call_plan, _CallPlan):
        return _carry_out(library, array, call_plan)
    if call_plan is None:
        return array if library is NUMPY else x
    if 0 in call_plan.shape:
        return library.deliver(library.empty(array, call_plan.result_shape, call_plan.result_element))
    first, second = halves_of(Request(*arguments), tuple(array.shape))
    return transform(transform(x, first, overwrite), second, True)
