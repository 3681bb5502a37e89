"""What plans, filters and the operators of tomography share."""

from __future__ import annotations

import contextlib
import itertools
import math
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from . import _native
from ._call import Call, Form, form_of
from ._device import Device, device_among
from ._forms import NAMES, Element, Shape
from ._libraries import admit, is_traced
from ._memory_use import MemoryUse
from ._ranks import Ranks

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

_Planned = TypeVar("_Planned", bound="Planned")


# PyTorch's graphs cannot hold an operator, so they hold its key.
_by_key: weakref.WeakValueDictionary[str, Collective] = weakref.WeakValueDictionary()
_keys = map(str, itertools.count())


def operator_with(key: str) -> Collective:
    try:
        return _by_key[key]
    except KeyError:
        raise RuntimeError(
            "The operator is gone. Keep it for as long as a compiled graph calls it."
        ) from None


class Linear(NamedTuple):
    """A call that takes one array to another, and the name of its adjoint."""

    source: Form
    target: Form
    adjoint: str
    # What messages call the source.
    argument: str = "x"


def both_ways(name: str, adjoint: str, source: Form, target: Form, *arguments: str) -> dict[str, Linear]:
    """A call and its adjoint, by their names."""
    return {
        name: Linear(source, target, adjoint, *arguments[:1]),
        adjoint: Linear(target, source, name, *arguments[1:]),
    }


def _check_shape_in_place(shape: Shape, element: Element, source: Form) -> None:
    """Any other shape than the source's own, or a flat one, suggests rows that the call would not keep."""
    if (shape, element) == source[:2] or len(shape) == 1:
        return
    raise ValueError(
        f"In place, `x` is either flat, or {source.element} of the shape {source.shape}; it is {element} "
        f"of the shape {shape}. Rows are never padded: put the values, one after another, at the start of a "
        "flat array, such as x.reshape(-1)."
    )


class Operator:
    """Something that was made for one device, and runs one call at a time."""

    _on_host = False

    def __init__(self, comm: Comm | None, device: Device | None) -> None:
        ranks = Ranks(comm)
        self._start(ranks, device_among(ranks, device))

    def _start(self, ranks: Ranks, device: Device) -> None:
        self._ranks = ranks
        self._device = device
        self._turn = threading.Lock()

    @property
    def device(self) -> Device:
        """Where it runs."""
        return self._device

    def _run(self, work: Callable[..., Any], arguments: Callable[[Call], tuple[Any, ...]]) -> Any:
        """Calls `work` with the arguments and a stream. Returns the array that it wrote, or its value."""
        _native.refuse_forked_child()
        call = Call(self._device, self._on_host)
        with self._turn:
            value = work(*arguments(call), call.start())
        call.finish()
        return value if call.result is None else call.result


class Collective(Operator):
    """An operator with calls that all ranks make together."""

    _core: Any
    # Where there are several ranks.
    _agreement: _native.Agreement | None = None
    _linear: dict[str, Linear]
    _placement = "out_of_place"
    # Counts the changes to what the calls compute, since a gradient must belong to the same operator.
    _changes = 0

    def _start(self, ranks: Ranks, device: Device) -> None:
        super()._start(ranks, device)
        self._key = next(_keys)
        _by_key[self._key] = self

    def _as_linear(self, name: str) -> Linear:
        return self._linear[name]

    def _check_traceable(self) -> None:
        """Raises ValueError unless the linear calls can be differentiated."""

    def _views(self, call: Call, name: str, x: Any, out: Any) -> tuple[_native.View, ...]:
        source, target, _, argument = self._as_linear(name)
        return call.read(x, argument, source), call.write(out, target)

    def _map(self, name: str, x: Any, out: Any, *further: Any) -> Any:
        """Collective. One of the linear calls. `further` is a filter's multiplier."""
        if is_traced(x) or any(map(is_traced, further)):
            from ._torch.operators import traced_call

            return traced_call(self, name, x, out, *further)
        return self._call(name, lambda call: self._views(call, name, x, out, *further))

    def _take_turn(self) -> None:
        """Acquires the lock. A thread that must wait for it may be ahead on another rank, so it says so."""
        _native.refuse_forked_child()
        self._ranks.check_running()
        if not self._turn.acquire(blocking=False):
            if self._agreement is not None:
                self._agreement.note_overlap()
            self._turn.acquire()

    def _change(self, name: str, change: Callable[[], None]) -> None:
        """Collective. Makes a change between calls, once all ranks are known to be at the method `name`."""
        self._take_turn()
        try:
            if self._agreement is not None:
                self._agreement.agree(name, False)
            change()
            self._changes += 1
        finally:
            self._turn.release()

    def _call(self, name: str, arguments: Callable[[Call], tuple[Any, ...]], variant: str = "") -> Any:
        """Collective. Runs the core's call `name`. A rank with bad arguments sends a refusal instead."""
        call = Call(self._device, self._on_host)
        failure = value = None
        self._take_turn()
        try:
            try:
                views, stream = arguments(call), call.start()
            except Exception as error:
                if self._agreement is None:
                    raise
                failure = error
                self._agreement.agree(name, True)
            else:
                value = getattr(self._core, name + variant)(*views, stream)
        except ValueError as error:
            if self._agreement is None or not str(error).endswith(_native.REFUSAL):
                raise
            self._ranks.raise_first(failure)
        finally:
            self._turn.release()
        call.finish()
        return value if call.result is None else call.result


