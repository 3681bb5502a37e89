"""From a problem, and where its source lies, to the plan that serves it."""

from __future__ import annotations

from dataclasses import dataclass

from . import _native
from ._device import Device
from ._forms import NAMES, Shape, dense_strides, is_dense
from ._formulas import NamedArray, TransformFormulas, native_formulas
from ._problem import Problem

MOST_AXES = 8
# A complex transform of real data works in place on its result, and loads from an array of this name.
REAL_SOURCE = "real_source"


@dataclass(frozen=True)
class Launch:
    """All that makes a plan, and the span of elements that it reads, counted from the source's first."""

    # Equal for launches that can share a plan. A string remembers its hash.
    key: str
    device: Device
    transform: _native.Transform
    options: _native.Options
    layouts: tuple[_native.Layout, _native.Layout]
    first: int
    span: int
    loads_real_source: bool

    def make_plan(self) -> _native.LocalPlan:
        return _native.LocalPlan(self.device._core, self.transform, self.options, *self.layouts)


def _overlaps(shape: Shape, strides: Shape) -> bool:
    span = 1
    for stride, extent in sorted((abs(s), n) for s, n in zip(strides, shape, strict=True) if n > 1):
        if stride < span:
            return True
        span += stride * (extent - 1)
    return False


def _merged(problem: Problem, strides: Shape) -> list[tuple[str, int, int, int]]:
    """Each axis's kind, length, source extent and stride, with as few batch axes as there can be."""
    axes: list[tuple[str, int, int, int]] = []
    for kind, length, extent, stride in zip(
        problem.kinds, problem.shape, problem.source_shape, strides, strict=True
    ):
        if kind == "none" and extent == 1:
            continue
        if kind == "none" and axes and axes[-1][0] == "none" and axes[-1][3] == stride * extent:
            length = extent = extent * axes.pop()[2]
        axes.append((kind, length, extent, stride))
    return axes


def fits_one_plan(problem: Problem) -> bool:
    return len(_merged(problem, dense_strides(problem.source_shape))) <= MOST_AXES


def dense_transform(problem: Problem) -> _native.Transform:
    kinds, shape, _, _ = zip(*_merged(problem, dense_strides(problem.source_shape)), strict=True)
    return _native.Transform(shape, kinds, NAMES[problem.element], problem.norm)


def _formulas_for(problem: Problem, loads_real_source: bool) -> TransformFormulas | None:
    if problem.conjugates:
        return TransformFormulas(forward_store="x = conj(x)", inverse_load="x = conj(x)")
    if not loads_real_source:
        return None
    load, arrays = f"x = {REAL_SOURCE}", [NamedArray(REAL_SOURCE, problem.source_element)]
    if problem.inverse:
        return TransformFormulas(inverse_load=load, output_arrays=arrays)
    return TransformFormulas(forward_load=load, input_arrays=arrays)


def launch_for(
    problem: Problem, device: Device, strides: Shape | None, overwrite: bool, residence: str = "device"
) -> Launch | None:
    """Strides count elements, and None means dense. Returns None if no single plan can read the source."""
    axes = _merged(problem, strides or dense_strides(problem.source_shape))
    kinds, shape, extents, steps = zip(*axes, strict=True)
    if len(axes) > MOST_AXES or _overlaps(extents, steps):
        return None
    reaches = [step * (extent - 1) for step, extent in zip(steps, extents, strict=True)]
    first = sum(reach for reach in reaches if reach < 0)
    if is_dense(extents, steps):
        steps = ()
    elif problem.from_real:
        return None
    placement = "overwrite_input" if overwrite and not steps else "out_of_place"
    if problem.from_real:
        placement = "in_place"
    element = NAMES[problem.element]
    loads_real_source = problem.from_real and residence == "device"
    formulas = _formulas_for(problem, loads_real_source)

    # Plans for dense arrays serve both directions.
    layouts = [((), 0), (steps, -first)] if problem.inverse else [(steps, -first), ((), 0)]
    return Launch(
        repr((device, shape, kinds, element, problem.norm, placement, residence, layouts, formulas)),
        device,
        _native.Transform(shape, kinds, element, problem.norm),
        _native.Options(
            placement=placement,
            residence=residence,
            arrays_allocated=True,
            formulas=native_formulas(formulas, len(shape)),
        ),
        (_native.Layout(*layouts[0]), _native.Layout(*layouts[1])),
        first,
        sum(map(abs, reaches)) + 1,
        loads_real_source,
    )
