"""The gradient of a filter with respect to its multiplier."""

import weakref
from collections.abc import Callable

import numpy as np
import torch

from .._box import Box
from .._filter import Filter
from .._operator import Collective
from .._plan import Plan
from .._redistribute import Redistribute

_Caller = Callable[[Collective, str, torch.Tensor], torch.Tensor]


class GradientMaker:
    """A filter never stores its spectrum, so this makes it again, with a plan for the padded shape."""

    def __init__(self, original: Filter) -> None:
        comm, device, padding = original._ranks.among_several, original.device, original._padding
        self._plan = Plan(padding.padded_shape, original._kinds, original.dtype, comm=comm, device=device)
        self._batch_axes = [axis for axis, kind in enumerate(original._kinds) if kind == "none"]
        self._is_real = original._multiplier_form.element.kind == "f"

        # The adjoint of cropping pads with zeros, whatever the filter pads its input with.
        box = self._plan.input_box
        self._origins, self._origins_of_crop = (
            [padding.origins(axis, mode)[part] for axis, part in enumerate(box)]
            for mode in (padding.mode, "zero")
        )
        held = [origins[origins >= 0] for origins in self._origins]
        self._needed = tuple(
            slice(int(min(each, default=0)), int(max(each, default=-1)) + 1) for each in held
        )
        self._moves: tuple[Redistribute, ...] = ()
        if comm is None:
            return

        part = self._without_batch(self._plan.output_box)
        is_first = all(self._plan.output_box[axis].start == 0 for axis in self._batch_axes)
        owned = part if is_first else tuple(slice(0, 0) for _ in part)
        shape = [
            1 if kind == "none" else n
            for kind, n in zip(original._kinds, self._plan.spectrum.shape, strict=True)
        ]
        weight = original._multiplier_form.element
        self._moves = (
            Redistribute(padding.shape, original.box, self._needed, original.dtype, comm=comm, device=device),
            Redistribute(shape, owned, part, weight, comm=comm, device=device),
            Redistribute(shape, owned, original.spectrum_box, weight, comm=comm, device=device),
        )

    def _without_batch(self, box: Box) -> Box:
        return tuple(
            slice(0, min(1, part.stop - part.start)) if axis in self._batch_axes else part
            for axis, part in enumerate(box)
        )

    def _padded(self, x: torch.Tensor, origins: list[np.ndarray], call: _Caller) -> torch.Tensor:
        if self._moves:
            x = call(self._moves[0], "run", x)
        for axis, (indices, part) in enumerate(zip(origins, self._needed, strict=True)):
            if not np.array_equal(indices, np.arange(part.start, part.stop)):
                # Index 0 of the longer axis holds zeros.
                x = torch.nn.functional.pad(x, [0, 0] * (x.ndim - 1 - axis) + [1, 0])
                chosen = np.where(indices < 0, 0, indices - part.start + 1).tolist()
                x = x.index_select(axis, torch.tensor(chosen, dtype=torch.int64, device=x.device))
        return x

    def gradient(self, x: torch.Tensor, gradient: torch.Tensor, call: _Caller) -> torch.Tensor:
        """Of Re <gradient, apply(x)>, over the filter's spectrum box."""
        spectrum = call(self._plan, "forward", self._padded(x, self._origins, call))
        weights = call(self._plan, "inverse_adjoint", self._padded(gradient, self._origins_of_crop, call))
        product = spectrum.conj() * weights
        if self._is_real:
            product = product.real
        for axis in self._batch_axes:
            if product.shape[axis] > 1:
                product = product.sum(axis, keepdim=True)
        if not self._moves:
            return product
        return call(self._moves[2], "run", call(self._moves[1], "adjoint", product))


_makers: weakref.WeakKeyDictionary[Filter, GradientMaker] = weakref.WeakKeyDictionary()


def gradient_maker_for(original: Filter) -> GradientMaker:
    """Collective, the first time."""
    if original not in _makers:
        _makers[original] = GradientMaker(original)
    return _makers[original]