class Planned(Collective):
    """An operator that has been planned within a budget."""

    _core: (
        _native.Plan
        | _native.LocalPlan
        | _native.Filter
        | _native.Redistribute
        | _native.Halo
        | _native.Nufft
    )

    def synchronize(self, timeout: float | None = None) -> None:
        """Waits for this rank's part of the last call.

        Raises RuntimeError after a fault on any rank, or after `timeout` seconds.
        """
        self._core.synchronize(timeout)

    def close(self) -> None:
        """Collective. Waits for the last call, and gives all memory back. No call may follow.

        The end of a `with` block does the same.
        """
        self._take_turn()
        try:
            self._core.close()
        finally:
            self._turn.release()

    def __enter__(self: _Planned) -> _Planned:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # An exception may be this rank's alone, and then the others would never come to close().
        if kind is None or not self._ranks.are_several:
            self.close()

    @property
    def memory(self) -> MemoryUse:
        """The bytes that it takes on this rank."""
        return MemoryUse(*self._core.memory())

    def report(self) -> str:
        """This rank's steps and memory, for people to read. The wording may change."""
        return self._core.report()


class Job(Planned):
    """An operator whose calls take one array to another."""

    _core: _native.Plan | _native.LocalPlan | _native.Filter | _native.Redistribute
    # The bytes of an array for a call in place.
    _capacity = 0

    @property
    def mode(self) -> str:
        """How it keeps to its budget: "fast", "lean" or "streamed"."""
        return self._core.mode()

    def _check_traceable(self) -> None:
        if self._placement == "in_place":
            raise ValueError("A call in place can be neither differentiated nor compiled. Plan out of place.")

    def _views(self, call: Call, name: str, x: Any, out: Any) -> tuple[_native.View, ...]:
        if self._placement != "in_place":
            return super()._views(call, name, x, out)
        (source, target), capacity = self._as_linear(name)[:2], self._capacity
        if out is not None:
            raise ValueError("In place, a call takes no `out`.")
        shape, element = form_of(x)[:2]
        # With the source's shape and not the target's, `x` holds values, and is no mere buffer.
        is_buffer = shape != source.shape or shape == target.shape
        if element != source.element and (element != target.element or not is_buffer):
            raise TypeError(f"`x` holds {element}, and the call needs {source.element}.")
        if (there := math.prod(shape) * element.itemsize) < capacity:
            raise ValueError(f"In place, `x` needs {capacity} bytes, and it has {there}.")
        _check_shape_in_place(shape, element, source)
        position = len(call.arrays)
        view = call.update(x, "x", Form(shape, element, max(source.alignment, target.alignment)))
        if (shape, element) != target[:2]:
            library, array = call.arrays[position]
            if library.on_host and (array.dtype != element or not array.flags.c_contiguous):
                raise ValueError(f"In place, `x` must be contiguous {element}.")
            call.result = library.deliver(library.recast(array, target.shape, target.element))
        before, after = (
            view.recast(NAMES[form.element], capacity // form.element.itemsize) for form in (source, target)
        )
        return before, after

    def _provide(
        self, values: Any, name: str, form: Form, take: Callable[[_native.View], None]
    ) -> tuple[Call, _native.View]:
        """Hands the core an array that later calls read. What this returns keeps that array alive."""
        call = Call(self.device, False)
        library, array = admit(values)
        if library.on_host:
            # An array that cannot be broadcast gets the message about its shape from read().
            with contextlib.suppress(ValueError):
                values = np.broadcast_to(array, form.shape)
        view = call.read(values, name, form)
        # Later calls may run on any stream.
        library.wait(array)
        self.device.synchronize()
        self._core.synchronize(None)
        take(view)
        return call, view
