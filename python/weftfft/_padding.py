"""How a filter pads its input."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._forms import Shape


class Padding(NamedTuple):
    shape: Shape
    padded_shape: Shape
    mode: str
    # Empty for data in the middle.
    data_start: Shape

    def origins(self, axis: int, mode: str) -> NDArray[np.intp]:
        """For each index of the padded axis, the data's index that it holds, or -1 for a zero."""
        indices, extra = np.arange(self.shape[axis]), self.padded_shape[axis] - self.shape[axis]
        before = self.data_start[axis] if self.data_start else extra // 2
        options: Any = {"constant_values": -1} if mode == "zero" else {"mode": mode}
        padded: NDArray[np.intp] = np.pad(indices, (before, extra - before), **options)
        return padded
