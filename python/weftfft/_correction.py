"""From a detector's frames to attenuation. `weftfft.tomo` offers these names."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._call import Call, Form, form_of
from ._device import Device, checked_device
from ._forms import FLOAT32, shape_of
from ._libraries import admit
from ._operator import Operator

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


class BadFrames(NamedTuple):
    """The frames of each stack that hold no measurement, by their positions in it."""

    projections: list[int]
    flats: list[int]
    darks: list[int]


class RepairCounts(NamedTuple):
    """What became of one detector row's values. The first two were interpolated, and the others set to 1."""

    bad_pixels: int
    zingers: int
    unlit: int
    lost: int


def device_for(array: Any, device: Device | None) -> Device:
    """The device that is named, or else the array's."""
    library, admitted = admit(array)
    return library.traits(admitted)[0] if device is None else checked_device(device)


def positions_in(left_out: Iterable[int]) -> list[int]:
    """A mask of booleans would read as the positions 0 and 1, and is refused."""
    positions = list(left_out)
    if any(isinstance(position, (bool, np.bool_)) for position in positions):
        raise TypeError("`left_out` takes positions, not a mask. Pass np.flatnonzero(mask).")
    return [operator.index(position) for position in positions]


def _stack_form(stack: Any, name: str, image: tuple[int, ...] | None = None) -> Form:
    shape = form_of(stack).shape
    if len(shape) != 3 or shape[1:] != (image or shape[1:]):
        wanted = "frames x rows x columns" if image is None else f"frames x {image[0]} x {image[1]}"
        raise ValueError(f"`{name}` has the shape {shape}, and must be {wanted}.")
    return Form(shape, FLOAT32)


def find_bad_frames(
    projections: Any, flats: Any, darks: Any = None, *, device: Device | None = None
) -> BadFrames:
    """Finds blank frames, projections and flats without the beam, and darks with it, in stacks of counts."""
    device = device_for(projections, device)
    call, image = Call(device, False), _stack_form(projections, "projections").shape[1:]
    stacks = {
        "projections": projections,
        "flats": flats,
        "darks": np.empty((0, *image), FLOAT32) if darks is None else darks,
    }
    counts, light, dark = (call.read(x, name, _stack_form(x, name, image)) for name, x in stacks.items())
    return BadFrames(*_native.find_bad_frames(device._core, image, counts, light, dark, call.start()))


def average_frames(
    frames: Any, left_out: Iterable[int] = (), out: Any = None, *, device: Device | None = None
) -> Any:
    """The mean of a stack of flats or darks, without those `left_out` and without zingers."""
    device = device_for(frames, device)
    call, stack = Call(device, False), _stack_form(frames, "frames")
    image = stack.shape[1:]
    source, mean = call.read(frames, "frames", stack), call.write(out, Form(image, FLOAT32))
    _native.average_frames(device._core, image, source, positions_in(left_out), mean, call.start())
    call.finish()
    return call.result


class Correction(Operator):
    """From a detector's counts to attenuation. `bad_pixels` and `zingers` say which of these are repaired."""

    def __init__(
        self,
        *,
        bad_pixels: bool = True,
        zingers: bool = True,
        comm: Comm | None = None,
        device: Device | None = None,
    ) -> None:
        super().__init__(comm, device)
        self._core = self._ranks.together(
            lambda: _native.Correction(self.device._core, bool(bad_pixels), bool(zingers))
        )

    @staticmethod
    def device_bytes(rows: int, columns: int) -> int:
        """What `normalize` allocates when it first meets images of this size."""
        return _native.Correction.device_bytes(*shape_of((rows, columns)))

    def normalize(self, counts: Any, flat: Any, dark: Any, out: Any = None) -> Any:
        """(counts - dark) / (flat - dark), for any number of images of the shape of `flat` and `dark`.

        Bad pixels and zingers are interpolated from good pixels nearby. `out` must not overlap the others.
        """

        def arguments(call: Call) -> tuple[Any, ...]:
            stack, image = (Form(form_of(array).shape, FLOAT32) for array in (counts, flat))
            if not image.shape or stack.shape[-len(image.shape) :] != image.shape:
                raise ValueError(f"`counts` has the shape {stack.shape}, and `flat` has {image.shape}.")
            views = call.read(counts, "counts", stack), call.read(flat, "flat", image)
            return *views, call.read(dark, "dark", image), image.shape[-1], call.write(out, stack)

        return self._run(self._core.normalize, arguments)

    def take_repair_counts(self) -> list[RepairCounts]:
        """For each row, what `normalize` has repaired since the last call. It waits for the device."""
        with self._turn:
            return [RepairCounts(*row) for row in self._core.take_repair_counts()]

    def minus_log(self, transmission: Any) -> Any:
        """-log, in place. Values are first brought within 1e-6 and 1e6, and NaN counts as 1."""
        form = Form(form_of(transmission).shape, FLOAT32)
        return self._run(
            self._core.minus_log, lambda call: (call.update(transmission, "transmission", form),)
        )
