"""Formulas for each element of several arrays, and their sums."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import Call, form_of
from ._forms import shape_of
from ._formulas import Arrays, forms_of, native_arrays, native_parameters
from ._operator import Collective
from ._space import Space, join


class _Pointwise(Collective):
    _core: _native.Pointwise

    def __init__(
        self, space: Space, formulas: str, arrays: Arrays, parameters: Mapping[str, float] | None, shells: int
    ) -> None:
        self._start(*join(space))

        def describe() -> _native.PointwiseOptions:
            if not isinstance(formulas, str):
                raise TypeError(f"The formulas must be a string, not {type(formulas).__name__}.")
            formulas.encode()
            named = native_arrays(arrays, len(space.shape))
            return _native.PointwiseOptions(named, native_parameters(parameters), *shape_of([shells]))

        options = self._ranks.together(describe)
        reduces = isinstance(self, Reduce)
        self._core = _native.Pointwise(self.device._core, space._core, formulas, options, reduces)
        if self._ranks.are_several:
            self._agreement = self._core.agreement()
        self._is_flat = not space.shape
        self._forms = forms_of(arrays, space)
        self._read = {name for i, name in enumerate(self._forms) if self._core.is_read(i)}
        self._written = [name for i, name in enumerate(self._forms) if self._core.is_written(i)]

    def set(self, parameter: str, value: float) -> None:
        """Changes a parameter for later calls, which raise unless all ranks have the same value."""
        self._core.set(parameter, float(value))

    def _by_name(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        given = dict(zip(self._forms, ordered, strict=False))
        if len(given) < len(ordered) or not named.keys() <= self._forms.keys() - given.keys():
            raise TypeError(f"The call takes the arrays {', '.join(self._forms)}, each once.")
        given = {name: x for name, x in (given | named).items() if x is not None}
        if missing := sorted(self._read - given.keys()):
            raise TypeError(f"The formulas read {', '.join(missing)}, which the call does not pass.")
        if self._is_flat and not given:
            raise TypeError("On a space without a shape, a call needs an array to take the shape from.")
        return given

    def _named_views(self, call: Call, given: dict[str, Any]) -> tuple[list[_native.View]]:
        views, results = {}, {}
        # Those that are given come first, since new results are of their library.
        for name in sorted(self._forms, key=lambda name: name not in given):
            form = self._forms[name]
            if self._is_flat:
                form = form._replace(shape=form_of(next(iter(given.values()))).shape)
            if name not in self._written:
                views[name] = call.read(given[name], name, form)
                continue
            x = given.get(name)
            views[name] = call.update(x, name, form) if name in self._read else call.write(x, form, name)
            results[name] = call.result
        if results:
            call.result = tuple(results[name] for name in self._written)
        return ([views[name] for name in self._forms],)


class Map(_Pointwise):
    """Formulas such as "w = u * v; u = u + dt * w" for each element of several arrays, in one kernel.

    Args:
        space: Where the elements lie, such as `plan.space` or `plan.spectrum`.
        formulas: Assignments, with semicolons between them.
        arrays: Their names, such as "w u v", or a sequence of names and `NamedArray`s.
        parameters: The real numbers that `set` can change, with their first values.
    """

    def __init__(
        self, space: Space, formulas: str, arrays: Arrays, parameters: Mapping[str, float] | None = None
    ) -> None:
        super().__init__(space, formulas, arrays, parameters, 0)

    def apply(self, /, *arrays: Any, **named: Any) -> Any:
        """Takes the arrays in their order or by name. Returns the one that it writes, or a tuple of several.

        A result that the formulas do not read may be None or left out, and is then a new array.
        """
        results = self._call("apply", lambda call: self._named_views(call, self._by_name(arrays, named)))
        return results[0] if len(results) == 1 else results

    def synchronize(self, timeout: float | None = None) -> None:
        """Waits for the last call. Raises RuntimeError after a fault, or after `timeout` seconds."""
        self._core.synchronize(timeout)


class Reduce(_Pointwise):
    """Sums, least and greatest values such as "sum(abs(u)^2); max(abs(u))" over all elements on all ranks.

    In the spectrum of real data it counts the half that is not stored, too. With `shells`, each sum is split
    into so many shells of |k|. The other arguments are those of a `Map`.
    """

    def __init__(
        self,
        space: Space,
        formulas: str,
        arrays: Arrays = (),
        parameters: Mapping[str, float] | None = None,
        *,
        shells: int = 0,
    ) -> None:
        super().__init__(space, formulas, arrays, parameters, shells)
        self._shape = (-1, shells) if shells else (-1,)

    def run(self, /, *arrays: Any, **named: Any) -> NDArray[np.float64]:
        """Waits for a result of each formula, or with shells a row. They have the same bits on all ranks."""
        values = self._call("run", lambda call: self._named_views(call, self._by_name(arrays, named)))
        return np.array(values, np.float64).reshape(self._shape)
