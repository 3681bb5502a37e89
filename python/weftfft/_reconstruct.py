"""What `weftfft reconstruct` does, as one call."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import Device, device_among
from ._forms import Shape
from ._ranks import Ranks
from ._scan import PathLike, frames_in, require_files, scan_file

if TYPE_CHECKING:
    from mpi4py.MPI import Comm


class Reconstruction(NamedTuple):
    """Slices x rows x columns, with the attributes that an output file has.

    `volume` is None if it went to a file, and on all ranks but the first.
    """

    volume: NDArray[np.float32] | None
    shape: Shape
    parameters: dict[str, Any]


class _Options(TypedDict, total=False):
    force: bool
    resume: bool
    per_cm: bool
    uint16: bool
    bin: int
    center: float | None
    lean: float | None
    translations: str
    ignore_translations: bool
    tilt: float | None
    height: int | None
    sweep: float | None
    end_point: bool
    limited_angles: bool
    attenuation: bool
    flat_scale: float | None
    flats_before: int | None
    mean_flat: bool
    leave_out: Sequence[int]
    keep_bad_pixels: bool
    keep_zingers: bool
    keep_bad_frames: bool
    paganin: float | None
    energy: float | None
    distance: float | None
    pixel_size: float | None
    rings: bool
    ring_width: int | None
    iterations: int | None
    positive: bool
    tv_weight: float | None
    memory_budget: int | None
    host_budget: int | None


def _native_options(options: _Options) -> _native.ReconstructOptions:
    native = _native.ReconstructOptions()
    for name, value in options.items():
        if name not in _Options.__annotations__:
            raise TypeError(f"reconstruct() has no option `{name}`.")
        try:
            if value is not None:
                setattr(native, name, np.asarray(value).tolist())
        except TypeError:
            raise TypeError(f"The option `{name}` cannot be {value!r}.") from None
    return native


def _first_and_count(some: range, name: str) -> tuple[int, int]:
    if not isinstance(some, range) or some.step != 1:
        raise ValueError(f"`{name}` must be a range with no step, not {some!r}.")
    return some.start, len(some)


def _shifts_in(shifts: Any) -> list[list[float]]:
    pairs = np.asarray(() if shifts is None else shifts, np.float64)
    if pairs.ndim == 1:
        return [[right, 0] for right in pairs.tolist()]
    if pairs.shape[1:] != (2,):
        raise ValueError(
            f"`shifts` has the shape {pairs.shape}, and needs a value or two for each projection."
        )
    return list(pairs.tolist())


def reconstruct(
    scan: Any,
    output: PathLike | None = None,
    *,
    flats: Any = None,
    darks: Any = None,
    angles: Any = None,
    data: str | None = None,
    keys: str | None = None,
    shifts: Any = None,
    projections: range | None = None,
    slices: range | None = None,
    region: tuple[range, range] | None = None,
    centers: tuple[float, float, float] | None = None,
    method: str = "fbp",
    unsharp: tuple[float, float] | None = None,
    format: str | None = None,
    value_range: tuple[float, float] | None = None,
    window: str = "none",
    extension: str = "cylinder",
    preview: PathLike | None = None,
    progress: Callable[[str, int, int], object] | None = None,
    transport: str | None = None,
    comm: Comm | None = None,
    device: Device | None = None,
    **options: Unpack[_Options],
) -> Reconstruction:
    """The slices of a scan. Each option has the meaning of the command's flag of that name.

    Args:
        scan: The path of a file or of TIFF frames, or the projections as an array of frames x rows x columns.
        output: "out.h5", "out.h5::/path", "out.tif" or a folder. Without it, the volume is returned.
        flats: For a file, a dataset or TIFF frames. For projections in an array, an array.
        darks: The same.
        angles: The same. An array has radians.
        shifts: The same. An array has the pixels to the right, or pairs of those and the pixels down.
        slices: As in `range(500, 502)` or `range(0, 2000, 100)`. So is `projections`, with no step.
        region: The rows and the columns of each slice, as ranges.
        centers: The first, the last and the step, for a slice with each centre.
        unsharp: Its sigma and its coefficient.
        value_range: The command's `--range`.
        progress: Hears the stage, the work that is done, and its total. What it raises ends the call.
        comm: Makes the call collective. All ranks pass the same scan, and each reads only some of it.
    """
    require_files()
    ranks = Ranks(comm)
    device = device_among(ranks, device)
    # The library reads them where they are, so they must live until it returns.
    stacks: list[NDArray[Any]] = []
    raised: list[BaseException] = []

    def describe() -> tuple[_native.ScanFile | _native.ScanArrays, _native.ReconstructOptions]:
        native = _native_options(options)
        native.output, native.preview = os.fspath(output or ""), os.fspath(preview or "")
        native.set_names(window, extension, transport)
        native.set_method(method)
        if slices is not None:
            if not isinstance(slices, range) or slices.step < 1:
                raise ValueError(f"`slices` must be a range that rises, not {slices!r}.")
            native.set_slices(slices.start, len(slices), slices.step)
        if region is not None:
            rows, columns = region
            native.set_region(_first_and_count(rows, "region"), _first_and_count(columns, "region"))
        if centers is not None:
            native.set_centers(*centers)
        if projections is not None:
            native.set_projections(*_first_and_count(projections, "projections"))
        if unsharp is not None:
            native.set_unsharp(*unsharp)
        if format is not None:
            native.set_format(format)
        if value_range is not None:
            native.set_range(*value_range)
        if isinstance(scan, str | os.PathLike):
            return scan_file(scan, (data, keys, angles, flats, darks, shifts)), native
        if data is not None or keys is not None:
            raise TypeError("`data` and `keys` go with a scan in a file.")
        frames = frames_in(scan, "scan")
        image = frames.shape[1:]
        stacks.extend([frames, frames_in(flats, "flats", image), frames_in(darks, "darks", image)])
        radians = np.asarray(() if angles is None else angles, np.float64).ravel().tolist()
        moves = _shifts_in(shifts)
        return _native.ScanArrays(image[0], image[1], stacks[0], stacks[1], stacks[2], radians, moves), native

    # Python also notices Ctrl-C here, so it is called with no `progress` too.
    def goes_on(stage: str, done: int, total: int) -> bool:
        try:
            if progress is not None:
                progress(stage, done, total)
        except BaseException as error:
            raised.append(error)
        return not raised

    try:
        result = _native.reconstruct(device._core, ranks.handle, *ranks.together(describe), goes_on)
    except RuntimeError:
        if raised:
            raise raised[0] from None
        raise
    volume = result.volume()
    shape = tuple(result.shape)
    return Reconstruction(volume.reshape(shape) if volume.size else None, shape, result.parameters)
