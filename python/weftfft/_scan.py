"""Scans in files and in arrays."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._forms import Shape

PathLike = str | os.PathLike[str]


def require_files() -> None:
    if not _native.HAS_FILES:
        raise RuntimeError(
            "weftfft was built without parallel HDF5, libtiff, libpng or libdeflate, which scans need. "
            "Install those, and then weftfft again."
        )


def run_in(part: slice, count: int, name: str) -> tuple[int, int]:
    """The first and the number of the items that a slice picks."""
    if not isinstance(part, slice) or part.step not in (None, 1):
        raise ValueError(f"`{name}` must be a slice with no step, not {part!r}.")
    picked = range(count)[part]
    return picked.start, len(picked)


def scan_file(path: PathLike, parts: tuple[Any, ...]) -> _native.ScanFile:
    """`parts` has the data, the keys, the angles, the flats, the darks and the shifts."""
    if not all(part is None or isinstance(part, str | os.PathLike) for part in parts):
        raise TypeError('For a scan in a file, its parts are paths, as in flats="/exchange/data_white".')
    return _native.ScanFile(os.fspath(path), *(os.fspath(part or "") for part in parts))


def frames_in(values: Any, name: str, image: Shape | None = None) -> NDArray[Any]:
    """As a stack that the library reads where it is, which takes a copy only of other types and layouts."""
    if values is None and image is not None:
        return np.empty((0, *image), np.float32)
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"`{name}` holds {array.dtype}, and frames need real numbers.")
    if image is not None and array.shape == image:
        array = array[np.newaxis]
    if array.ndim != 3 or array.shape[1:] != (image or array.shape[1:]):
        wanted = "rows x columns" if image is None else " x ".join(map(str, image))
        raise ValueError(f"`{name}` has the shape {array.shape}, and must be frames x {wanted}.")
    return np.require(array, np.uint16 if array.dtype.name == "uint16" else np.float32, ("C", "A"))


class Scan:
    """Reads a Data Exchange or NXtomo scan or TIFF frames, with its flips and its order of axes undone.

    `path` is "scan.nx", or "scan.nx::/entry" where the file has several scans. The other arguments name
    datasets, as "/path" or "other.h5::/path", in place of those that are found.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        data: str | None = None,
        keys: str | None = None,
        angles: str | None = None,
        flats: str | None = None,
        darks: str | None = None,
    ) -> None:
        require_files()
        self._core = _native.ScanReader(scan_file(path, (data, keys, angles, flats, darks, None)))

    @property
    def shape(self) -> Shape:
        """Projections x rows x columns."""
        return tuple(self._core.shape("projections"))

    @property
    def angles(self) -> NDArray[np.float64] | None:
        """In radians, if the file has them."""
        return np.array(self._core.angles()) if self._core.angles() else None

    @property
    def energy(self) -> float:
        """In keV. Like the next two, it raises ValueError where the file has no good value."""
        return self._core.energy()

    @property
    def distance(self) -> float:
        """From the sample to the detector, in metres."""
        return self._core.distance()

    @property
    def pixel_size(self) -> float:
        """In metres."""
        return self._core.pixel_size()

    def projections(self, frames: slice = slice(None), rows: slice = slice(None)) -> NDArray[np.float32]:
        """Those rows of those projections."""
        return self._read("projections", frames, rows)

    def flats(self, frames: slice = slice(None), rows: slice = slice(None)) -> NDArray[np.float32]:
        """The same for the flats, of which there may be none."""
        return self._read("flats", frames, rows)

    def darks(self, frames: slice = slice(None), rows: slice = slice(None)) -> NDArray[np.float32]:
        """The same for the darks."""
        return self._read("darks", frames, rows)

    def _read(self, kind: str, frames: slice, rows: slice) -> NDArray[np.float32]:
        count, height, width = self._core.shape(kind)
        some, band = run_in(frames, count, "frames"), run_in(rows, height, "rows")
        values = np.empty((some[1], band[1], width), np.float32)
        self._core.read(kind, some, band, values)
        return values
